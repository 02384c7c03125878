"""The part of an image that a viewer marks as sensitive."""

import math
import re
import reprlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Region(NamedTuple):
    """The edges of a box, in percent of the image from its top left."""

    left: int
    top: int
    right: int
    bottom: int

    def __str__(self) -> str:
        return ":".join(map(str, self))

    def pixels(self, height: int, width: int) -> tuple[range, range]:
        """The rows and columns that the box touches."""
        return (
            range(self.top * height // 100, math.ceil(self.bottom * height / 100)),
            range(self.left * width // 100, math.ceil(self.right * width / 100)),
        )

    def mask(self, height: int, width: int) -> NDArray[np.bool_]:
        mask = np.zeros((height, width), bool)
        mask[np.ix_(*self.pixels(height, width))] = True
        return mask

    def pulled_to(self, x: float, y: float) -> "Region":
        """With its nearest corner moved to a point.

        >>> str(Region(25, 25, 75, 75).pulled_to(90.2, 30.7))
        '25:30:91:75'
        """
        left, right = _pulled(self.left, self.right, x)
        top, bottom = _pulled(self.top, self.bottom, y)
        return Region(left, top, right, bottom)


class RegionRule:
    name, label = "region", "Region"
    help = "Left, top, right and bottom edges, in percent of the image, such as 25:25:75:75."

    def check(self, value: object) -> Region:
        return self.parse(str(value))

    def parse(self, text: str) -> Region:
        if match := re.fullmatch(r"[:,; ]+".join([r"(\d{1,3})"] * 4), text.strip()):
            region = Region(*map(int, match.groups()))
            if region.left < region.right <= 100 and region.top < region.bottom <= 100:
                return region
        raise ValueError(
            "region must be left:top:right:bottom in whole percent, with left below right and top "
            f"below bottom, got {reprlib.repr(text)}."
        )


def _pulled(low: int, high: int, place: float) -> tuple[int, int]:
    return (math.floor(place), high) if 2 * place < low + high else (low, math.ceil(place))
