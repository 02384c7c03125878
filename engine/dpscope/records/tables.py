"""CSV and TSV files of features."""

import array
import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpscope.core.progress import Progress
from dpscope.records import labels, limits
from dpscope.records.columns import find_label, is_id_name
from dpscope.records.files import File
from dpscope.records.layout import without_index
from dpscope.records.messages import RefusalError, counted, listed, quoted
from dpscope.records.numbers import MISSING, is_text, number, plain_numbers, proven_mark
from dpscope.records.table_text import (
    DELIMITERS,
    SAMPLE_ROWS,
    Head,
    Row,
    Table,
    head,
    holds_numbers,
    opened_table,
)

TOTALS = frozenset({"total", "totals", "grand total", "subtotal", "sum"})
PROGRESS_CELLS = 2**18
"""Cells between two reports of progress, which take a few hundredths of a second."""
MARK_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True, kw_only=True)
class Columns:
    titles: list[str]
    """How messages refer to each column: by its quoted name, or by its number."""
    features: list[int]
    label: int | None
    empty: list[int]
    left_out: list[int]
    """Ids, text, and empty columns that have a name."""


def read_table(
    file: File, label_column: str | None, notes: list[str], left_out: list[str], progress: Progress
) -> tuple[NDArray[Any], NDArray[Any] | None]:
    table = opened_table(file.name, file.read())
    top = head(table, notes)
    columns = _columns(table, top, label_column, notes)
    lines = max(table.content.count(b"\n"), table.content.count(b"\r"), 1)
    limits.check_count(file.name, lines - SAMPLE_ROWS)  # Not every line is a record.
    limits.check_decoded(file.name, 8 * (lines - SAMPLE_ROWS) * len(columns.features))
    parser = Parser(table, top, columns, notes)
    values, names = array.array("d"), []
    for count, row in enumerate(_records(table, top, columns, notes)):
        if count % (PROGRESS_CELLS // top.width + 1) == 0:
            progress(min(row.line / lines, 1))
        values.fromlist(parser.features(row))
        if columns.label is not None:
            names.append(parser.label(row, columns.label))
    features = np.frombuffer(values).reshape(-1, len(columns.features))
    limits.check_count(file.name, len(features))
    if len(features) == 0:
        raise RefusalError(file.name, "it has no records.")
    left_out += [columns.titles[i] for i in columns.left_out]
    titles = [columns.titles[i] for i in columns.features]
    features, classes = without_index(features, titles, notes, left_out), parser.labels(names)
    if columns.label is not None and classes is None:
        left_out.append(columns.titles[columns.label])
    return features, classes


def _columns(table: Table, top: Head, label_column: str | None, notes: list[str]) -> Columns:
    names = _names(top)
    titles = [quoted(name) if name else str(i + 1) for i, name in enumerate(names)]
    header = f"a header on line {top.header.line}" if top.header else "no header"
    notes.append(f"The table has {DELIMITERS[table.delimiter]} between columns, and {header}.")
    if top.titles:
        notes.append(f"Skipped {_lines(top.titles)} above the records.")
    label = find_label(table.name, names, label_column)
    filled = {i for row in top.records for i, cell in enumerate(row.cells) if cell}
    empty = [column for column in range(top.width) if column not in filled]
    notes += [f"Warning: left out column {titles[i]}, which is empty." for i in empty if names[i]]
    label = None if label in empty else label
    rest = sorted(set(range(top.width)) - {label, *empty})
    features, text = [], []
    for column in rest:
        unnamed_first = top.header is not None and column == rest[0] and not names[column]
        if unnamed_first or is_id_name(names[column]):
            notes.append(f"Dropped column {titles[column]}, which is an index or id.")
        elif holds_numbers(top.records, column):
            features.append(column)
        else:
            text.append(names[column] or str(column + 1))
    if text:
        notes.append(f"Warning: left out {counted(len(text), 'column')} of text: {listed(text)}.")
    if not features:
        raise RefusalError(table.name, "it has no column of numbers besides labels and ids.")
    if label is None:
        notes.append("No column is named as the label. If one holds labels, choose it.")
    else:
        notes.append(f"Took column {titles[label]} as the label, not as a feature.")
    left_out = sorted({*rest, *(i for i in empty if names[i])} - set(features))
    return Columns(titles=titles, features=features, label=label, empty=empty, left_out=left_out)


def _names(top: Head) -> list[str]:
    if top.header is None:
        return [""] * top.width
    names = list(top.header.cells)
    if names[0] == "#" and len(names) > top.width:  # `numpy.savetxt` writes a comment.
        del names[0]
    names[0] = names[0].lstrip("# ") or names[0]
    if len(names) < top.width:
        has_row_names = any(row.cells[-1] for row in top.records)
        names.insert(0 if has_row_names else len(names), "")
    return names


def _records(table: Table, top: Head, columns: Columns, notes: list[str]) -> Iterator[Row]:
    """The rows that hold a record, without comments, totals, repeated headers and footnotes."""
    start = top.records[0].line if top.records else math.inf
    header = top.header.cells if top.header else [""]
    numbered_header = not any(map(is_text, header))
    skipped: list[Row] = []
    footnotes: list[Row] = []
    for row in table.rows():
        if row.line < start:
            continue
        first = row.cells[0].strip()
        repeats = first == header[0] and [cell.strip() for cell in row.cells] == header
        if (
            first.startswith("# ")
            or first.lower().rstrip(":") in TOTALS
            or (repeats and not numbered_header)
        ):
            skipped.append(row)
        elif top.width > 1 and not any(map(str.strip, row.cells[1:])) and is_text(first):
            footnotes.append(row)
        elif footnotes:
            line, cells = footnotes[0]
            raise RefusalError(table.name, f"line {line} has {quoted(cells[0])}, not a record.")
        else:
            yield _full_row(table, row, columns)
    if rows := sorted(skipped + footnotes):
        notes.append(f"Skipped {_lines(rows)}: comments, totals, repeated headers or footnotes.")


def _full_row(table: Table, row: Row, columns: Columns) -> Row:
    width, cells = len(columns.titles), row.cells
    padded = cells + [""] * (width - len(cells))
    if any(column not in columns.empty for column in range(len(cells), width)):
        fault = f"has {counted(len(cells), 'value')}, but the table has {width} columns"
    elif any(padded[column].strip() for column in (*columns.empty, *range(width, len(cells)))):
        fault = "has a value in a column that the first lines leave empty"
    else:
        return Row(row.line, padded)
    text = quoted(table.delimiter.join(cells))
    raise RefusalError(table.name, f"line {row.line} {fault}: {text}.")


def _lines(rows: list[Row]) -> str:
    first = f"line {rows[0].line}, {quoted(next(filter(str.strip, rows[0].cells)))}"
    return f"{counted(len(rows), 'line')} ({'' if len(rows) == 1 else 'from '}{first})"


@dataclass
class Parser:
    """Turns cells into values, with one decimal mark for the whole table."""

    table: Table
    top: Head
    columns: Columns
    notes: list[str]

    def features(self, row: Row) -> list[float]:
        cells = [row.cells[column] for column in self.columns.features]
        text = "".join(cells)
        mark = self.mark if "." in text or "," in text else "."
        return plain_numbers(cells, mark) or [
            self._number(row, column, mark) for column in self.columns.features
        ]

    def label(self, row: Row, column: int) -> str:
        label = row.cells[column].strip()
        if label.lower() in ("", "nan"):
            raise self._refusal(row, column, "a missing label. Remove the row or fill it")
        if len(label) > labels.MAX_LABEL_CHARACTERS:
            raise self._refusal(row, column, "too long for a label")
        return label

    def labels(self, names: list[str]) -> NDArray[Any] | None:
        if self.columns.label is None:
            return None
        mark = "," if any("," in name for name in names) else "."
        values = plain_numbers(names, mark)
        column = self.columns.titles[self.columns.label].strip("'")
        return labels.from_array(column, np.array(values or names), self.notes)

    @functools.cached_property
    def mark(self) -> str:
        """The decimal mark, as shown by the first number that can be read in only one way."""
        doubt = None
        for row in _records(self.table, self.top, self.columns, []):
            if proof := proven_mark(row.cells[column] for column in self.columns.features):
                if proof[1] == ",":
                    self.notes.append(f"Read decimal commas, as in {quoted(proof[0])}.")
                return proof[1]
            doubt = doubt or self._doubt(row)
        if doubt:
            raise doubt
        return "."

    def _doubt(self, row: Row) -> RefusalError | None:
        """A point is taken as decimal, except among semicolons, which go with decimal commas."""
        for column in self.columns.features:
            cell = row.cells[column]
            if "," in cell or ("." in cell and self.table.delimiter == ";"):
                readings = {number(cell, mark) for mark in ".,"}
                if None not in readings:
                    low, high = sorted(reading for reading in readings if reading is not None)
                    return self._refusal(
                        row,
                        column,
                        f"which could be {low:g} or {high:g}. Save the table with commas between "
                        "columns, decimal points and no thousands separators",
                    )
        return None

    def _number(self, row: Row, column: int, mark: str) -> float:
        cell = row.cells[column]
        value = number(cell, mark)
        if value is not None and math.isfinite(value):
            return value
        if cell.strip().lower() in MISSING:
            raise self._refusal(row, column, "a missing value. Remove the row or fill it")
        if value is None and proven_mark([cell]):
            raise self._refusal(row, column, f"but others have a decimal {MARK_NAMES[mark]}")
        raise self._refusal(row, column, "not a finite number")

    def _refusal(self, row: Row, column: int, cause: str) -> RefusalError:
        place = f"line {row.line}, column {self.columns.titles[column]}"
        return RefusalError(self.table.name, f"{place} has {quoted(row.cells[column])}, {cause}.")
