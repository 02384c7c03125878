"""The one reader of delimited text, for records, mechanisms and schedules alike."""

import io
import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dpscope.records import limits
from dpscope.records.messages import RefusalError, counted, quoted
from dpscope.records.numbers import is_number

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
"""In order of preference: a comma or a space may also be part of a number."""
TOTALS = frozenset({"total", "totals", "grand total", "subtotal", "sum"})
_ROW_END = "\r"
"""Decoding turns each into a line feed, so no cell holds one."""


class Row(NamedTuple):
    line: int
    cells: list[str]


class Text(NamedTuple):
    name: str
    content: str
    """As `decoded` gives it."""
    delimiter: str

    def rows(self) -> Iterator[Row]:
        """Every row that is not blank, with only the cells that it has, trimmed."""
        written = self.written_rows()
        while batch := _take(written, size=2**18):
            yield from self._parsed(batch)

    def sample(self) -> list[Row]:
        """The first rows. A wide table gives fewer."""
        written = itertools.islice(self.written_rows(), limits.SAMPLE_ROWS)
        batch = list(itertools.islice(written, limits.MIN_SAMPLE_ROWS))
        return list(self._parsed(batch + _take(written, size=limits.SAMPLE_CHARACTERS)))

    def written_rows(self) -> Iterator[tuple[int, str]]:
        """Each row's line and text. Pandas tells no lines, and passes over a broken quote."""
        cell = rf' *+(?:"(?:[^"]++|"")*+"|(?!")[^{self.delimiter}\n]*+)'
        row = re.compile(rf'[^"\n]*+\n|{cell}(?:[{self.delimiter}]{cell})*+\n')
        row = row if '"' in self.content else re.compile(".*\n")  # The same, and faster.
        line, start = 1, 0
        while start < len(self.content):
            if not (match := row.match(self.content, start)):
                raise RefusalError(self.name, f"line {line} has a broken quote.")
            text = match[0][:-1]
            limits.check_line(self.name, line, len(text) + 1)
            if text.strip(self.delimiter + " "):
                yield line, text
            line, start = line + 1 + (text.count("\n") if '"' in text else 0), match.end()

    def _parsed(self, batch: list[tuple[int, str]]) -> Iterator[Row]:
        """Pandas would pad a short row in silence, so it reads all cells as one long column."""
        import pandas as pd

        delimiter = self.delimiter
        texts = [_single_spaced(text) if delimiter == " " else text for _, text in batch]
        column = pd.read_csv(
            io.StringIO(f"{delimiter}{_ROW_END}{delimiter}".join([*texts, ""])),
            lineterminator=delimiter,
            sep="\0",
            names=["cell"],
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
        flat, end = column["cell"].tolist(), -1
        for line, _ in batch:
            start, end = end + 1, flat.index(_ROW_END, end + 1)
            if any(cells := list(map(str.strip, flat[start:end]))):
                yield Row(line, cells)


def opened(content: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content), "backslashreplace")


def decoded(content: bytes) -> str:
    """With a line feed after each line, and escapes for zero bytes and what is not Unicode."""
    with opened(content) as stream:
        text = stream.read().replace("\0", r"\x00")
    return text if text.endswith("\n") else text + "\n"


def delimited(name: str, content: bytes, *, is_value: Callable[[str], bool] = is_number) -> Text:
    """With the delimiter that gives the largest share of values, or else the most even rows."""
    if content.startswith((b"\x80", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")):
        raise RefusalError(name, "it is not text, whatever its name says. Save it as CSV.")
    text = decoded(content)
    scores = {each: _score(Text(name, text, each), is_value) for each in DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    return Text(name, text, best if any(scores[best]) else ",")


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def column_names(header: Row | None, width: int, *, is_last_filled: bool) -> list[str]:
    """A name for each of `width` columns, which is blank where the header gives none."""
    names = list(header.cells) if header else [""]
    if names[0] == "#" and len(names) > width:  # `numpy.savetxt` writes a comment.
        del names[0]
    names[0] = names[0].lstrip("# ") or names[0]
    if len(names) == width - 1 and is_last_filled:
        names.insert(0, "")  # R writes no name above its row names.
    return names + [""] * (width - len(names))


def is_remark(first_cell: str) -> bool:
    """Whether a row that starts so is a comment or a total."""
    return first_cell.startswith("# ") or first_cell.lower().rstrip(":") in TOTALS


def skipped_lines(rows: list[Row]) -> str:
    """The start of a note on rows that were left out."""
    first = f"line {rows[0].line}, {quoted(next(filter(None, rows[0].cells)))}"
    return f"Skipped {counted(len(rows), 'line')} ({'' if len(rows) == 1 else 'from '}{first})"


def _take(rows: Iterator[tuple[int, str]], *, size: int) -> list[tuple[int, str]]:
    """The next rows, until they have `size` characters."""
    batch = []
    while size > 0 and (row := next(rows, None)):
        batch.append(row)
        size -= len(row[1])
    return batch


def _single_spaced(text: str) -> str:
    """With one space between cells, however they were aligned. Quoted cells stay as they are."""
    return re.sub(r'((?<![^ ])(?:"[^"]*")+)|( ) +', r"\1\2", text.strip(" "))


def _score(text: Text, is_value: Callable[[str], bool]) -> tuple[float, float]:
    """The share of cells that are values, and if there are none, the share of even rows."""
    try:
        rows = text.sample()
    except RefusalError:
        return 0, 0
    width = usual_width(rows)
    if not rows or (width == 1 and text.delimiter != ","):
        return 0, 0
    if text.delimiter == " " and all(x.endswith(",") for x in rows[-1].cells[:-1] or [""]):
        return 0, 0  # In "39, Private, 40," the commas part the cells.
    words = [[x for x in cells if not is_value(x)] for _, cells in rows if len(cells) == width]
    values = width * len(words) - sum(map(len, words))
    # "north;Type 2" is not split at its space, nor "north;2,5 kg" under "town;weight" at its comma.
    rivals = ""
    if text.delimiter == " " and (len(words) < len(rows) or values <= len(rows)):
        rivals = "\t;,|"
    elif text.delimiter == "," and len(rows[0].cells) == 1 < width:
        rivals = "\t;"
    if any(all(rival in "".join(cells) for cells in words) for rival in rivals):
        return 0, 0
    if values or width == 1 or text.delimiter == " ":
        return values / (width * len(rows)), 0
    return 0, len(words) / len(rows)
