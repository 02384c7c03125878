"""The rows of delimited text that hold records, as columns."""

import itertools
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from dpscope.core.progress import Progress
from dpscope.records import limits
from dpscope.records.cells import Sheet
from dpscope.records.messages import RefusalError, counted, quoted
from dpscope.records.numbers import is_text
from dpscope.records.table_head import Head, head
from dpscope.records.table_text import Row, Text, column_names, is_remark, skipped_lines


def read_text(text: Text, notes: list[str], progress: Progress) -> Sheet:
    length = text.content.count("\n")
    limits.check_count(text.name, length - limits.SAMPLE_ROWS)  # Not every line is a record.
    top = head(text, notes)
    width, is_last_filled = top.pattern.width, any(row.cells[-1] for row in top.records)
    names = column_names(top.header, width, is_last_filled=is_last_filled)
    names = names if any(names[width:]) else names[:width]
    limits.check_table(text.name, length - limits.SAMPLE_ROWS, len(names))
    if length + 1 - top.records[0].line >= limits.MAX_RECORDS:  # Too close to tell by lines.
        limits.check_count(text.name, _sure_records(text, top))
    if top.titles:
        notes.append(f"{skipped_lines(top.titles)} above the records.")
    records = _of_full_width(text, top, names, _records(text, top, notes))
    lines: list[int] = []
    columns: list[list[pa.Array]] = [[] for _ in names]
    while True:
        cells: list[str] = []
        for row in itertools.islice(records, limits.batch_rows(len(names))):
            lines.append(row.line)
            cells += row.cells
        if not cells:
            break
        progress(min(lines[-1] / length, 1))
        places = np.arange(len(cells)).reshape(-1, len(names))
        by_column = pa.array(cells, pa.string()).take(places.ravel("F"))
        for index, column in enumerate(columns):
            column.append(by_column.slice(index * len(places), len(places)))
    header = top.header.line if top.header else None
    return Sheet(names, columns, header, np.array(lines), text.delimiter)


def _sure_records(text: Text, top: Head) -> int:
    """No more than `_records` gives, in a fraction of the time: it looks only at first cells."""
    heading = top.header.cells[0] if top.header else None
    padding, count = f'{text.delimiter} \t"', 0
    for line, written in text.written_rows():
        first, _, rest = written.partition(text.delimiter)
        first = first.strip(padding)
        is_filled = rest.strip(padding) if top.pattern.width > 1 else first
        if is_filled and line >= top.records[0].line:
            count += first != heading and not is_remark(first)
    return count


def _records(text: Text, top: Head, notes: list[str]) -> Iterator[Row]:
    """Without comments, totals, repeats of the header, and footnotes."""
    header = top.header.cells if top.header and any(map(is_text, top.header.cells)) else None
    width, first_words = top.pattern.width, top.pattern.words[0]
    skipped: list[Row] = []
    lone: list[Row] = []  # Words in the first cell alone are a footnote, unless a record follows.
    for row in itertools.dropwhile(lambda row: row.line < top.records[0].line, text.rows()):
        first = row.cells[0]
        is_lone = width > 1 and not any(row.cells[1:]) and is_text(first)
        if is_remark(first) or row.cells == header:
            skipped.append(row)
        elif is_lone and (first not in first_words or len(row.cells) < width):
            lone.append(row)
        else:
            for line, cells in lone:
                if len(cells) < width or not first_words:
                    fault = f"line {line} has {quoted(cells[0])}, not a record."
                    raise RefusalError(text.name, fault)
                yield Row(line, cells)
            lone.clear()
            yield row
    if rows := sorted(skipped + lone):
        notes.append(f"{skipped_lines(rows)}: comments, totals, repeated headers or footnotes.")


def _of_full_width(text: Text, top: Head, names: list[str], rows: Iterator[Row]) -> Iterator[Row]:
    """A row may lack, or add, only empty cells at its end."""
    width = len(names)
    filled = {i for row in top.records for i, cell in enumerate(row.cells[:width]) if cell}
    margins = [i for i, name in enumerate(names) if top.header and not name and i not in filled]
    least = max(filled, default=0) + 1 if width == top.pattern.width else width
    for row in rows:
        line, cells = row
        full = row if len(cells) == width else Row(line, (cells + [""] * width)[:width])
        if len(cells) < least:
            fault = f"has {counted(len(cells), 'value')}, but the table has {width} columns"
        elif any(cells[width:]) or (margins and any(full.cells[i] for i in margins)):
            fault = "has a value in a column that the first lines leave empty"
        else:
            yield full
            continue
        raise RefusalError(text.name, f"line {line} {fault}: {quoted(text.delimiter.join(cells))}.")
