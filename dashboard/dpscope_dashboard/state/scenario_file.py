"""A scenario as a JSON file. docs/formats.md describes the format."""

import json
import reprlib
from pathlib import Path
from typing import Any

from dpscope import SourceProfile
from dpscope.core.documents import MAX_BYTES, read_document, version_of
from dpscope.reconstruction.catalogue import SOURCES
from dpscope.reconstruction.profile import parse_profile, profile_text
from dpscope.records.messages import shortened
from dpscope_dashboard.serving.desk import SCENARIO_FORMAT, Desk, Upload
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.settings import SETTINGS
from dpscope_dashboard.state.stored_keys import FILE_KEYS
from dpscope_dashboard.work.data import data_of

VERSION = max(FILE_KEYS)


def scenario_text(scenario: Scenario, profile: SourceProfile | None) -> str:
    """The `profile` of a viewer's own data goes in too. No record does."""
    values = {name: getattr(scenario, name) for name in SETTINGS}
    settings = {k: v if isinstance(v, int | float) else str(v) for k, v in values.items()}
    document: dict[str, Any] = {"format": SCENARIO_FORMAT, "version": VERSION, "settings": settings}
    if profile and scenario.profile not in SOURCES:
        document["data"] = {
            "title": data_of(scenario).title,
            "warnings": profile.warnings,
            "profile": json.loads(profile_text(profile)),
        }
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def open_scenario(name: str, content: bytes, desk: Desk) -> Scenario:
    """Raise `ValueError`, and change nothing, unless the whole file is good."""
    try:
        scenario, upload = _parsed(content)
    except ValueError as error:
        raise ValueError(f"Cannot open the scenario {shortened(repr(name))}: {error}") from None
    if upload and not (desk.upload and desk.upload.name == upload.name):
        desk.forget()
        desk.upload = upload
    return scenario.changed(desk=desk)


def load_scenario(path: Path, desk: Desk) -> Scenario:
    try:
        with path.open("rb") as file:
            return open_scenario(str(path), file.read(MAX_BYTES + 1), desk)
    except OSError as error:
        raise ValueError(f"Cannot open the scenario {str(path)!r}: {error.strerror}.") from None


def _parsed(content: bytes) -> tuple[Scenario, Upload | None]:
    document = read_document(content, SCENARIO_FORMAT, object_pairs_hook=_without_repeats)
    version, settings = version_of(document, VERSION), document.get("settings")
    if not isinstance(settings, dict):
        raise ValueError("it has no settings.")
    if missing := [name for name in FILE_KEYS[version] if name not in settings]:
        raise ValueError(f"it lacks {', '.join(missing)}.")
    if unknown := [name for name in settings if name not in FILE_KEYS[version]]:
        raise ValueError(f"{reprlib.repr(unknown[0])} is not a setting of dpscope.")
    scenario = Scenario(**settings)
    match document.get("data"):
        case None:
            return scenario, None
        case {"title": str(title), "warnings": list(notes), "profile": dict(profile)}:
            parsed = parse_profile(json.dumps(profile).encode())
            return scenario, Upload.of(
                title, parsed, name=scenario.profile, notes=list(map(str, notes))
            )
    raise ValueError("its data must have a title, warnings and a profile.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(named := dict(pairs)) < len(pairs):
        raise ValueError("it gives one key twice.")
    return named
