"""Finding the records and their labels among the arrays of .npy, .npz and IDX files."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpscope.core.progress import Progress
from dpscope.records import labels, limits
from dpscope.records.array_files import StoredArray, stored_array
from dpscope.records.files import KINDS, File, in_zip
from dpscope.records.labels import LABEL_WORDS, SPLIT_WORDS, words
from dpscope.records.layout import arranged
from dpscope.records.messages import RefusalError, listed, shortened

VALUE_WORDS = frozenset({"images", "image", "imgs", "img", "x", "data", "features", "inputs"})


@dataclass(frozen=True, eq=False)
class Entry:
    """An array, with what its name says of it."""

    array: StoredArray
    role: str
    """Either "values" or "labels", or empty if the name does not say."""
    group: tuple[str, ...]
    """The rest of the name, which records share with their labels."""

    @property
    def name(self) -> str:
        return self.array.file.name


def read_arrays(
    name: str, files: Sequence[File], notes: list[str], left_out: list[str], progress: Progress
) -> tuple[NDArray[Any], NDArray[Any] | None]:
    with contextlib.ExitStack() as stack:
        entries = [entry for file in files for entry in _entries(file, stack)]
        distinct = _without_idx_copies(entries)
        parts = _value_entries(name, distinct)
        label_parts = [found for part in parts if (found := _label_entry(part, parts, distinct))]
        if 0 < len(label_parts) < len(parts):
            notes.append("Warning: took no labels, because only some of the splits have them.")
            label_parts = []
        used = parts + label_parts
        limits.check_count(name, sum(part.array.shape[0] for part in parts))
        limits.check_decoded(name, sum(entry.array.nbytes for entry in used))
        loaded: list[NDArray[Any]] = []
        for entry in used:
            progress(len(loaded) / len(used))
            loaded.append(entry.array.load())
    if len(entries) > 1:
        notes.append(f"Took the records from {listed([part.name for part in parts])}.")
    if label_parts:
        notes.append(f"Took the labels from {listed([part.name for part in label_parts])}.")
    if unused := [entry.name for entry in entries if entry not in used]:
        notes.append(f"Skipped {listed(unused)}.")
    values = arranged(_name(name, parts), _joined(name, loaded[: len(parts)]), notes, left_out)
    if not label_parts:
        return values, None
    joined_labels = _joined(name, loaded[len(parts) :])
    return values, labels.from_array(_name(name, label_parts), joined_labels, notes)


def _entries(file: File, stack: contextlib.ExitStack) -> list[Entry]:
    if file.kind != "npz":
        return [_entry(file, [])]
    members = [member for member in in_zip(file, stack) if member.kind == "npy"]
    return [_entry(member, _stem_words(file)) for member in members]


def _entry(file: File, context: list[str]) -> Entry:
    array, own = stored_array(file), _stem_words(file)
    if file.kind == "idx":
        role = "labels" if len(array.shape) == 1 else "values"
    elif LABEL_WORDS.intersection(own) and not {"name", "names"}.intersection(own):
        role = "labels"
    else:
        role = "values" if VALUE_WORDS.intersection(own) else ""
    rest = [word for word in own if word not in LABEL_WORDS | VALUE_WORDS]
    folders = [part.lower() for part in file.parts[:-1] if part.lower() in SPLIT_WORDS]
    return Entry(array, role, tuple(sorted({*folders, *context, *rest})))


def _stem_words(file: File) -> list[str]:
    stem = re.sub(KINDS[file.kind] + "$", "", file.parts[-1], flags=re.IGNORECASE)
    return [word for word in words(stem) if not re.fullmatch(r"idx\d", word)]


def _without_idx_copies(entries: list[Entry]) -> list[Entry]:
    """Downloaders leave each IDX file beside its gzipped original."""
    kept: dict[object, Entry] = {}
    for entry in entries:
        is_idx = entry.array.file.kind == "idx"
        kept.setdefault((entry.group, entry.array.shape) if is_idx else entry, entry)
    return list(kept.values())


def _value_entries(name: str, entries: list[Entry]) -> list[Entry]:
    """One array of records, or the splits of one."""
    arrays = [entry for entry in entries if entry.array.shape]
    unnamed = [entry for entry in arrays if not entry.role]
    found = (
        [entry for entry in arrays if entry.role == "values"]
        or [entry for entry in unnamed if entry.array.shape[1:] not in ((), (1,))]
        or unnamed
        or [entry for entry in arrays if len(entry.array.shape) > 2]
    )
    if not found:
        raise RefusalError(name, f"it holds {'labels but ' if arrays else ''}no array of records.")
    stems = {frozenset(entry.group).difference(SPLIT_WORDS) for entry in found}
    if len(stems) > 1 or len({entry.group for entry in found}) < len(found):
        raise RefusalError(
            name,
            f"the records could be any of {listed([entry.name for entry in found])}. "
            "Keep one, or name the arrays 'images' and 'labels'.",
        )
    return sorted(found, key=lambda entry: [word not in entry.group for word in SPLIT_WORDS])


def _label_entry(part: Entry, parts: list[Entry], entries: list[Entry]) -> Entry | None:
    others = [entry for entry in entries if entry not in parts and entry.array.shape]
    found = [entry for entry in others if entry.role == "labels" and entry.group == part.group]
    if not found and len(parts) == 1:  # `numpy.savez` calls unnamed arrays arr_0 and arr_1.
        found = [
            entry
            for entry in others
            if (entry.role == "labels" or "arr" in entry.group)
            and entry.array.shape[0] == part.array.shape[0]
        ]
    if len(found) != 1:
        return None
    count, wanted = found[0].array.shape[0], part.array.shape[0]
    if count != wanted:
        raise RefusalError(found[0].name, f"it has {count:,} labels for {wanted:,} records.")
    return found[0]


def _joined(name: str, arrays: list[NDArray[Any]]) -> NDArray[Any]:
    if len({(array.shape[1:], array.dtype.kind) for array in arrays}) > 1:
        layouts = ", ".join(f"{array.dtype.name} {array.shape}" for array in arrays)
        raise RefusalError(name, f"its splits differ in shape or type: {shortened(layouts)}.")
    with np.errstate(invalid="ignore"):  # Widening a NaN may signal. It is refused afterwards.
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _name(name: str, entries: list[Entry]) -> str:
    return entries[0].name if len(entries) == 1 else name
