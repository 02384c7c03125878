"""Files on a disk, in memory or in a zip, behind one interface."""

import contextlib
import functools
import gzip
import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from dpscope.core.lazy import cached_property
from dpscope.records import limits
from dpscope.records.messages import RefusalError, reading

CHUNK_BYTES = 2**22
"""Streams are read this much at a time, so that none can run far past a limit."""
KINDS = {
    "image": r"\.(png|jpe?g|jpe|jfif)",
    "other image": r"\.(tiff?|bmp|dib|gif|webp|avif|apng|jp[2fx]|j2[ck]|p[bgpnf]m|tga|pcx|psd|qoi"
    r"|sgi|rgba?|bw|ras|dds|ico|icns|fits?|im|msp|xbm|xpm|blp|cur|dcx|pcd|pxr|gbr|fl[ic]|ft[cu])",
    "npy": r"\.npy(\.gz)?",
    "npz": r"\.npz",
    "idx": r"(\.idx\d?|ubyte|[-._]idx\d-[a-z]+)( ?\(\d+\))?(\.gz)?",
    "table": r"\.(csv|tsv|tab)(\.gz)?",
    "text": r"\.(txt|data)(\.gz)?",
    "workbook": r"\.(xls[xmb]?|ods)",
    "parquet": r"\.(parquet|parq|pq)",
    "jsonl": r"\.(jsonl|ndjson)(\.gz)?",
    "zip": r"\.zip",
    "pickle": r"\.(p|pkl|pickle|pt|pth|joblib)(\.gz)?",
}
"""How each kind of file's name ends."""
PICKLE = "it holds a pickle, which could run code when opened. Save plain arrays with numpy.savez."
BOUNDED_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""`zipfile` puts no bound on what one read of bzip2 or LZMA expands to."""


@dataclass(frozen=True)
class File:
    name: str
    """The path within the folder, archive or upload."""
    size: int
    open_stored: Callable[[], IO[bytes]]

    @cached_property
    def parts(self) -> list[str]:
        """The folders and the base name, spelled alike whichever system wrote them."""
        parts = re.split(r"[/\\]", unicodedata.normalize("NFC", self.name))
        return [part for part in parts if part not in ("", ".", "..")] or [""]

    @cached_property
    def kind(self) -> str:
        if any(part.startswith((".", "~$")) or part == "__MACOSX" for part in self.parts):
            return "hidden"
        base = self.parts[-1].lower()
        return next((kind for kind, end in KINDS.items() if re.search(end + "$", base)), "other")

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The content, gunzipped if need be. Browsers unzip files and leave their names alone."""
        with reading(self.name), self.open_stored() as stream:
            is_gzip = stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            yield cast("IO[bytes]", gzip.GzipFile(fileobj=stream)) if is_gzip else stream

    def read(self) -> bytes:
        content = io.BytesIO()
        with self.open() as stream:
            while chunk := stream.read(CHUNK_BYTES):
                limits.check_decoded(self.name, content.tell() + len(chunk))
                content.write(chunk)
        return content.getvalue()


def in_memory(name: str, content: bytes) -> File:
    return File(name, len(content), lambda: io.BytesIO(content))


def on_disk(path: Path, name: str) -> File:
    """A pipe, a device or a broken link is refused, but only once it is opened."""

    def open_stored() -> IO[bytes]:
        if not path.is_file():
            raise RefusalError(name, "it is not a regular file.")
        return path.open("rb")

    with reading(name):
        return File(name, path.stat().st_size if path.is_file() else 0, open_stored)


def in_folder(folder: Path) -> list[File]:
    """Every file below a folder. Links to folders are followed, each folder once."""

    def refuse(error: OSError) -> None:
        raise RefusalError(str(error.filename), f"{error.strerror}.")

    files: list[File] = []
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        _check_file_count(str(folder), len(files) + len(names))
        inside = Path(parent).relative_to(folder)
        files += [on_disk(Path(parent, name), (inside / name).as_posix()) for name in names]
    return files


def in_zip(file: File, stack: contextlib.ExitStack) -> list[File]:
    """The members of a zip, which can be read until `stack` closes."""
    with reading(file.name):
        stream = stack.enter_context(file.open_stored())
        if stream.read(1) == b"\x80":
            raise RefusalError(file.name, PICKLE)
        if isinstance(stream, zipfile.ZipExtFile):  # Each seek back would decompress it again.
            stream = io.BytesIO(file.read())
        try:
            archive = stack.enter_context(zipfile.ZipFile(stream))
        except NotImplementedError as error:
            raise RefusalError(file.name, f"it is corrupt or needs {error}.") from None
    members = [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]
    _check_file_count(file.name, len(members))
    limits.check_decoded(file.name, sum(info.file_size for info in members))
    return [
        File(
            f"{file.name}/{info.filename}",
            info.file_size,
            functools.partial(_open_member, file.name, archive, info),
        )
        for info in members
    ]


def _open_member(name: str, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.compress_type in BOUNDED_COMPRESSIONS:
        with contextlib.suppress(RuntimeError):
            return archive.open(info)
    raise RefusalError(name, "it has a password or an unusual compression. Unzip it first.")


def _check_file_count(name: str, count: int) -> None:
    if count > limits.MAX_FILES:
        raise RefusalError(name, f"it has more than the limit of {limits.MAX_FILES:,} files.")
