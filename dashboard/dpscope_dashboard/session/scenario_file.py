"""A viewer's settings and work as one JSON file. docs/formats.md describes the format."""

import json
import re
import reprlib
from collections.abc import Iterable
from typing import NamedTuple

from dpscope import SourceProfile
from dpscope.core.documents import MAX_BYTES, read_document, version_of, without_repeats
from dpscope.reconstruction.profile import FORMAT as PROFILE_FORMAT
from dpscope.reconstruction.profile import parse_profile, profile_text
from dpscope.records.messages import shortened
from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.scenario.rules import OWN_NAME
from dpscope_dashboard.scenario.stored_settings import read_settings, write_settings
from dpscope_dashboard.scenario.versions import FILE_LAG, newest_version
from dpscope_dashboard.session.own_exports import refuse_exports
from dpscope_dashboard.session.page_work import KeptWork, PageWork
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.session.upload import Files, Upload, is_json, with_notes

FORMAT = "dpscope-scenario"


class ScenarioFile(NamedTuple):
    choices: Choices
    uploads: list[Upload]
    """Each with its profiles, and without its records."""
    work: list[PageWork]

    def open_in(self, session: Session) -> Choices:
        """Add the file's profiles and work to a session, which loses nothing of its own."""
        session.add(*self.uploads)
        for work in self.work:
            session.work(type(work)).take_in(work)
        return self.choices


def scenario_text(choices: Choices, session: Session) -> str:
    """Every setting, every profile of the viewer's own data, and their work. No record."""
    document = {
        "format": FORMAT,
        "version": newest_version(choices) - FILE_LAG,
        "settings": write_settings(choices),
        "uploads": [
            {
                "name": upload.name,
                "title": upload.title,
                "profiles": [json.loads(profile_text(each)) for each in upload.profiles.values()],
            }
            for upload in session.uploads.values()
            if upload.profiles
        ],
        "work": {work.key: work.saved() for work in session.all_work if work.description},
    }
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def is_scenario(files: Files) -> bool:
    """Whether an upload is a JSON file, perhaps damaged, that does not call itself a profile."""
    if not is_json(files):
        return False
    head = files[0][1][:MAX_BYTES].replace(b"\0", b"")  # UTF-16 too.
    return FORMAT.encode() in head or PROFILE_FORMAT.encode() not in head


def read_scenario(
    name: str, content: bytes, opening: Choices, kinds: Iterable[type[PageWork]]
) -> ScenarioFile:
    """Raise `ValueError` unless the whole file is good. `kinds` are those of work that exist."""
    refuse_exports([(name, content)])
    try:
        document = read_document(content, FORMAT, object_pairs_hook=without_repeats)
        version = version_of(document, newest_version(opening) - FILE_LAG)
        choices = read_settings(document.get("settings"), version, opening)
        uploads = _uploads(document.get("uploads", [])) + _older_data(document.get("data"), choices)
        return ScenarioFile(choices, uploads, _work(document.get("work", {}), kinds))
    except ValueError as error:
        raise ValueError(f"Cannot open the scenario {shortened(repr(name))}: {error}") from None


def _uploads(saved: object) -> list[Upload]:
    uploads = []
    for entry in saved if isinstance(saved, list) else [None]:
        match entry:
            case {"name": str(name), "title": str(title), "profiles": [_, *_] as profiles} if (
                re.fullmatch(OWN_NAME, name)
            ):
                uploads.append(Upload.of(title, *map(_profile, profiles), name=name))
            case _:
                raise ValueError("each of its uploads must have a name, a title and profiles.")
    return uploads


def _older_data(saved: object, choices: Choices) -> list[Upload]:
    """Versions 1 and 2 held one profile, of the data in their settings."""
    match saved:
        case None:
            return []
        case {"title": str(title), "warnings": list(notes), "profile": dict(profile)}:
            noted, name = (
                with_notes(_profile(profile), list(map(str, notes))),
                choices.scenario.data,
            )
            return [Upload.of(title, noted, name=name)] if re.fullmatch(OWN_NAME, name) else []
    raise ValueError("its data must have a title, warnings and a profile.")


def _profile(saved: object) -> SourceProfile:
    return parse_profile(json.dumps(saved).encode())


def _work(saved: object, kinds: Iterable[type[PageWork]]) -> list[PageWork]:
    by_key = {kind.key: kind for kind in kinds if not issubclass(kind, KeptWork)}
    if not isinstance(saved, dict):
        raise ValueError("its work must be an object.")
    if unknown := [key for key in saved if key not in by_key]:
        raise ValueError(f"{reprlib.repr(unknown[0])} is not work that this dpscope knows.")
    return [by_key[key].opened(each) for key, each in saved.items()]
