"""A `Table` from each format that holds one."""

import contextlib
import dataclasses
import io
import itertools
import json
import os
import subprocess
import sys
from typing import Any

import pandas as pd
import pyarrow as pa

from dpscope.core.parameters import MIN_RECORDS
from dpscope.core.progress import Progress, unwatched
from dpscope.records import limits, unpacking
from dpscope.records.cells import Sheet
from dpscope.records.files import CHUNK_BYTES, File, in_zip
from dpscope.records.messages import RefusalError, listed, quoted, reading
from dpscope.records.table import Table
from dpscope.records.table_building import built
from dpscope.records.table_csv import read_text
from dpscope.records.table_text import DELIMITERS, Text, decoded, delimited, opened

READING_SHARE = 0.7
"""Roughly the share of the time that goes on the file, before its columns are looked at."""


def table_of_file(
    file: File, sheet: str | None, label_column: str | None, notes: list[str], progress: Progress
) -> Table:
    def first(share: float) -> None:
        progress(READING_SHARE * share)

    def second(share: float) -> None:
        progress(READING_SHARE + (1 - READING_SHARE) * share)

    facts: dict[str, Any] = {}
    if file.kind == "workbook":
        cells = _workbook(file, sheet, facts, notes, first)
    elif file.kind == "parquet":
        cells = _parquet(file)
    elif file.kind == "jsonl":
        cells = _json_lines(file, first)
    else:
        cells = read_text(delimited(file.name, file.read()), notes, first)
        between = DELIMITERS[str(cells.delimiter)]
        notes.insert(0, f"The table has {between} between columns, and {_header(cells)}.")
    if sheet is not None and file.kind != "workbook":
        notes.append("Ignored the sheet, which only a workbook has.")
    table = built(file.name, cells, label_column, notes, second)
    return dataclasses.replace(table, sheet=facts.get("sheet"), sheets=(*facts.get("sheets", ()),))


def table_of_frame(frame: pd.DataFrame, label_column: str | None) -> Table:
    """An index with a name becomes a column. A categorical column stays a category."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"A table must be a path or a DataFrame, got {type(frame).__name__}.")
    name = "the DataFrame"
    limits.check_table(name, *frame.shape)
    if any(level is not None for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [[unpacking.as_text(column)] for _, column in frame.items()]
    table = built(name, Sheet(list(map(str, frame.columns)), columns), label_column, [], unwatched)
    declared = {
        key: proposal._replace(role="category", reason="a pandas category", is_guess=False)
        for key, proposal in table.proposals.items()
        if isinstance(frame.dtypes.iloc[table.columns[key].position], pd.CategoricalDtype)
        and table.columns[key].filled
        and proposal.role != "person"
    }
    return dataclasses.replace(table, proposals={**table.proposals, **declared})


def _header(cells: Sheet) -> str:
    return f"a header on line {cells.header}" if cells.header else "no header"


def _workbook(
    file: File, sheet: str | None, facts: dict[str, Any], notes: list[str], progress: Progress
) -> Sheet:
    with contextlib.ExitStack() as stack:
        if stack.enter_context(file.open()).read(2) == b"PK":
            in_zip(file, stack)  # For its limit on the size once decompressed.
    content = _unpacked(file, facts, sheet=sheet, least_rows=MIN_RECORDS)
    name, names = facts["sheet"], facts["sheets"]
    if name is None:
        cause = f"it has no sheet {quoted(sheet)}" if sheet else "it has no visible sheet"
        raise RefusalError(file.name, f"{cause}. Its sheets are {listed(names)}.")
    cells = read_text(Text(f"{file.name}/{name}", decoded(content), ","), notes, progress)
    notes.insert(0, f"The table is the sheet {quoted(name)}, with {_header(cells)}.")
    if sheet is None and len(names) > 1:
        others = listed([other for other in names if other != name])
        notes.append(f"Warning: read only the sheet {quoted(name)}. You can choose {others}.")
    return cells


def _parquet(file: File) -> Sheet:
    content = _unpacked(file, {})
    with reading(file.name):
        table = pa.ipc.open_stream(content).read_all()
    return Sheet(table.column_names, [column.chunks for column in table.columns])


def _unpacked(file: File, facts: dict[str, Any], **request: object) -> bytes:
    """The output of `unpacking`, whose first line goes into `facts`."""
    memory, seconds = limits.MAX_UNPACKING_BYTES, limits.MAX_UNPACKING_SECONDS
    request |= {"kind": file.kind, "memory": memory, "seconds": seconds}
    content, output = file.read(), io.BytesIO()
    with subprocess.Popen(
        [sys.executable, "-P", unpacking.__file__, json.dumps(request)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # These would reserve memory that counts towards the limit.
        env=os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"},
    ) as process:
        assert process.stdin
        assert process.stdout
        try:
            with contextlib.suppress(BrokenPipeError), process.stdin:
                process.stdin.write(content)
            facts |= json.loads(process.stdout.readline(CHUNK_BYTES * 16) or "{}")
            rows, columns = facts.get("shape", (0, 0))
            spare = limits.SAMPLE_ROWS if file.kind == "workbook" else 0
            limits.check_table(file.name, rows - spare, columns)
            while chunk := process.stdout.read(CHUNK_BYTES):
                limits.check_decoded(file.name, output.tell() + len(chunk))
                output.write(chunk)
            status = process.wait()
        finally:
            process.kill()
    if status == unpacking.REFUSED:
        what = "a workbook" if file.kind == "workbook" else "a Parquet file"
        raise RefusalError(
            file.name, f"it is corrupt, has a password, is too large, or is not {what}."
        )
    if status:
        raise RefusalError(
            file.name,
            f"it is corrupt, or unpacking it passes the limit of {memory / limits.GIB:g} GiB or "
            f"{seconds} seconds. Save it as CSV, or use a sample.",
        )
    return output.getvalue()


def _json_lines(file: File, progress: Progress) -> Sheet:
    content = file.read()
    length = content.count(b"\n") + 1
    limits.check_count(file.name, length - limits.SAMPLE_ROWS)
    if length > limits.MAX_RECORDS:
        with opened(content) as stream:
            length = sum(not line.isspace() for line in stream) or 1
        limits.check_count(file.name, length)
    columns: dict[str, list[pa.Array]] = {}
    count = 0
    with opened(content) as stream:
        lines = enumerate(iter(lambda: stream.readline(limits.MAX_LINE_CHARACTERS + 1), ""), 1)
        objects = (_object(file.name, number, line) for number, line in lines if line.strip())
        while rows := list(itertools.islice(objects, limits.batch_rows(len(columns) or 2**18))):
            progress(min(count / length, 1))
            for key in dict.fromkeys(itertools.chain.from_iterable(rows)):
                if key not in columns:
                    limits.check_table(file.name, max(count + len(rows), length), len(columns) + 1)
                    columns[key] = [pa.nulls(count, pa.string())]
            for key, pieces in columns.items():
                pieces.append(unpacking.as_text([row.get(key) for row in rows]))
            count += len(rows)
    names = [key.encode(errors="backslashreplace").decode() for key in columns]
    return Sheet(names, list(columns.values()))


def _object(name: str, number: int, line: str) -> dict[str, Any]:
    limits.check_line(name, number, len(line))
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise RefusalError(name, f"line {number} is not one JSON object: {quoted(line.strip())}.")
    return row
