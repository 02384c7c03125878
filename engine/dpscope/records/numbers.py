"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable, Sequence

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-"})
TRUTH_VALUES = {"true": 1.0, "false": 0.0}
_PLAIN = str.maketrans("−－．，’\xa0\u202f\u2009", "--.,'   ")
_LEDGER_NEGATIVE = re.compile(r"\(([\d.,' ]+)\)|([\d.,' ]+)-")
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def number(cell: str, mark: str) -> float | None:
    """A cell's value, given the decimal mark.

    >>> number("1.234,5", ","), number("1,234", "."), number("1,5", ".")
    (1234.5, 1234.0, None)
    """
    text = cell.translate(_PLAIN).strip()
    if negative := _LEDGER_NEGATIVE.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    if not _PATTERNS[mark].fullmatch(text):
        return TRUTH_VALUES.get(text.lower())
    digits = re.sub("[, ']" if mark == "." else "[. ']", "", text)
    return float(digits.replace(",", "."))


def is_number(cell: str) -> bool:
    return cell.isdecimal() or number(cell, ".") is not None or number(cell, ",") is not None


def is_text(cell: str) -> bool:
    """Neither a number nor the gap where one should be."""
    word = cell.strip().lower()
    return word not in MISSING and word.lstrip("+-") != "inf" and not is_number(cell)


def proven_mark(cells: Iterable[str]) -> tuple[str, str] | None:
    """The first cell that is a number with only one of the decimal marks, and that mark."""
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark in ".," if number(cell, mark) is not None]
            if len(marks) == 1:
                return cell, marks[0]
    return None


def plain_numbers(cells: Sequence[str], mark: str) -> list[float] | None:
    """A row's values if all are finite and plainly written. It is far faster than `number`."""
    if mark == ",":
        cells = [cell.replace(".", "?").replace(",", ".") for cell in cells]
    try:
        values = list(map(float, cells))
    except ValueError:
        return None
    return values if math.isfinite(sum(values)) else None
