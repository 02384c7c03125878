"""Faults that must not pass for titles or footnotes, and a table that lies on its side."""

import re

import numpy as np

from dpscope.leakage.csv_entries import entry, is_entry
from dpscope.records.messages import RefusalError, quoted
from dpscope.records.numbers import MISSING
from dpscope.records.table_text import Row

_SPREADSHEET_ERROR = re.compile(r"#\S+[!?]|#N/?[AVD]|###+|Err:\d+")
_PROSE = re.compile(r"^[#*†(]|: |[.:]$|(\s\S+){3}")
"""A mark, a colon, a full stop or a fourth word tells a note from a label."""


def refuse_spreadsheet_errors(name: str, rows: list[Row]) -> None:
    for line, cells in rows:
        for cell in filter(_SPREADSHEET_ERROR.fullmatch, cells):
            raise RefusalError(name, f"line {line} has {quoted(cell)}, a spreadsheet's error.")


def refuse_unfilled_rows(name: str, outside: list[Row], body: list[Row], *, top: int) -> None:
    """Refuse a row `outside` the numbers that is a dataset's. The table starts at line `top`."""
    last = body[-1].cells
    chances = [column for column, cell in enumerate(last) if is_entry(cell)]
    labels = {outline(cell) for row in body for cell in row.cells if cell and not is_entry(cell)}
    has_labels = any(cell and not is_entry(cell) for cell in last)
    for line, cells in outside:
        if has_labels and set(cells) <= {"", "-"}:
            continue  # A row of units.
        first = next(filter(None, cells))
        held = [cells[column] for column in chances if column < len(cells)]
        is_blank = all(cell.lower() in MISSING for cell in held)
        is_next = top < line <= body[-1].line + 1 and not _PROSE.search(first)
        is_labelled = has_labels and (is_next or outline(first) in labels)
        is_worded = is_next and line > body[-1].line and len(cells) == len(last) and all(held)
        if (is_blank and (is_labelled or (len(held) > 1 and all(held)))) or is_worded:
            raise RefusalError(
                name,
                f"line {line} has {quoted(first)} but no probabilities. Fill it in, or start it "
                "with '# ' if it is a note.",
            )


def refuse_transposed(name: str, rows: list[Row]) -> None:
    """Refuse a table whose columns are the distributions, with or without a header and labels."""
    numeric = [row.cells for row in rows if any(map(is_entry, row.cells))]
    for top, left in ((0, 0), (0, 1), (1, 0), (1, 1)):
        block = [[entry(cell) for cell in cells[left:]] for cells in numeric[top:]]
        if len(block) < 2 or len(block[0]) < 2 or len(set(map(len, block))) > 1:
            continue
        values = np.clip(block, -1e6, 1e6)
        for total in (1, 100):
            down, across = (abs(values.sum(axis=axis) / total - 1) < 0.015 for axis in (0, 1))
            if down.all() and not across.all() and values.min() >= 0:
                raise RefusalError(
                    name,
                    f"its columns sum to {total}, so its datasets run across the top. Transpose "
                    "it, to have a row for each dataset and a column for each output. If it "
                    "has that already, a column is missing.",
                )


def outline(label: str) -> str:
    """The same for "x=01" and "x=10"."""
    return re.sub("[0-9]+", "0", label.casefold())
