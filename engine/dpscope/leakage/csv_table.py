"""A mechanism as CSV: reading what people type and spreadsheets save, and writing it."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dpscope.arrays import Floats
from dpscope.leakage import channels
from dpscope.leakage.csv_entries import entry, is_entry, probabilities, total_of
from dpscope.leakage.csv_labels import dataset_names, in_dataset_order, sizes_named_by
from dpscope.records.messages import RefusalError, counted, quoted
from dpscope.records.numbers import is_text
from dpscope.records.table_text import Row, opened_table
from dpscope.records.tables import TOTALS

MAX_BYTES = 2**20
"""Twice what the largest table takes with every digit written out."""
MAX_RECORDS = channels.MAX_DATASETS.bit_length() - 1
MAX_ROWS = channels.MAX_DATASETS + 64
MAX_COLUMNS = channels.MAX_OUTPUTS + MAX_RECORDS + 2
"""These leave room for titles, labels and totals."""

LABEL_NAMES = frozenset({"dataset", "input", "label", "x"})


@dataclass(frozen=True, kw_only=True, eq=False)
class ChannelTable:
    channel: Floats
    record_sizes: tuple[int, ...]
    outputs: tuple[str, ...]
    """The name of each column."""
    notes: tuple[str, ...]
    """What was skipped, assumed or changed."""


def write_channel(channel: ArrayLike, *, record_sizes: Sequence[int]) -> str:
    """CSV with every digit, a header, and a label for each dataset.

    >>> print(write_channel([[0.75, 0.25], [0.5, 0.5]], record_sizes=(2,)), end="")
    dataset,output 0,output 1
    x=0,0.75,0.25
    x=1,0.5,0.5
    """
    sizes = channels.check_sizes(record_sizes)
    rows = channels.check_channel(channel, sizes).tolist()
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["dataset", *(f"output {output}" for output in range(len(rows[0])))])
    # A spreadsheet would take a bare 001 for the number 1.
    for name, row in zip(dataset_names(sizes), rows, strict=True):
        writer.writerow([f"x={name}", *row])
    return text.getvalue()


def read_channel(
    content: bytes | str, *, name: str = "the table", record_sizes: Sequence[int] | None = None
) -> ChannelTable:
    """Read a mechanism, or raise a `ValueError` that names the row at fault.

    Without `record_sizes`, the records are binary, unless the rows' labels spell out others.

    >>> read_channel("90%;10%\\n1/4;0,75").channel.tolist()
    [[0.9, 0.1], [0.25, 0.75]]
    """
    given = None if record_sizes is None else channels.check_sizes(record_sizes)
    notes: list[str] = []
    header, rows = _header_and_body(_rows(name, content), given, notes)
    _refuse_lone_header(name, rows)
    header, rows = _filled_columns(name, header, rows, notes)
    width = _label_width(rows)
    labels = [Row(row.line, row.cells[:width]) for row in rows]
    outputs = len(rows[0].cells) - width
    if outputs > channels.MAX_OUTPUTS:
        raise RefusalError(
            name, f"it has {outputs} outputs, past the limit of {channels.MAX_OUTPUTS}."
        )
    if width:
        notes.append(f"Took {counted(width, 'column')} as labels or remarks, not as outputs.")
    channel = probabilities(name, rows, width, notes)
    sizes = given or sizes_named_by(labels)
    if not _fits(len(rows), sizes):
        raise RefusalError(name, _wrong_count(rows, sizes))
    sizes = sizes or (2,) * (len(rows).bit_length() - 1)
    order = in_dataset_order(name, labels, sizes, notes)
    return ChannelTable(
        channel=channels.read_only(channel[order]),
        record_sizes=sizes,
        outputs=tuple(title or str(output) for output, title in enumerate(header[width:])),
        notes=tuple(notes),
    )


def _rows(name: str, content: bytes | str) -> list[Row]:
    if isinstance(content, str):
        content = content[: MAX_BYTES + 1].encode(errors="backslashreplace")
    if not isinstance(content, bytes):
        raise ValueError(f"content must be bytes or text, got {type(content).__name__}.")
    if len(content) > MAX_BYTES:
        raise RefusalError(name, f"it is past the limit of {MAX_BYTES / 2**20:g} MiB.")
    rows: list[Row] = []
    for line, cells in opened_table(name, content, is_value=is_entry).rows():
        if len(rows) == MAX_ROWS:
            raise RefusalError(name, f"it has more than the limit of {channels.MAX_DATASETS} rows.")
        if any(map(str.strip, cells[MAX_COLUMNS:])):
            limit = f"the limit of {channels.MAX_OUTPUTS} outputs"
            raise RefusalError(name, f"line {line} has more than {limit}.")
        rows.append(Row(line, [cell.strip() for cell in cells[:MAX_COLUMNS]]))
    if not any(is_entry(cell) for row in rows for cell in row.cells):
        raise RefusalError(name, "it has no numbers." if rows else "it is empty.")
    return rows


def _header_and_body(
    rows: list[Row], sizes: tuple[int, ...] | None, notes: list[str]
) -> tuple[list[str], list[Row]]:
    """Set aside the words above and below the numbers, and comments, totals and repeats."""
    kept = [row for row in rows if not _is_remark(row)] or rows
    numeric = [index for index, row in enumerate(kept) if any(map(is_entry, row.cells))] or [0]
    above, body = kept[: numeric[0]], kept[numeric[0] : numeric[-1] + 1]
    header = max(above, key=lambda row: sum(map(_is_word, row.cells)), default=None)
    if _is_numbered_header(body, sizes):
        header, body = body[0], body[1:]
    if header and sum(map(bool, header.cells)) < 2:
        header = None
    if header:
        notes.append(f"Took line {header.line} as the header.")
        body = [row for row in body if row.cells != header.cells or not _all_words(row)]
    if skipped := [row for row in rows if row is not header and row not in body]:
        lines = counted(len(skipped), "line")
        notes.append(f"Skipped {lines} of titles, totals or notes, from line {skipped[0].line}.")
    return header.cells if header else [], body


def _refuse_lone_header(name: str, rows: list[Row]) -> None:
    """Names such as "0,1,2" or "output 1", with nothing below them, would pass for entries."""
    entries = [entry(cell) for row in rows[:1] for cell in row.cells if is_entry(cell)]
    if len(rows) < 2 and all(each.is_integer() for each in entries):
        raise RefusalError(
            name, "it has only a header or one row. Give a row of probabilities for each dataset."
        )


def _is_word(cell: str) -> bool:
    return not is_entry(cell) and any(map(str.isalnum, cell))


def _all_words(row: Row) -> bool:
    return not any(map(is_entry, row.cells))


def _is_remark(row: Row) -> bool:
    first = next(filter(None, row.cells))
    rule = all(re.fullmatch(r":?-{3,}:?|", cell) for cell in row.cells)
    return rule or first.startswith("# ") or first.lower().rstrip(":") in TOTALS


def _is_numbered_header(rows: list[Row], sizes: tuple[int, ...] | None) -> bool:
    """Whether the first row names the outputs by number, as "0,1,2" does.

    "0,1" could be probabilities too. It is a header only where it would be one row too many.
    """
    cells = [cell for cell in rows[0].cells if is_entry(cell)]
    if len(rows) < 2 or not all(re.fullmatch(r"0|-?[1-9]\d{0,8}", cell) for cell in cells):
        return False
    counts_up = len(cells) > 1 and (np.diff([int(cell) for cell in cells]) == 1).all()
    if counts_up and len(cells) > 2 and int(cells[0]) <= 1:
        return True
    has_corner = not is_entry(rows[0].cells[0]) and is_entry(rows[1].cells[0])
    one_too_many = _fits(len(rows) - 1, sizes) and not _fits(len(rows), sizes)
    return bool(counts_up or has_corner) and one_too_many


def _filled_columns(
    name: str, header: list[str], rows: list[Row], notes: list[str]
) -> tuple[list[str], list[Row]]:
    """Drop blank columns and totals, and bring labels to the front."""
    width = max(len(row.cells) for row in rows)
    table = [row.cells + [""] * (width - len(row.cells)) for row in rows]
    if len(header) == width - 1 and all(cells[-1] for cells in table):
        header = ["", *header]  # R writes no name above its row names.
    header = header + [""] * (width - len(header))
    columns: list[int] = []
    for column in range(width):
        if header[column].lower() in TOTALS and columns and _last_named(header, column):
            notes.append(f"Left out the column {quoted(header[column])}.")
        elif any(cells[column] for cells in table):
            columns.append(column)
    # Labels and remarks may stand anywhere. Labels go after remarks, next to the entries.
    words = [column for column in columns if _holds_words([cells[column] for cells in table])]
    named = [column for column in columns if header[column].lower() in LABEL_NAMES]
    entries = [column for column in columns if column not in words + named]
    _check_lengths(name, rows, [sum(bool(cells[i]) for i in entries) for cells in table])
    columns = [column for column in words if column not in named] + named + entries
    return [header[column] for column in columns], [
        Row(row.line, [cells[column] for column in columns])
        for row, cells in zip(rows, table, strict=True)
    ]


def _check_lengths(name: str, rows: list[Row], lengths: list[int]) -> None:
    usual = max(lengths, key=lengths.count)
    for index, length in enumerate(lengths):
        if length != usual:
            raise RefusalError(
                name,
                f"row {index + 1} (line {rows[index].line}) has {counted(length, 'value')}, but "
                f"row {lengths.index(usual) + 1} has {usual}. Fill every cell, with 0 if need be.",
            )


def _holds_words(column: Sequence[str]) -> bool:
    filled = [cell for cell in column if cell]
    return 2 * sum(is_text(cell) and not is_entry(cell) for cell in filled) > len(filled)


def _last_named(header: list[str], column: int) -> bool:
    return not any(header[column + 1 :])


def _label_width(rows: list[Row]) -> int:
    """How many of the first columns are labels: all with words, and whole numbers if need be."""
    least = most = 0
    for column in list(zip(*(row.cells for row in rows), strict=True))[:-1][: MAX_RECORDS + 1]:
        if _holds_words(column):
            least = most = most + 1
        elif all(map(str.isdecimal, column)):
            most += 1
        else:
            break
    values = np.array([[entry(cell) for cell in row.cells] for row in rows])
    return max(range(least, most + 1), key=lambda width: total_of(values[:, width:])[1])


def _fits(count: int, sizes: tuple[int, ...] | None) -> bool:
    if sizes:
        return count == math.prod(sizes)
    return 2 <= count <= channels.MAX_DATASETS and count.bit_count() == 1


def _wrong_count(rows: list[Row], sizes: tuple[int, ...] | None) -> str:
    needed = (
        f"{math.prod(sizes)} for record_sizes={sizes}"
        if sizes
        else f"2, 4, 8, … or {channels.MAX_DATASETS} for binary records"
    )
    return (
        f"it has {counted(len(rows), 'row')} of probabilities, from line {rows[0].line} to line "
        f"{rows[-1].line}. It needs one for each dataset: {needed}."
    )
