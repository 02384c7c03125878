"""Profiling a sample of records."""

import dataclasses
import functools
import operator
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dpscope.core.backends.fallback import within_memory
from dpscope.core.backends.numpy_backend import NUMPY
from dpscope.core.parameters import CONFIDENCE, SEED
from dpscope.core.progress import Progress, unwatched
from dpscope.reconstruction.caveats import (
    MarkedRegion,
    kept_columns,
    kept_warnings,
    share_warnings,
)
from dpscope.reconstruction.columns.saved import kept_summary
from dpscope.reconstruction.columns.summarising import summarise
from dpscope.reconstruction.columns.summary import TableSummary
from dpscope.reconstruction.profile import SourceProfile
from dpscope.reconstruction.spaces import Embedding, Sample, as_records, sample_of
from dpscope.reconstruction.stages import STAGED_ABOVE, first_floor, stages
from dpscope.records import Records
from dpscope.records.messages import is_warning
from dpscope.records.result import sample_warnings, size_warnings
from dpscope.records.table_cells import KINDS, described_columns, one_row_each, table_in

if TYPE_CHECKING:
    import torch

    from dpscope.records.table import Table

USUAL_CONFIDENCE = 0.95
SEVERAL_ROWS = (
    "Warning: people have several rows, and this floor is for one of them. It holds only if "
    "training samples whole people, or uses one row of each."
)


def profile_source(
    records: "Records | Table | ArrayLike",
    *,
    space: str | Embedding = "pixel",
    region: ArrayLike | None = None,
    sensitive: str | Iterable[str] = (),
    confidence: float = USUAL_CONFIDENCE,
    seed: int = 0,
    lpips_weights: str | os.PathLike[str] | None = None,
    device: "str | torch.device | None" = None,
    progress: Progress = unwatched,
    on_stage: Callable[[SourceProfile], None] | None = None,
) -> SourceProfile:
    """Measure how uncertain a record is, from a sample with one record along the first axis.

    The records must be independent draws from a far larger population. So drop copies of one
    person's record, but keep different people's equal records. `uint8` values are scaled to
    [0, 1], and all others are taken as they are.

    `space` is "pixel", "lpips", "features", "labels", "table", or a function from an array of
    records to their features. A `Table` is taken in the space "table" unless another is named: one
    row a person, with its columns on a common scale. A `region` is a boolean mask of the pixels
    that count. `progress` is called with the share that is done.

    Over 20,000 records are taken in stages, until more no longer raise the floor. `on_stage` gets
    each stage's profile, the first within moments. All of them hold at once, at `confidence`.

    The profile keeps the sample's warnings, the columns left out of it, and the region. That of
    a table also keeps what `column_risks` needs, and which columns are `sensitive`.
    """
    confidence, seed = CONFIDENCE.check(confidence), int(SEED.check(seed))
    table = table_in(records)
    if space not in ("pixel", "table"):
        records = as_records(records)
    seen = functools.partial(
        sample_of, records, space=space, region=region, seed=seed, lpips_weights=lpips_weights
    )
    known = None
    if on_stage and _most_records(records, table) > STAGED_ABOVE:
        first = seen(device=device if space == "lpips" else NUMPY)  # It need not wait for torch.
        if first.size > STAGED_ABOVE:
            known = _describing(records, first, region, seed)
            on_stage(known(first_floor(first, confidence, np.random.default_rng([seed, 1])), ()))
    summary, unkept = _summary(table, sensitive, seed)

    def work(device: "str | torch.device | None") -> SourceProfile:
        sample = seen(device=device)
        described = known or _describing(records, sample, region, seed)
        for stage in stages(sample, confidence, np.random.default_rng(seed), progress):
            profile = dataclasses.replace(described(stage, unkept), table=summary)
            if on_stage and sample.size > STAGED_ABOVE:
                on_stage(profile)
        return profile

    return within_memory(work, device)


def first_profile(records: Records, **space: Any) -> SourceProfile:
    """The first floor from a random few of many images, while the rest are being read.

    It takes the place of the first that `profile_source` gives for them all, at its confidence.
    """
    sample = sample_of(records, **space, device=NUMPY)
    first = first_floor(sample, USUAL_CONFIDENCE, np.random.default_rng(0))
    return _describing(records, sample, space.get("region"), 0)(first, ())


def _most_records(records: "Records | Table | ArrayLike", table: "Table | None") -> int:
    """No fewer than the sample will have, without building it."""
    if table is not None:
        return len(table.frame)
    return operator.length_hint(records.values if isinstance(records, Records) else records)


def _describing(
    records: "Records | Table | ArrayLike",
    sample: Sample,
    region: ArrayLike | None,
    seed: int,
) -> Callable[[SourceProfile, Iterable[str]], SourceProfile]:
    """What adds to a profile all that must travel with its floor, and any more warnings."""
    if (table := table_in(records)) is not None and sample.space == "table":
        warnings, left_out = _table_warnings(table, seed), _unused_columns(table)
    else:
        warnings = _warnings(as_records(records), sample)
        left_out = records.left_out if isinstance(records, Records) else ()

    def described(profile: SourceProfile, more_warnings: Iterable[str]) -> SourceProfile:
        lopsided = share_warnings(profile.shares, sample.space)
        return dataclasses.replace(
            profile,
            warnings=kept_warnings([*lopsided, *more_warnings, *warnings]),
            left_out=kept_columns(left_out),
            region=None if region is None else MarkedRegion.of(region),
            shares=() if table is None else profile.shares,
        )

    return described


def _summary(
    table: "Table | None", sensitive: str | Iterable[str], seed: int
) -> tuple[TableSummary | None, list[str]]:
    """What a profile can keep of a table's columns, or else a warning."""
    if table is None or set(KINDS).isdisjoint(table.roles.values()):
        if list(sensitive):
            raise ValueError(
                "sensitive names numbers, categories or dates of a table, so records must come "
                "from load_table and have some."
            )
        return None, []
    summary = summarise(table, seed=seed).with_sensitive(sensitive)
    try:
        return kept_summary(summary), []
    except ValueError as error:
        return None, [f"Warning: this profile cannot answer column by column, because {error}"]


def _table_warnings(table: "Table", seed: int) -> list[str]:
    from pandas.util import hash_pandas_object

    rows = hash_pandas_object(table.frame[described_columns(table)], index=False).to_numpy()
    warnings = sample_warnings(rows[one_row_each(table, seed).places, None], are_images=False)
    if table.people and table.people.most_rows > 1:
        warnings.insert(0, SEVERAL_ROWS)
    return [*warnings, *filter(is_warning, table.notes)]


def _unused_columns(table: "Table") -> tuple[str, ...]:
    return tuple(
        table.columns[name].title for name, role in table.roles.items() if role not in KINDS
    )


def _warnings(records: Records | ArrayLike, sample: Sample) -> list[str]:
    """Those on the values come first, so that a long list from the reader cannot bury them."""
    if isinstance(records, Records):
        own = sample_warnings(np.asarray(records.values), are_images=sample.are_images)
        return [*own, *filter(is_warning, records.notes)]
    if sample.space == "labels":  # Bare labels repeat, however they were drawn.
        return size_warnings(sample.size)
    return sample_warnings(np.asarray(records), are_images=sample.are_images)
