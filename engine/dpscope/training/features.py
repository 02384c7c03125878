"""From labelled records to a classifier's inputs, using no statistic of the training records."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

MOST_SIDE = 14
"""Images are pooled down to this, because DP-SGD's noise grows with the number of weights."""
CONSTANT = 0.2
"""The feature that stands in for a bias, beside a record of norm 1."""
CHUNK_VALUES = 2**22


class Examples(NamedTuple):
    features: Tensor
    labels: Tensor
    """Places in the list of classes, or −1 for a label that is not there."""


def features_of(values: NDArray[Any]) -> Tensor:
    """Each record is scaled by itself alone, to norm 1."""
    parts = np.array_split(values, min(values.size // CHUNK_VALUES + 1, len(values)))
    rows = torch.cat([_flat(torch.tensor(part.astype(np.float64))) for part in parts])
    return torch.nn.functional.pad(rows, (0, 1), value=CONSTANT)


def places_of(labels: NDArray[Any], classes: NDArray[Any]) -> Tensor:
    """`classes` is sorted."""
    places = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    return torch.tensor(np.where(classes[places] == labels, places, -1))


def _flat(values: Tensor) -> Tensor:
    if values.ndim == 2:
        # The logarithm keeps a column in large units from drowning the rest.
        rows = values.sign() * values.abs().log1p()
        rows = torch.nn.functional.pad(rows, (0, 1), value=1)  # Keeps a record's size in view.
    else:
        images = values[:, None] if values.ndim == 3 else values.permute(0, 3, 1, 2)
        height, width = (min(side, MOST_SIDE) for side in images.shape[2:])
        rows = torch.nn.functional.adaptive_avg_pool2d(images, (height, width)).flatten(1)
        rows = rows - rows.mean(1, keepdim=True)
    return torch.nn.functional.normalize(rows, eps=1e-200).float()
