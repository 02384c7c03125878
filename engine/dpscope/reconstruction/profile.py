"""A source profile, and its file format."""

import dataclasses
import functools
import json
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dpscope.parameters import CONFIDENCE, SPACE, Parameter
from dpscope.reconstruction.pair_bound import PairRow
from dpscope_assets import ASSETS

FORMAT = "dpscope-profile"
VERSION = 1
MAX_FILE_BYTES = 2**20
BUNDLED_PROFILES = {"fashion-mnist": "Fashion-MNIST"}
"""The names that `load_profile` knows, with their titles."""


@dataclass(frozen=True, kw_only=True)
class SourceProfile:
    """How uncertain a record of some population is. It holds no record.

    Make one with `profile_source` or `load_profile`.
    """

    space: str
    confidence: float
    sample_size: int
    dimension: int
    variance: float
    """An estimate of V, the squared error of blindly guessing the mean."""
    pair_rows: tuple[PairRow, ...] = dataclasses.field(repr=False)

    @property
    def blind_rmse(self) -> float:
        """An estimate of a blind guess's root mean squared error per value."""
        return math.sqrt(self.variance / self.dimension)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a small JSON file that `load_profile` reads."""
        document = {"format": FORMAT, "version": VERSION, **dataclasses.asdict(self)}
        document["pair_rows"] = [row._asdict() for row in self.pair_rows]
        Path(path).write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")


def load_profile(source: str | os.PathLike[str]) -> SourceProfile:
    """Open a bundled profile by its name, or a file that `SourceProfile.save` wrote.

    >>> load_profile("fashion-mnist").sample_size
    12000
    """
    if isinstance(source, str) and source in BUNDLED_PROFILES:
        return _bundled(source)
    try:
        with Path(source).open("rb") as file:
            return _parse(file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise ValueError(
            f"profile must be a bundled name ({', '.join(BUNDLED_PROFILES)}) or a readable file, "
            f"got {str(source)!r}: {error.strerror}."
        ) from None
    except ValueError as error:
        raise ValueError(f"Cannot open the profile {str(source)!r}: {error}") from None


@functools.cache
def _bundled(name: str) -> SourceProfile:
    return _parse((ASSETS / name / "profile.json").read_bytes())


def _parse(content: bytes) -> SourceProfile:
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it lacks "format": "{FORMAT}".')
    if _number(document, "version", 1, 1e9, whole=True) > VERSION:
        raise ValueError(f"its version, {document['version']}, needs a newer dpscope.")
    rows = document.get("pair_rows")
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise ValueError("pair_rows must be a list of objects with a rate and an entropy.")
    return SourceProfile(
        space=SPACE.check(document.get("space")),
        confidence=CONFIDENCE.check(document.get("confidence")),
        sample_size=int(_number(document, "sample_size", 1, 1e12, whole=True)),
        dimension=int(_number(document, "dimension", 1, 1e12, whole=True)),
        variance=_number(document, "variance", 0, 1e300),
        pair_rows=tuple(
            PairRow(_number(row, "rate", 1e-300, 1e300), _number(row, "entropy", 0, 100))
            for row in rows
        ),
    )


def _number(
    fields: dict[str, Any], name: str, low: float, high: float, *, whole: bool = False
) -> float:
    rule = Parameter(name=name, label=name, help="", low=low, high=high, whole=whole)
    return rule.check(fields.get(name))
