"""Settings as a scenario file holds them. docs/formats.md describes the format."""

import reprlib
from typing import Any

from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.scenario.versions import FILE_LAG, listed_in_full


def write_settings(choices: Choices) -> dict[str, Any]:
    """Every setting. Numbers stay numbers, and the rest are a link's text."""
    values = {key: choices[key] for key in choices.settings}
    return {
        k: value if isinstance(value, int | float) else str(value) for k, value in values.items()
    }


def read_settings(values: object, file_version: int, opening: Choices) -> Choices:
    """Raise `ValueError` unless all are good. One that came after the file takes its default."""
    if not isinstance(values, dict):
        raise ValueError("it has no settings.")
    version, settings = file_version + FILE_LAG, opening.settings
    if missing := [key for key in listed_in_full(opening, version) if key not in values]:
        raise ValueError(f"it lacks {', '.join(missing)}.")
    if unknown := [key for key in values if key not in settings or settings[key].since > version]:
        raise ValueError(f"{reprlib.repr(unknown[0])} is not a setting of dpscope.")
    return opening.defaults.replaced(values)
