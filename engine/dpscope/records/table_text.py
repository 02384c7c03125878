"""Splitting a table's text into rows, and finding its header."""

import csv
import io
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from dpscope.records import limits
from dpscope.records.columns import is_id_name, is_label_name
from dpscope.records.messages import RefusalError
from dpscope.records.numbers import is_number, is_text

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
"""In order of preference: a comma or a space may also be part of a number."""
SAMPLE_ROWS = 200
"""These first rows decide the delimiter, the header and which columns hold numbers."""
SAMPLE_CELLS = 200_000
"""A wide table has fewer rows sampled, so that it opens as quickly."""
MIN_SAMPLE_ROWS = 12
"""Enough for the data to outnumber a title and a header."""
NUMBERED_HEADER_WIDTH = 4
"""Among whole numbers, a first row of 0, 1, 2 may well be a record. A longer count hardly is."""


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    name: str
    content: bytes
    delimiter: str

    def rows(self) -> Iterator[Row]:
        """Every row that is not blank."""
        reader = csv.reader(
            self._lines(), delimiter=self.delimiter, skipinitialspace=True, strict=True
        )
        line = 1
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error as error:
            raise RefusalError(self.name, f"line {line} has a broken quote ({error}).") from None

    def sample(self) -> list[Row]:
        rows: list[Row] = []
        cells = 0
        for row in self.rows():
            rows.append(Row(row.line, [cell.strip() for cell in row.cells]))
            cells += len(row.cells)
            if len(rows) >= (MIN_SAMPLE_ROWS if cells > SAMPLE_CELLS else SAMPLE_ROWS):
                break
        return rows

    def _lines(self) -> Iterator[str]:
        encoding = json.detect_encoding(self.content)
        with io.TextIOWrapper(io.BytesIO(self.content), encoding, "backslashreplace") as text:
            while line := text.readline(limits.MAX_LINE_CHARACTERS + 1):
                if len(line) > limits.MAX_LINE_CHARACTERS:
                    limit = f"{limits.MAX_LINE_CHARACTERS:,} characters"
                    raise RefusalError(self.name, f"a line is past the limit of {limit}.")
                yield line.strip() + "\n" if self.delimiter == " " else line


@dataclass(frozen=True, kw_only=True)
class Head:
    """What the first rows say of a table."""

    header: Row | None
    titles: list[Row]
    records: list[Row]
    width: int


def opened_table(
    name: str, content: bytes, *, is_value: Callable[[str], bool] = is_number
) -> Table:
    """The table with the delimiter that gives the largest share of values."""
    if content.startswith((b"\x80", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise RefusalError(name, "it is a pickle or a workbook, not text. Save it as CSV.")
    tables = [Table(name, content, delimiter) for delimiter in DELIMITERS]
    scores = [_score(table, is_value) for table in tables]
    return tables[scores.index(max(scores))] if max(scores) > 0 else Table(name, content, ",")


def head(table: Table, notes: list[str]) -> Head:
    rows = table.sample()
    if len(rows) < 2:
        raise RefusalError(table.name, "it has only one row." if rows else "it is empty.")
    width = _usual_width(rows)
    body = [row for row in rows if len(row.cells) == width]
    numeric = [column for column in range(width) if holds_numbers(body[len(body) // 2 :], column)]
    if not numeric:
        raise RefusalError(table.name, "it has no column of numbers.")
    start = next((i for i, row in enumerate(rows) if _is_record(row, numeric, width)), 0)
    named = [row for row in rows[:start] if _could_be_header(row, width)]
    if not named and _is_header_with_numbers(rows[start:], numeric, notes):
        named, start = [rows[start]], start + 1
    best = max(named, key=lambda row: sum(map(is_text, row.cells)), default=None)
    # A broken record must reach the checks, and not pass for a title.
    first = rows.index(best) + 1 if best else 0
    start = next((i for i in range(first, start) if not _is_title(rows[i], numeric)), start)
    titles = [row for row in rows[:start] if row is not best]
    return Head(header=best, titles=titles, records=rows[start:], width=width)


def _score(table: Table, is_value: Callable[[str], bool]) -> float:
    try:
        rows = table.sample()
    except RefusalError:
        return 0
    width = _usual_width(rows)
    cells = [cell for row in rows if len(row.cells) == width for cell in row.cells]
    if not cells or (width == 1 and table.delimiter != ","):
        return 0
    return sum(map(is_value, cells)) / (width * len(rows))


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _is_record(row: Row, numeric: list[int], width: int) -> bool:
    if len(row.cells) < width:
        return False
    return 2 * sum(is_number(row.cells[column]) for column in numeric) > len(numeric)


def _is_title(row: Row, numeric: list[int]) -> bool:
    """Words alone, such as a caption or a row of units."""
    cells = [row.cells[column] for column in numeric if column < len(row.cells)]
    filled = [cell for cell in cells if cell not in ("", "-")]
    return all(map(is_text, filled)) and ("-" in cells or any(map(is_text, row.cells)))


def _could_be_header(row: Row, width: int) -> bool:
    names = [cell for cell in row.cells if cell]
    # R writes no name above its row names.
    fits = len(row.cells) >= width or len(row.cells) == width - 1 > 1
    numbers = [name for name in names if not is_text(name)]
    reads_as_names = 2 * len(numbers) < len(names) or _counts_from_zero(numbers)
    return fits and 2 * len(names) >= width and reads_as_names


def _counts_from_zero(cells: list[str]) -> bool:
    return cells == [str(count) for count in range(len(cells))]


def _has_known_name(cells: list[str]) -> bool:
    """A bare "y" does not count: it is as often a label."""
    return any(len(cell) > 1 and (is_label_name(cell) or is_id_name(cell)) for cell in cells)


def _is_header_with_numbers(rows: list[Row], numeric: list[int], notes: list[str]) -> bool:
    """Whether the first row names columns by number, as in ",0,1,2" or "id,2023,2024"."""
    line, cells = rows[0]
    below = [cell for row in rows[1:] for cell in row.cells]
    if _has_known_name(cells) and not _has_known_name(list(set(below))):
        return True
    numbers = [cell for cell in cells if is_number(cell)]
    if len(numbers) < 2 or not _counts_from_zero(numbers):
        return False
    if any(not is_number(cells[column]) for column in numeric):
        return True
    whole = all(cell.lstrip("-").isdigit() for cell in below if is_number(cell))
    if whole and len(numbers) >= NUMBERED_HEADER_WIDTH:
        notes.append(f"Warning: line {line} counts 0, 1, 2, …, so it was not taken as a record.")
    return not whole or len(numbers) >= NUMBERED_HEADER_WIDTH


def holds_numbers(rows: list[Row], column: int) -> bool:
    """Whether a column is meant for numbers, however many are missing or mistyped."""
    cells = [row.cells[column] for row in rows if column < len(row.cells) and row.cells[column]]
    return bool(cells) and sum(map(is_text, cells)) <= sum(map(is_number, cells))
