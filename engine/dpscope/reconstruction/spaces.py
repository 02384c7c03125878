"""A sample of records, seen in the space in which errors are measured."""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpscope.core.arrays import Array, Integers
from dpscope.core.backends.dispatch import torch_backend
from dpscope.core.backends.numpy_backend import Backend
from dpscope.core.errors import NotCoveredError
from dpscope.core.lazy import cached_property
from dpscope.core.parameters import MIN_RECORDS, SPACE
from dpscope.reconstruction.backbone import find_weights
from dpscope.records import Records
from dpscope.records.common_scale import CommonScale
from dpscope.records.table_cells import described_columns, one_row_each, table_in

if TYPE_CHECKING:
    import torch

    from dpscope.records.table import Table

Embedding: TypeAlias = Callable[[NDArray[Any]], ArrayLike]

LARGEST_VALUE = 1e100
"""Keeps squared distances, and the rates that are their inverses, within a float."""
MAX_CLASSES = 10_000
CHUNK_VALUES = 2**21
"""Records become floats this many values at a time, so that memory stays near the input's."""
MAX_FITTING_ROWS = 2000
"""A fifth of a table's people, up to this many, fix its common scale and are set aside."""
MIN_PEOPLE = MIN_RECORDS + 2


@dataclass(frozen=True, kw_only=True)
class Sample:
    space: str
    size: int
    xp: Backend
    inputs: Callable[[Integers], Array]
    """What training would see of some records, as a tensor."""
    embed: Callable[[Array], Array] = lambda inputs: inputs.reshape(len(inputs), -1)
    """φ, from such inputs or guesses at them to one row each."""
    are_images: bool = False
    peak: float | None = None
    """The value of white, where that is known."""
    columns: tuple[tuple[str, int], ...] = ()
    """If records are rows: each column's name, and how many of the features it takes."""

    @cached_property
    def dimension(self) -> int:
        return int(self.embed(self.inputs(np.arange(1))).shape[1])

    @cached_property
    def width(self) -> int:
        """The most numbers that one record takes, before or after φ."""
        return max(self.dimension, math.prod(self.inputs(np.arange(1)).shape))

    def chunks(self, places: Integers) -> Iterator[Array]:
        """The features of some records, an even number at a time."""
        step = 2 * math.ceil(CHUNK_VALUES / (2 * self.width))
        for start in range(0, len(places), step):
            yield self.embed(self.inputs(places[start : start + step]))


def sample_of(
    records: "Records | Table | ArrayLike",
    *,
    space: str | Embedding = "pixel",
    region: ArrayLike | None = None,
    seed: int = 0,
    lpips_weights: str | os.PathLike[str] | None = None,
    device: "str | torch.device | Backend | None" = None,
) -> Sample:
    """The arguments are those of `profile_source`. A backend may stand for a device."""
    name = "features" if callable(space) else SPACE.check(space)
    if name == "pixel" and region is not None:
        name = "region"
    if (name == "region") != (region is not None):
        raise ValueError(
            f"region must be given for pixels alone, and for the space region, got {name}."
        )
    table = table_in(records)
    if name == "table" or (name == "pixel" and table is not None and table is records):
        return _whole_rows(table, seed, device)
    records = as_records(records)
    if name == "labels":
        return _labels(records.labels if isinstance(records, Records) else records, device)
    values = _checked(records.values if isinstance(records, Records) else records)
    if name == "pixel" and isinstance(records, Records) and not records.are_images:
        name = "features"
    xp = _backend(device)
    if callable(space):
        return Sample(space=name, size=len(values), xp=xp, inputs=_embedded(values, space, xp))

    images = _as_images(values) if name != "features" else None
    if images is None and name in ("region", "lpips"):
        raise ValueError(f"records must be images for the space {name}, got shape {values.shape}.")
    values = values if images is None else images
    divisor = 255 if values.dtype == np.uint8 else 1
    in_range = divisor == 255 or 0 <= values.min() <= values.max() <= 1

    def inputs(places: Integers) -> Array:
        return xp.array(values[places].astype(np.float64) / divisor)

    shared: dict[str, Any] = {
        "space": name,
        "size": len(values),
        "xp": xp,
        "are_images": images is not None,
    }
    if name == "lpips":
        if not in_range:
            raise ValueError("records must be uint8, or lie from 0 to 1, for the space lpips.")
        weights = find_weights(lpips_weights)
        from dpscope.reconstruction.perceptual import perceptual  # It loads torchvision.

        return Sample(**shared, inputs=inputs, embed=perceptual(weights, xp.array(0).device))
    if name not in ("pixel", "region", "features"):
        raise NotCoveredError(f"The space {name} is not covered.")
    shared["peak"] = 1.0 if in_range and images is not None else None
    if name == "features" and values.ndim == 2:
        shared["columns"] = tuple((each, 1) for each in _feature_names(records, values.shape[1]))
    if region is None:
        return Sample(**shared, inputs=inputs)
    marked = xp.array(_mask(region, values.shape[1:]))
    return Sample(
        **shared,
        inputs=lambda places: inputs(places) * marked,
        embed=lambda inputs: inputs[:, marked > 0],
    )


def as_records(records: "Records | Table | ArrayLike") -> Records | ArrayLike:
    """A table becomes its numbers and its label. Anything else stays as it is."""
    if isinstance(records, Records) or (table := table_in(records)) is None:
        return cast(Records | ArrayLike, records)
    from dpscope.records.table_records import records_of

    return records_of(table)


def _backend(device: object) -> Backend:
    return device if isinstance(device, Backend) else torch_backend(device)


def _whole_rows(table: "Table | None", seed: int, device: object) -> Sample:
    """One row for each person, with the columns on a common scale."""
    if table is None:
        raise ValueError("records must come from load_table for the space table.")
    names, places = described_columns(table), one_row_each(table, seed).places
    if len(places) < MIN_PEOPLE:
        raise ValueError(
            f"The space table needs at least {MIN_PEOPLE} people, and this table has {len(places)}."
        )
    fitting, rest = np.split(places, [min(max(len(places) // 5, 2), MAX_FITTING_ROWS)])
    scale, xp = CommonScale(table, names, fitting), _backend(device)
    return Sample(
        space="table",
        size=len(rest),
        xp=xp,
        inputs=lambda chosen: xp.array(scale(rest[chosen])),
        columns=tuple(scale.widths.items()),
    )


def _feature_names(records: object, count: int) -> list[str]:
    """Those in the table, if each feature is one of its columns."""
    if isinstance(records, Records) and (table := records.table) is not None:
        label = None if records.labels is None else table.label
        left_out = set(records.left_out)
        names = [
            name
            for name, column in table.columns.items()
            if name != label and column.title not in left_out
        ]
        if len(names) == count:
            return names
    return [f"feature {place + 1}" for place in range(count)]


def _checked(records: ArrayLike, name: str = "records", least: int = MIN_RECORDS) -> NDArray[Any]:
    try:
        values = np.asarray(records)
    except ValueError:
        raise ValueError(f"{name} must all have the same shape.") from None
    if values.dtype.kind not in "fiub":
        raise ValueError(f"{name} must be an array of real numbers, got dtype {values.dtype}.")
    if values.ndim == 0 or len(values) < least or values.size == 0:
        raise ValueError(
            f"{name} must hold at least {least} non-empty records along the first axis, "
            f"got shape {values.shape}."
        )
    for extreme in (float(values.min()), float(values.max())):
        if not abs(extreme) <= LARGEST_VALUE:
            raise ValueError(f"{name} must be finite and within ±{LARGEST_VALUE}, got {extreme}.")
    return values[:, None] if values.ndim == 1 else values


def _as_images(values: NDArray[Any]) -> NDArray[Any] | None:
    """Grey, or with three channels last. None if the shape is not that of images."""
    if values.ndim == 4 and values.shape[3] not in (1, 3):
        values = np.moveaxis(values, 1, 3)
    if values.ndim == 4 and values.shape[3] == 1:
        values = values[..., 0]
    return values if values.ndim == 3 or values.shape[3:] == (3,) else None


def _mask(region: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.float64]:
    mask = np.asarray(region)
    if mask.dtype != bool or mask.shape != shape[:2] or not mask.any():
        raise ValueError(
            f"region must be a boolean array of shape {shape[:2]} that marks a pixel or more, got "
            f"{mask.dtype} of shape {mask.shape}."
        )
    return np.broadcast_to(mask[..., None] if len(shape) == 3 else mask, shape).astype(np.float64)


def _embedded(values: NDArray[Any], embed: Embedding, xp: Backend) -> Callable[[Integers], Array]:
    def inputs(places: Integers) -> Array:
        features = _checked(embed(values[places]), "The features from space", 1)
        if len(features) != len(places):
            raise ValueError(
                f"space must give one row for each record, got {len(features)} for {len(places)}."
            )
        return xp.array(features.astype(np.float64))

    return inputs


def _labels(labels: ArrayLike | None, device: object) -> Sample:
    """One-hot, so that the squared error of a guess is its Brier score."""
    given = np.asarray([] if labels is None else labels)
    if given.ndim != 1 or len(given) < MIN_RECORDS:
        got = "none" if labels is None else f"shape {given.shape}"
        raise ValueError(
            f"records must have one label each, and at least {MIN_RECORDS}, for the space labels, "
            f"got {got}."
        )
    if given.dtype.kind == "f":
        _checked(given, "labels")
    classes, codes = np.unique(given, return_inverse=True)
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"labels must have at most {MAX_CLASSES:,} classes, got {len(classes):,}.")
    xp = _backend(device)
    return Sample(
        space="labels",
        size=len(codes),
        xp=xp,
        inputs=lambda places: xp.array(codes[places, None] == np.arange(len(classes))),
    )
