"""What a profile keeps about its sample besides figures: warnings, columns and the region."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dpscope.records.messages import one_line, shortened

MAX_WARNING = 600
"""Characters. A file can bring a warning of any length."""
MAX_WARNINGS = 20
MAX_COLUMNS = 100
MAX_COLUMN_NAME = 80
WARNINGS_UNKNOWN = (
    "Warning: this profile comes from an older dpscope, so its warnings are unknown. Profile the "
    "records again to check them for duplicates and columns left out."
)


class MarkedRegion(NamedTuple):
    """The smallest box around the marked pixels, in pixels from the image's top left."""

    left: int
    top: int
    right: int
    bottom: int
    """Like `right`, one past the last."""
    image_width: int
    image_height: int
    pixels: int
    """How many of the box's pixels are marked."""

    @classmethod
    def of(cls, mask: ArrayLike) -> "MarkedRegion":
        (rows, columns), (height, width) = np.asarray(mask).nonzero(), np.shape(mask)
        edges = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        left, top, right, bottom = map(int, edges)
        return cls(left, top, right, bottom, width, height, len(rows))

    @property
    def area(self) -> int:
        return (self.right - self.left) * (self.bottom - self.top)

    def __str__(self) -> str:
        """In words, counting from 1.

        >>> print(MarkedRegion.of([[False, True, True], [False, False, True]]))
        3 of the pixels in columns 2 to 3 and rows 1 to 2 of a 3×2 image
        """
        some = "" if self.pixels == self.area else f"{self.pixels:,} of the pixels in "
        return (
            f"{some}columns {self.left + 1} to {self.right} and rows {self.top + 1} to "
            f"{self.bottom} of a {self.image_width}×{self.image_height} image"
        )


def kept_warnings(warnings: Iterable[str]) -> tuple[str, ...]:
    """Each once, as one short line. If there are too many, the last counts the rest."""
    lines = list(dict.fromkeys(one_line(shortened(each, MAX_WARNING)) for each in warnings))
    return _at_most(MAX_WARNINGS, lines, "Warning: {:,} more warnings were too many to keep.")


def kept_columns(names: Iterable[str]) -> tuple[str, ...]:
    """Each as one short line. If there are too many, the last counts the rest."""
    lines = [one_line(shortened(name, MAX_COLUMN_NAME)) for name in names]
    return _at_most(MAX_COLUMNS, lines, "{:,} more")


def _at_most(most: int, lines: list[str], rest: str) -> tuple[str, ...]:
    if len(lines) <= most:
        return tuple(lines)
    return (*lines[: most - 1], rest.format(len(lines) - most + 1))
