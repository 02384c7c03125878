"""Opening the small JSON files that dpscope saves: profiles, scenarios and talks."""

import json
import reprlib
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
