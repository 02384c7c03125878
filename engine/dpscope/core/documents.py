"""The small JSON files that dpscope saves and opens: profiles, scenarios and talks."""

import json
import os
import reprlib
import secrets
import shutil
from pathlib import Path
from typing import Any

MAX_BYTES = 2**20


def read_document(content: bytes, kind: str, **options: Any) -> dict[str, Any]:
    """The object in a file whose "format" is `kind`. The options are those of `json.loads`."""
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        document = json.loads(content, **options)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != kind:
        raise ValueError(f'it lacks "format": "{kind}".')
    return document


def version_of(document: dict[str, Any], newest: int) -> int:
    """The version of a document's format, which must be from 1 to `newest`."""
    version: Any = document.get("version")
    if type(version) not in (int, float) or version < 1 or version % 1:
        raise ValueError(
            f"its version must be a whole number from 1 to {newest}, without quotes, got "
            f"{reprlib.repr(version)}."
        )
    if version > newest:
        raise ValueError(
            f"its version is {reprlib.repr(version)}, and this dpscope reads up to {newest}. A "
            "newer dpscope may be able to open it."
        )
    return int(version)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`. By itself JSON would keep the last of two values."""
    if len(named := dict(pairs)) < len(pairs):
        raise ValueError("it gives one key twice.")
    return named


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that it is never half written. It keeps its permissions."""
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        path.write_bytes(content)
        return
    path = path.resolve()
    partial = path.with_name(f".dpscope-{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
