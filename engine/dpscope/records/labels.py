"""Labels from folders, text and arrays, and the names that go with them."""

import re
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpscope.records.messages import RefusalError, counted, listed, quoted

LABEL_WORDS = frozenset({"label", "labels", "class", "target", "targets", "y"})
SPLIT_WORDS = ("train", "training", "val", "valid", "validation", "dev", "test", "testing", "t10k")
"""In the order in which splits are joined."""
MAX_LABEL_CHARACTERS = 255
"""NumPy pads every string to the longest, so one essay would take the memory of a million."""
LARGEST_LABEL = 2**53
"""Past this a float is whole whatever it was meant to be."""


def words(name: str) -> list[str]:
    """The words of a name.

    >>> words("trainX"), words("X_train"), words("t10k-images")
    (['train', 'x'], ['x', 'train'], ['t10k', 'images'])
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def from_folders(paths: Sequence[list[str]], notes: list[str]) -> NDArray[Any] | None:
    """Each image's outermost folder that is neither common to all nor the name of a split."""
    folders = [[part for part in path[:-1] if part.lower() not in SPLIT_WORDS] for path in paths]
    shared = [len(set(level)) == 1 for level in zip(*folders, strict=False)]
    depth = [*shared, False].index(False)
    names = [folder[depth] for folder in folders if len(folder) > depth]
    if not names:
        return None
    if loose := len(paths) - len(names):
        notes.append(
            f"Warning: took no labels, with {counted(loose, 'image')} outside the class folders."
        )
        return None
    notes.append(f"Took the labels from the folders {listed(sorted(set(names)))}.")
    names = [name[:MAX_LABEL_CHARACTERS] for name in names]
    are_numbers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", name) for name in set(names))
    return np.array([int(name) for name in names] if are_numbers else names)


def from_array(name: str, array: NDArray[Any], notes: list[str]) -> NDArray[Any] | None:
    """One label for each row, or None with a warning if the rows are not classes."""
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim == 1 and array.dtype.kind == "S":
        return np.char.decode(array, "utf-8", "replace")
    if array.ndim == 1 and array.dtype.kind == "U":
        if (np.ascontiguousarray(array).view(np.uint32) > sys.maxunicode).any():
            raise RefusalError(name, "it is corrupt: a label is not text.")
        return array
    if array.dtype.kind in "fiub":
        if not np.isfinite(array).all():
            raise RefusalError(name, "a label is NaN or infinite.")
        if array.ndim == 1 and are_whole(array):
            return array.astype(np.int64)
        if array.ndim == 2 and np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():
            notes.append("Turned one-hot labels into class numbers.")
            return np.asarray(array.argmax(axis=1), dtype=np.int64)
    notes.append(f"Warning: left out {quoted(name)}, which is not one class for each record.")
    return None


def are_whole(values: NDArray[Any]) -> bool:
    with np.errstate(over="ignore"):  # A long double may become infinite, which is too large too.
        floats = values.astype(np.float64)
    return bool(((floats == np.round(floats)) & (np.abs(floats) < LARGEST_LABEL)).all())
