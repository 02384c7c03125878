"""A source profile, and its file format."""

import dataclasses
import functools
import json
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dpscope.core.documents import MAX_BYTES, read_document, version_of, write_whole
from dpscope.core.parameters import CONFIDENCE, SPACE, Parameter
from dpscope.reconstruction.block_bound import BlockRow
from dpscope.reconstruction.catalogue import BUNDLED_PROFILES, SOURCES, published_fields
from dpscope.reconstruction.caveats import (
    WARNINGS_UNKNOWN,
    ColumnShare,
    MarkedRegion,
    kept_columns,
    kept_shares,
    kept_warnings,
)
from dpscope.reconstruction.columns.saved import parse_summary, summary_fields
from dpscope.reconstruction.columns.summary import TableSummary
from dpscope.reconstruction.pair_bound import PairRow
from dpscope_assets import ASSETS

FORMAT = "dpscope-profile"
VERSION = 3
MAX_ROWS = 1000
"""Of each kind. A profile with this many still fits in a file when it is saved again."""


@dataclass(frozen=True, kw_only=True)
class SourceProfile:
    """How uncertain a record of some population is. It holds no record.

    Make one with `profile_source` or `load_profile`.
    """

    space: str
    confidence: float
    sample_size: int
    """The records that it rests on."""
    unused_records: int = 0
    """Those of the sample beyond that, which would no longer have raised the floor."""
    dimension: int
    """The values in a record. In the space "table", its columns."""
    variance: float
    """An estimate of V, the squared error of blindly guessing the mean."""
    peak: float | None = None
    """The value of a white pixel, where that is known."""
    pair_rows: tuple[PairRow, ...] = dataclasses.field(repr=False)
    block_rows: tuple[BlockRow, ...] = dataclasses.field(default=(), repr=False)
    warnings: tuple[str, ...] = ()
    """On its sample. If it comes from a file that kept none, one says that they are unknown."""
    left_out: tuple[str, ...] = ()
    """The columns of the sample that it does not cover, each by its quoted name or number."""
    region: MarkedRegion | None = None
    """Where the marked pixels lie. None in other spaces, and where a file did not keep it."""
    shares: tuple[ColumnShare, ...] = dataclasses.field(default=(), repr=False)
    """For a table's rows: each column's name and its share of the distance, largest first."""
    table: TableSummary | None = dataclasses.field(default=None, repr=False)
    """If it was made from a table: what `column_risks` needs, and the sensitive columns."""

    @property
    def entropy(self) -> float:
        """The uncertainty that the sample certifies, in nats. At this leakage the floor is 0."""
        return max([0.0, *(row.entropy for row in rows_of(self))])

    @property
    def blind_rmse(self) -> float:
        """An estimate of a blind guess's root mean squared error per value."""
        return math.sqrt(self.variance / self.dimension)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a small JSON file that `load_profile` reads. A failure leaves the old one."""
        write_whole(Path(path), profile_text(self).encode())


def rows_of(profile: SourceProfile) -> tuple[PairRow | BlockRow, ...]:
    return (*profile.pair_rows, *profile.block_rows)


def profile_text(profile: SourceProfile) -> str:
    document = {"format": FORMAT, "version": VERSION, **vars(profile)}
    for name in ("pair_rows", "block_rows"):
        document[name] = [row._asdict() for row in getattr(profile, name)]
    document["region"] = profile.region and profile.region._asdict()
    del document["shares"], document["table"]
    if not profile.unused_records:
        del document["unused_records"]
    if profile.shares:
        document["shares"] = [each._asdict() for each in profile.shares]
    if profile.table:
        document["table"] = summary_fields(profile.table)
    return json.dumps(document, indent=1) + "\n"


def load_profile(name_or_path: str | os.PathLike[str]) -> SourceProfile:
    """Open a bundled profile by its name, or a file that `SourceProfile.save` wrote.

    >>> load_profile("fashion-mnist").sample_size
    12000
    """
    if isinstance(name_or_path, str) and name_or_path in BUNDLED_PROFILES:
        return _bundled(name_or_path)
    try:
        with Path(name_or_path).open("rb") as file:
            return parse_profile(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise ValueError(
            f"profile must be a bundled name ({', '.join(BUNDLED_PROFILES)}) or a readable file, "
            f"got {str(name_or_path)!r}: {error.strerror}."
        ) from None
    except ValueError as error:
        raise ValueError(f"Cannot open the profile {str(name_or_path)!r}: {error}") from None


@functools.cache
def _bundled(name: str) -> SourceProfile:
    if not SOURCES[BUNDLED_PROFILES[name][0]].has_records:
        return SourceProfile(**published_fields(*BUNDLED_PROFILES[name]))
    return parse_profile((ASSETS / name / "profile.json").read_bytes())


def parse_profile(content: bytes) -> SourceProfile:
    document = read_document(content, FORMAT)
    version = version_of(document, VERSION)
    if version == 1:
        document["block_rows"] = []
    if version < 3:
        document |= {"warnings": [WARNINGS_UNKNOWN], "left_out": [], "region": None}
        document |= {"shares": [], "table": None}
    for name in ("pair_rows", "block_rows"):
        rows = document.get(name)
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise ValueError(f"{name} must be a list of objects.")
        if len(rows) > MAX_ROWS:
            raise ValueError(f"{name} must have at most {MAX_ROWS:,} rows, got {len(rows):,}.")
    return SourceProfile(
        space=SPACE.check(document.get("space")),
        confidence=CONFIDENCE.check(document.get("confidence")),
        sample_size=int(_number(document, "sample_size", 1, 1e12, whole=True)),
        unused_records=int(
            _number({"unused_records": 0} | document, "unused_records", 0, 1e12, whole=True)
        ),
        dimension=int(_number(document, "dimension", 1, 1e12, whole=True)),
        variance=_number(document, "variance", 0, 1e300),
        peak=_optional(document, "peak", 1e-300, 1e300),
        pair_rows=tuple(
            PairRow(_number(row, "rate", 1e-300, 1e300), *_entropies(row))
            for row in document["pair_rows"]
        ),
        block_rows=tuple(
            BlockRow(
                int(_number(row, "size", 1, 1e6, whole=True)),
                _number(row, "dither", 1e-12, 1e6),
                _number(row, "scale", 1e-300, 1e300),
                *_entropies(row),
            )
            for row in document["block_rows"]
        ),
        warnings=kept_warnings(_texts(document, "warnings")),
        left_out=kept_columns(_texts(document, "left_out")),
        region=_region(document),
        shares=_shares(document.get("shares", [])),
        table=None if document.get("table") is None else parse_summary(document["table"]),
    )


def _shares(shares: object) -> tuple[ColumnShare, ...]:
    if not isinstance(shares, list) or not all(
        isinstance(each, dict) and isinstance(each.get("name"), str) for each in shares
    ):
        raise ValueError("shares must be a list of objects, each with a name.")
    return kept_shares(ColumnShare(each["name"], _number(each, "share", 0, 1)) for each in shares)


def _texts(fields: dict[str, Any], name: str) -> list[str]:
    texts = fields.get(name)
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise ValueError(f"{name} must be a list of strings.")
    return texts


def _region(document: dict[str, Any]) -> MarkedRegion | None:
    if (fields := document.get("region")) is None:
        return None
    if not isinstance(fields, dict) or document["space"] != "region":
        raise ValueError("region must be an object in the space region, and null in any other.")
    box = MarkedRegion(
        *(int(_number(fields, name, 0, 1e12, whole=True)) for name in MarkedRegion._fields)
    )
    inside = box.left < box.right <= box.image_width and box.top < box.bottom <= box.image_height
    if not inside or not 0 < box.pixels <= box.area:
        raise ValueError("region must be a box inside the image that holds its marked pixels.")
    return box


def _entropies(row: dict[str, Any]) -> tuple[float, float | None]:
    return _number(row, "entropy", 0, 100), _optional(row, "estimate", 0, 100)


def _optional(fields: dict[str, Any], name: str, low: float, high: float) -> float | None:
    return None if fields.get(name) is None else _number(fields, name, low, high)


def _number(
    fields: dict[str, Any], name: str, low: float, high: float, *, whole: bool = False
) -> float:
    rule = Parameter(name=name, label=name, help="", low=low, high=high, whole=whole)
    return rule.check(fields.get(name))
