"""One column of a table: its text, and what that gives under each role."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dpscope.core.arrays import Floats
from dpscope.core.lazy import cached_property
from dpscope.records.cells import Cells, as_mask, numbers_of, without_unit
from dpscope.records.dates import Dates, counted_dates, date_readings
from dpscope.records.messages import quoted
from dpscope.records.numbers import is_number

WORDS_AMONG_TEXT = pa.array(["none", "-"])
"""Missing among numbers, but values like any other beside "mild" and "severe"."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Column:
    heading: str
    """As the file has it, which may be blank or repeated."""
    position: int
    cells: Cells
    lines: NDArray[Any] | None
    mark: str
    is_numeric: bool
    """Whether its first cells are mostly numbers, with or without a currency or percent sign."""
    has_unit: bool

    @property
    def title(self) -> str:
        """How messages refer to it: by its quoted name, or by its number."""
        return quoted(self.heading) if self.heading else str(self.position + 1)

    @cached_property
    def gaps(self) -> NDArray[np.bool_]:
        if self.is_numeric or not self.cells.gaps.any():
            return self.cells.gaps
        words = as_mask(pc.is_in(pc.ascii_lower(self.cells.texts), WORDS_AMONG_TEXT))
        return self.cells.gaps & ~words

    @cached_property
    def missing(self) -> int:
        return int(self.gaps[self.cells.codes].sum())

    @property
    def filled(self) -> int:
        return len(self.cells.codes) - self.missing

    @property
    def distinct(self) -> int:
        """The number of different texts, without the missing ones."""
        return int((~self.gaps).sum())

    @cached_property
    def numbers(self) -> Floats:
        """For each distinct text. NaN where it is not a number."""
        texts = self.cells.texts
        return numbers_of(without_unit(texts) if self.has_unit else texts, self.mark)

    @cached_property
    def number_fault(self) -> str | None:
        """Why it cannot be a number, or None if it can."""
        if not (wrong := np.isnan(self.numbers) & ~self.cells.gaps).any():
            return None
        text = self.cells.first(wrong)[1]
        if is_number(text) and np.isfinite(numbers_of(pa.array([text]), _other(self.mark)))[0]:
            mark = "point" if self.mark == "." else "comma"
            return self.fault(wrong, f"but others have a decimal {mark}")
        return self.fault(wrong, "not a finite number")

    @property
    def is_plain(self) -> bool:
        """Whether each cell is a number without a unit, or is missing."""
        return self.is_numeric and not self.number_fault and not self.has_unit

    @cached_property
    def dates(self) -> Dates | str | None:
        """For each distinct text, or what spoils a column of dates, or None if it is not one."""
        present = ~self.cells.gaps
        if not present.any():
            return None
        if self.is_numeric:
            dates = None if self.number_fault else counted_dates(self.numbers[present])
            readings = [] if dates is None else [dates]
        else:
            readings = date_readings(self.cells.texts.filter(pa.array(present)))
        if not readings:
            return None
        best = min(readings, key=lambda dates: np.isnat(dates).sum())
        dates = np.full(len(present), np.datetime64("NaT", "us"))
        dates[present] = best
        if (wrong := np.isnat(dates) & present).any():
            return self.fault(wrong, "not a date like the first")
        for other in readings:
            if not np.isnat(other).any() and (other != best).any():
                wrong[present] = other != best
                cause = "which could have its day or its month first. Write dates as 2024-01-31"
                return self.fault(wrong, cause)
        return dates

    def fault(self, marked: NDArray[np.bool_], cause: str) -> str:
        """A sentence on the first cell whose text is marked."""
        row, text = self.cells.first(marked)
        place = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return f"{place}, column {self.title} has {quoted(text)}, {cause}."

    def values(self, role: str) -> Any:
        """An array with an entry for each row, of the role's type."""
        codes = self.cells.codes
        if role == "number":
            return self.numbers[codes]
        if role == "date":
            return np.asarray(self.dates)[codes]
        texts = pc.if_else(pa.array(self.gaps), None, self.cells.texts)
        if role in ("id", "ignored"):
            return pd.array(texts.take(codes).to_pandas(), dtype="str")
        if self.is_plain:
            # 1, 1.0 and 1,0 are one value, as are TRUE and true. A code keeps its leading zeros.
            is_kept = pc.or_(pc.ascii_is_decimal(texts), pc.ascii_is_alpha(texts))
            texts = pc.if_else(is_kept, pc.ascii_lower(texts), pc.cast(self.numbers, pa.string()))
        # macOS stores an accent apart from its letter.
        names = texts.to_pandas().str.normalize("NFC")
        return pd.Categorical(names).take(codes)


def _other(mark: str) -> str:
    return "," if mark == "." else "."
