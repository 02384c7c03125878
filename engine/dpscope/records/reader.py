"""Choosing which of the given files to read, and how. Pandas and Pillow load on first use."""

import contextlib
import dataclasses
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from dpscope.core.parameters import MIN_RECORDS
from dpscope.core.progress import Progress, unwatched
from dpscope.records import folders, limits
from dpscope.records.arrays import read_arrays
from dpscope.records.files import File, in_folder, in_memory, in_zip, on_disk
from dpscope.records.formats import nothing_to_read
from dpscope.records.messages import RefusalError, counted, listed, reading
from dpscope.records.result import Records, checked

if TYPE_CHECKING:
    import pandas as pd

    from dpscope.records.table import Table

ARRAY_KINDS = ("npy", "npz", "idx")
IMAGE_KINDS = ("image", "other image")
TYPED_TABLE_KINDS = ("workbook", "parquet", "jsonl")
TABLE_KINDS = ("table", "text", *TYPED_TABLE_KINDS)


def load_records(
    path: str | os.PathLike[str],
    *,
    label_column: str | None = None,
    sheet: str | None = None,
    folder: str | None = None,
) -> Records:
    """Read a file or a folder. Input that cannot be read raises `ValueError`.

    `label_column` and `sheet` are names, or numbers counting from 1. With `folder`, only the files
    in folders of that name are read.
    """
    return _records(*_on_disk(path), label_column, sheet, folder, unwatched)


def read_records(
    files: Sequence[tuple[str, bytes]],
    *,
    label_column: str | None = None,
    sheet: str | None = None,
    folder: str | None = None,
    progress: Progress = unwatched,
) -> Records:
    """Read uploads, given as names and contents, without touching the disk.

    `progress` is called now and then with a share in [0, 1], and may raise to cancel.
    """
    return _records(*_uploaded(files), label_column, sheet, folder, progress)


def read_first_images(
    files: Sequence[tuple[str, bytes]], count: int, *, above: int
) -> Records | None:
    """A random `count` of an upload's image files, if it has more than `above`. Otherwise None."""
    if len(files) <= above and not any(in_memory(*file).kind == "zip" for file in files):
        return None
    name, given = _uploaded(files)
    with contextlib.ExitStack() as stack:
        chosen = _unzipped(name, given, None, notes := list[str](), stack)
        if chosen[0].kind not in IMAGE_KINDS or len(chosen) <= above:
            return None
        from dpscope.records.images import read_images

        limits.check_count(name, len(chosen))
        folders.twins(chosen, notes)
        values, labels = read_images(name, Random(0).sample(chosen, count), notes, unwatched)
    return checked(name, values, labels, notes, [])


def load_table(
    path: "str | os.PathLike[str] | pd.DataFrame",
    *,
    sheet: str | None = None,
    roles: Mapping[str, str] | None = None,
    label_column: str | None = None,
) -> "Table":
    """Read a table as it is, from a file or a DataFrame, and propose a role for each column.

    `roles` overrules proposals. Columns and sheets are given by name, or by number counting from
    1. Input that cannot be read raises `ValueError`.
    """
    if isinstance(path, str | os.PathLike):
        return _table(*_on_disk(path), label_column, sheet, unwatched).with_roles(roles or {})
    from dpscope.records.table_files import table_of_frame

    return table_of_frame(path, _text(label_column)).with_roles(roles or {})


def read_table(
    files: Sequence[tuple[str, bytes]],
    *,
    sheet: str | None = None,
    roles: Mapping[str, str] | None = None,
    label_column: str | None = None,
    progress: Progress = unwatched,
) -> "Table":
    """As `load_table`, for uploads given as in `read_records`."""
    return _table(*_uploaded(files), label_column, sheet, progress).with_roles(roles or {})


def _text(choice: object) -> str | None:
    return None if choice is None else str(choice)


def _on_disk(path: str | os.PathLike[str]) -> tuple[str, list[File]]:
    given = os.fspath(path)
    with reading(given):
        if not given or not (location := Path(given).expanduser()).exists():
            raise RefusalError(given, "there is no such file or folder.")
        if location.is_dir():
            return location.resolve().name, in_folder(location)
        return location.name, _with_idx_labels(location)


def _uploaded(files: Sequence[tuple[str, bytes]]) -> tuple[str, list[File]]:
    return files[0][0] if len(files) == 1 else "the upload", [in_memory(*file) for file in files]


def _with_idx_labels(path: Path) -> list[File]:
    file = on_disk(path, path.name)
    stem = re.sub(r"\.gz$", "", path.name).replace("images", "labels").replace("idx3", "idx1")
    if file.kind == "idx" and "images" in path.name:
        for name in (stem, stem + ".gz"):
            if path.with_name(name).is_file():
                return [file, on_disk(path.with_name(name), name)]
    return [file]


def _table(
    name: str, files: list[File], label_column: str | None, sheet: str | None, progress: Progress
) -> "Table":
    from dpscope.records.table_files import table_of_file

    notes: list[str] = []
    with contextlib.ExitStack() as stack:
        tables = [file for file in files if file.kind in TABLE_KINDS]
        file = _unzipped(name, tables or files, None, notes, stack)[0]
        if file.kind not in TABLE_KINDS:
            raise RefusalError(name, "it holds images or arrays, not a table.")
        table = table_of_file(file, _text(sheet), _text(label_column), notes, progress)
    progress(1.0)
    return table


def _records(
    name: str,
    files: list[File],
    label_column: str | None,
    sheet: str | None,
    folder: str | None,
    progress: Progress,
) -> Records:
    progress(0.0)
    notes: list[str] = []
    left_out: list[str] = []
    with contextlib.ExitStack() as stack:
        chosen = _unzipped(name, files, folder, notes, stack)
        if chosen[0].kind in TABLE_KINDS:
            from dpscope.records.table_files import table_of_file
            from dpscope.records.table_records import records_of

            table = table_of_file(chosen[0], _text(sheet), _text(label_column), notes, progress)
            records = records_of(table, use_guesses=False, name=name)
        else:
            if label_column is not None:
                notes.append("Ignored the label column, which only a table has.")
            twins: tuple[str, ...] = ()
            if chosen[0].kind in IMAGE_KINDS:
                from dpscope.records.images import read_images

                values, labels = read_images(name, chosen, notes, progress)
                twins = folders.twins(chosen, notes)
            else:
                values, labels = read_arrays(name, chosen, notes, left_out, progress)
            records = checked(name, values, labels, notes, left_out)
            records = dataclasses.replace(records, folders=twins)
    progress(1.0)
    return records


def _unzipped(
    name: str, files: list[File], folder: str | None, notes: list[str], stack: contextlib.ExitStack
) -> list[File]:
    if folder is not None and any(folder in file.parts[:-1] for file in files):
        files, folder = folders.within(name, files, folder), None
    chosen = _chosen(name, files, notes, zips=True)
    if chosen[0].kind != "zip":
        return chosen if folder is None else folders.within(name, chosen, folder)
    members = in_zip(chosen[0], stack)
    members = members if folder is None else folders.within(name, members, folder)
    return _chosen(name, members, notes, zips=False)


def _chosen(name: str, files: list[File], notes: list[str], *, zips: bool) -> list[File]:
    """The files of the one format to read. The others are noted as skipped."""
    files = sorted(files, key=lambda file: file.parts)
    # A few pictures beside an array or a table are previews, not the data. Nor is a GIF or an
    # icon among PNG or JPEG files.
    images = IMAGE_KINDS if _are_many(files, "other image") else ("image",)
    kinds: list[tuple[str, ...]] = [images] if _are_many(files, "image") else []
    kinds += [ARRAY_KINDS, ("table",), ("zip",) if zips else ()]
    kinds += [IMAGE_KINDS] if _are_many(files, *IMAGE_KINDS) else []
    kinds += [TYPED_TABLE_KINDS, IMAGE_KINDS]
    if sum(file.kind == "text" for file in files) == 1:
        is_alone = sum(file.kind != "hidden" for file in files) == 1
        # A .txt among other files is a README, and a .data beside its .names is the table.
        if is_alone or any(file.name.lower().endswith(".data") for file in files):
            kinds.append(("text",))
    wanted = next((group for group in kinds if any(file.kind in group for file in files)), ())
    chosen = [file for file in files if file.kind in wanted]
    if not chosen:
        raise nothing_to_read(name, files)
    if len(chosen) > 1 and wanted in (("table",), ("zip",), TYPED_TABLE_KINDS):
        options, what = (
            listed([file.name for file in chosen]),
            "zips" if "zip" in wanted else "tables",
        )
        raise RefusalError(name, f"it has {len(chosen):,} {what}: {options}. Choose one.")
    limits.check_size(name, "it has", sum(file.size for file in chosen), limits.MAX_INPUT_BYTES)
    if hidden := sum(file.kind == "hidden" for file in files):
        notes.append(f"Skipped {counted(hidden, 'hidden file')}.")
    if others := [file.name for file in files if file.kind not in (*wanted, "hidden")]:
        notes.append(f"Skipped {counted(len(others), 'other file')}: {listed(others)}.")
    return chosen


def _are_many(files: list[File], *kinds: str) -> bool:
    return sum(file.kind in kinds for file in files) >= MIN_RECORDS
