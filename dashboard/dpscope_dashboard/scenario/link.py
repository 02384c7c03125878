"""Settings as a URL's query string. docs/formats.md describes the format."""

import contextlib
import dataclasses
import functools
import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlencode

from dpscope.core.parameters import NOISE_MULTIPLIER, SAMPLING_RATE, STEPS, Rule
from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.scenario.mechanism_spec import MechanismSpec, Part
from dpscope_dashboard.scenario.scenario import FIRST_BASELINE
from dpscope_dashboard.scenario.versions import (
    SHORT_LINKS,
    listed_in_full,
    newest_version,
    version_for,
)

END = {"end": "1"}
"""A short link starts with its version and stops with this, so a cut anywhere is noticed."""
MAX_LENGTH = 9000
IGNORED_PREFIXES = ("utm_", "fbclid", "gclid", "msclkid", "embed")
"""Keys that mail and chat programs add to a link, and Streamlit's own."""
_OLD_BASELINE = {
    f"baseline_{rule.name}": dataclasses.replace(rule, name=f"baseline_{rule.name}")
    for rule in (SAMPLING_RATE, NOISE_MULTIPLIER, STEPS)
}
"""Version 1 had these in place of `baseline`."""


class Opened(NamedTuple):
    choices: Choices
    """The link's settings, with the usual ones wherever the link is at fault."""
    problems: list[str]


def write_link(choices: Choices, **instead: str) -> str:
    """Write, exactly, each setting that is not at its default. `instead` gives some as text."""
    texts = choices.departures | instead
    return as_query({"v": str(version_for(choices, texts)), **texts, **END})


def as_query(texts: Mapping[str, str]) -> str:
    return "&".join(map(_entry, texts, texts.values()))


def read_link(query: str, opening: Choices) -> Opened:
    """Read what can be read, and name everything that cannot.

    A link with a version means the defaults wherever it is silent. One that was written by hand
    has no version, and means the `opening` settings.
    """
    if len(query) > MAX_LENGTH:
        return Opened(opening, [f"The link is longer than {MAX_LENGTH:,} characters."])
    entries = parse_qs(query, keep_blank_values=True)
    versions, newest = entries.pop("v", []), newest_version(opening)
    known = list(map(str, range(1, newest + 1)))
    if unknown := [version for version in versions if version not in known]:
        problem = f"v must be from 1 to {newest}, got {reprlib.repr(unknown[0])}."
        return Opened(opening, [f"{problem} A newer dpscope may be able to open this link."])
    ends = all(text in entries.pop(key, []) for key, text in END.items())
    rules = {key: setting.rule for key, setting in opening.settings.items()} | _OLD_BASELINE
    values, problems = read_values(entries, rules)
    if versions and (cut := _cut(max(map(int, versions)), entries, opening, ends=ends)):
        problems.append(f"The link seems cut short: it lacks {cut}.")
    if not versions and "training_error" in values:
        values.setdefault("training_error_source", "entered")
    _migrate_baseline(values, problems)
    return _consistent(opening.defaults if versions else opening, values, problems)


def read_values(
    entries: Mapping[str, list[str]], rules: Mapping[str, Rule]
) -> tuple[dict[str, Any], list[str]]:
    """The values of a parsed query that their rules accept, and what is wrong with the others."""
    values, problems = {}, []
    for key, texts in entries.items():
        if key.startswith(IGNORED_PREFIXES):
            continue
        if key not in rules:
            problems.append(f"{reprlib.repr(key)} is not a setting of dpscope.")
        elif len(set(texts)) > 1:
            problems.append(f"{key} has more than one value: {reprlib.repr(texts)}.")
        else:
            try:
                values[key] = rules[key].parse(texts[0])
            except ValueError as error:
                problems.append(str(error))
    return values, problems


@functools.lru_cache(maxsize=1024)
def _entry(key: str, text: str) -> str:
    """A frame holds several links, and most of their entries never change."""
    return urlencode({key: text}, safe=":,")


def _cut(version: int, entries: Mapping[str, object], opening: Choices, *, ends: bool) -> str:
    """What a link of this version should have, and lacks."""
    if version >= SHORT_LINKS:
        return "" if ends else f"its last part, {as_query(END)}"
    keys = [*listed_in_full(opening, version), *(_OLD_BASELINE if version == 1 else ())]
    return ", ".join(key for key in keys if key not in entries)


def _consistent(start: Choices, values: dict[str, Any], problems: list[str]) -> Opened:
    """Settings that are valid alone can clash. Give up each that clashes with those before it."""
    try:
        return Opened(start.replaced(values), problems)
    except ValueError as error:
        problems = [*problems, str(error)]
    for key in filter(values.__contains__, start.settings):
        with contextlib.suppress(ValueError):
            start = start.replaced({key: values[key]})
    return Opened(start, problems)


def _migrate_baseline(values: dict[str, Any], problems: list[str]) -> None:
    if not values.keys() & _OLD_BASELINE:
        return
    if "baseline" in values:
        problems.append(f"baseline must not be given with {', '.join(_OLD_BASELINE)}.")
    rate, noise, steps = map(values.pop, _OLD_BASELINE, FIRST_BASELINE)
    values.setdefault("baseline", MechanismSpec((Part.for_steps(rate, noise, int(steps)),)))
