"""Choosing which of the given files to read, and how."""

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from dpscope.core.parameters import MIN_RECORDS
from dpscope.core.progress import Progress, unwatched
from dpscope.records import limits
from dpscope.records.arrays import read_arrays
from dpscope.records.files import PICKLE, File, in_folder, in_memory, in_zip, on_disk
from dpscope.records.messages import RefusalError, counted, listed, reading
from dpscope.records.result import Records, checked
from dpscope.records.tables import read_table

ARRAY_KINDS = ("npy", "npz", "idx")
FORMATS = "PNG or JPEG images, .npy, .npz, IDX, CSV or TSV, or one zip of these"


def load_records(path: str | os.PathLike[str], *, label_column: str | None = None) -> Records:
    """Read a file or a folder. Input that cannot be read raises `ValueError`.

    `label_column` is the name of a table's column, or its number counting from 1.
    """
    given = os.fspath(path)
    with reading(given):
        if not given or not (location := Path(given).expanduser()).exists():
            raise RefusalError(given, "there is no such file or folder.")
        if location.is_dir():
            name, files = location.resolve().name, in_folder(location)
        else:
            name, files = location.name, _with_idx_labels(location)
    return _read(name, files, label_column, unwatched)


def read_records(
    files: Sequence[tuple[str, bytes]],
    *,
    label_column: str | None = None,
    progress: Progress = unwatched,
) -> Records:
    """Read uploads, given as names and contents, without touching the disk.

    `progress` is called now and then with a share in [0, 1], and may raise to cancel.
    """
    name = files[0][0] if len(files) == 1 else "the upload"
    uploads = [in_memory(*file) for file in files]
    return _read(name, uploads, label_column, progress)


def _with_idx_labels(path: Path) -> list[File]:
    file = on_disk(path, path.name)
    stem = re.sub(r"\.gz$", "", path.name).replace("images", "labels").replace("idx3", "idx1")
    if file.kind == "idx" and "images" in path.name:
        for name in (stem, stem + ".gz"):
            if path.with_name(name).is_file():
                return [file, on_disk(path.with_name(name), name)]
    return [file]


def _read(name: str, files: list[File], label_column: str | None, progress: Progress) -> Records:
    progress(0.0)
    notes: list[str] = []
    left_out: list[str] = []
    with contextlib.ExitStack() as stack:
        chosen = _chosen(name, files, notes, zips=True)
        if chosen[0].kind == "zip":
            chosen = _chosen(name, in_zip(chosen[0], stack), notes, zips=False)
        if chosen[0].kind in ("table", "text"):
            values, labels = read_table(chosen[0], label_column, notes, left_out, progress)
        else:
            if label_column is not None:
                notes.append("Ignored the label column, which only a table has.")
            if chosen[0].kind == "image":
                from dpscope.records.images import read_images  # Pillow is slow to import.

                values, labels = read_images(name, chosen, notes, progress)
            else:
                values, labels = read_arrays(name, chosen, notes, left_out, progress)
    records = checked(name, values, labels, notes, left_out)
    progress(1.0)
    return records


def _chosen(name: str, files: list[File], notes: list[str], *, zips: bool) -> list[File]:
    """The files of the one format to read. The others are noted as skipped."""
    files = sorted(files, key=lambda file: file.parts)
    images = [file for file in files if file.kind == "image"]
    # A few pictures beside an array or a table are previews, not the data.
    kinds: list[tuple[str, ...]] = [("image",)] if len(images) >= MIN_RECORDS else []
    kinds += [ARRAY_KINDS, ("table",), ("zip",) if zips else (), ("image",)]
    if sum(file.kind != "hidden" for file in files) == 1:
        kinds.append(("text",))
    wanted = next((group for group in kinds if any(file.kind in group for file in files)), ())
    chosen = [file for file in files if file.kind in wanted]
    if not chosen:
        raise _nothing_to_read(name, files)
    if len(chosen) > 1 and wanted in (("table",), ("zip",)):
        options = listed([file.name for file in chosen])
        raise RefusalError(name, f"it has {len(chosen):,} {wanted[0]}s: {options}. Choose one.")
    limits.check_size(name, "it has", sum(file.size for file in chosen), limits.MAX_INPUT_BYTES)
    if hidden := sum(file.kind == "hidden" for file in files):
        notes.append(f"Skipped {counted(hidden, 'hidden file')}.")
    if others := [file.name for file in files if file.kind not in (*wanted, "hidden")]:
        notes.append(f"Skipped {counted(len(others), 'other file')}: {listed(others)}.")
    return chosen


def _nothing_to_read(name: str, files: list[File]) -> RefusalError:
    for file in files:
        if file.kind == "pickle":
            return RefusalError(file.name, PICKLE)
    found = f"only {listed([file.name for file in files])}" if files else "no files"
    return RefusalError(name, f"found {found}. Give {FORMATS}.")
