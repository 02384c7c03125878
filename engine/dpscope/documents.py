"""Opening the small JSON files that dpscope saves: profiles and scenarios."""

import json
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
