"""Probabilities as people write them: decimals, percentages and fractions, often rounded."""

import math

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.records.messages import RefusalError, counted, quoted
from dpscope.records.numbers import number
from dpscope.records.table_text import Row

PLACES = np.arange(2, 7)
"""The decimal places to which an entry may have been rounded. 0.3 counts as 0.30."""
MOST_ROUNDING = 0.05
"""However many entries a row has, a sum further from 1 is taken for a mistake."""
EXACT = 1e-12
"""A sum this near 1 is off by floating point alone."""
MAX_ENTRY_CHARACTERS = 64


def entry(cell: str) -> float:
    """A cell's value, or NaN. No probability has thousands, so any comma is a decimal mark.

    >>> entry("0,125"), entry("12.5 %"), entry("1/8"), entry("1/0")
    (0.125, 0.125, 0.125, nan)
    """
    text = cell.strip().removeprefix("=")
    if len(text) > MAX_ENTRY_CHARACTERS:
        return math.nan
    top, slash, bottom = text.removesuffix("%").partition("/")
    above, below = (number(part, "," if "," in part else ".") for part in (top, bottom or "1"))
    if above is None or not below or (slash and not bottom):
        return math.nan
    return above / below / (100 if text.endswith("%") else 1)


def is_entry(cell: str) -> bool:
    return not math.isnan(entry(cell))


def total_of(values: Floats) -> tuple[int, int]:
    """What most rows sum to, 1 or else 100, and how many of them do."""
    sums = np.clip(values, -1e6, 1e6).sum(axis=1)
    near = {total: int((abs(sums / total - 1) <= MOST_ROUNDING).sum()) for total in (1, 100)}
    return max(near.items(), key=lambda item: item[1])


def probabilities(name: str, rows: list[Row], labels: int, notes: list[str]) -> Floats:
    """The entries after the `labels` first columns, with each row scaled to sum to 1."""
    values = np.array([[entry(cell) for cell in row.cells[labels:]] for row in rows])
    total, _ = total_of(values)
    if total == 100:
        notes.append("The rows sum to 100, so they were read as percentages.")
    values /= total
    for index, (row, chances) in enumerate(zip(rows, values, strict=True)):
        place = f"row {index + 1} (line {row.line})"
        for column in np.flatnonzero(~((chances >= 0) & (chances <= 1 + EXACT)))[:1]:
            cell = row.cells[labels + column]
            shown = quoted(cell) if cell else "an empty cell"
            raise RefusalError(name, f"{place} has {shown}, not a probability from 0 to {total}.")
        if abs(chances.sum() - 1) > _rounding(chances) + EXACT:
            raise RefusalError(name, f"{place} sums to {total * chances.sum():.7g}, not {total}.")
    sums = values.sum(axis=1)
    if rounded := int((abs(sums - 1) > EXACT).sum()):
        worst = abs(sums - 1).argmax()
        notes.append(
            f"Rescaled {counted(rounded, 'row')} that missed a sum of {total} by rounding. "
            f"The furthest off was row {worst + 1}, at {total * sums[worst]:.13g}."
        )
    return np.asarray(values / sums[:, None] + 0.0)


def _rounding(chances: Floats) -> float:
    """The most that rounding can have moved a row's sum: half a last place for each entry."""
    units = 10.0**-PLACES
    multiples = chances[:, None] / units
    last_places = np.where(abs(multiples - multiples.round()) < 1e-6, units, units[-1]).max(axis=1)
    # A bare 0 shows no places, and takes those of its row.
    last_places[chances == 0] = last_places.min()
    return min(float(last_places.sum()) / 2, MOST_ROUNDING)
