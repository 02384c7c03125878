"""A scenario as a URL's query string. docs/formats.md describes the format."""

import contextlib
import dataclasses
import functools
import reprlib
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlencode

from dpscope.core.parameters import NOISE_MULTIPLIER, SAMPLING_RATE, STEPS, Rule
from dpscope_dashboard.serving.desk import Desk
from dpscope_dashboard.state.recipes import Part, Recipe
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.settings import SETTINGS
from dpscope_dashboard.state.stored_keys import LINK_KEYS

VERSION = max(LINK_KEYS)
_OLD_BASELINE = {f"baseline_{rule.name}": rule for rule in (SAMPLING_RATE, NOISE_MULTIPLIER, STEPS)}
"""Version 1 had these in place of `baseline`."""
_RULES: dict[str, Rule] = {
    **SETTINGS,
    **{name: dataclasses.replace(rule, name=name) for name, rule in _OLD_BASELINE.items()},
}
MAX_LENGTH = 9000
IGNORED_PREFIXES = ("utm_", "fbclid", "gclid", "msclkid", "embed")
"""Keys that mail and chat programs add to a link, and Streamlit's own."""


class Opened(NamedTuple):
    scenario: Scenario
    """The link's settings, with the opening run's wherever the link is at fault."""
    problems: list[str]


def write_link(scenario: Scenario, **instead: str) -> str:
    """Write every setting exactly, so that the link never depends on a default."""
    texts = {"v": VERSION, **scenario.texts, **instead}
    return "&".join(map(_entry, texts, texts.values()))


@functools.lru_cache(maxsize=1024)
def _entry(name: str, text: str) -> str:
    """A frame holds several links, and most of their entries never change."""
    return urlencode({name: text}, safe=":,")


def read_link(query: str, desk: Desk | None = None) -> Opened:
    """Read what can be read, and name everything that cannot."""
    desk = desk or Desk()
    if len(query) > MAX_LENGTH:
        return Opened(Scenario(desk=desk), [f"The link is longer than {MAX_LENGTH:,} characters."])
    entries = parse_qs(query, keep_blank_values=True)
    versions = entries.pop("v", [])
    if unknown := [version for version in versions if version not in LINK_KEYS]:
        problem = f"v must be {' or '.join(LINK_KEYS)}, got {reprlib.repr(unknown[0])}."
        return Opened(
            Scenario(desk=desk), [f"{problem} A newer dpscope may be able to open this link."]
        )

    values: dict[str, Any] = {}
    problems = []
    for name, texts in entries.items():
        if name.startswith(IGNORED_PREFIXES):
            continue
        if name not in _RULES:
            problems.append(f"{reprlib.repr(name)} is not a setting of dpscope.")
        elif len(set(texts)) > 1:
            problems.append(f"{name} has more than one value: {reprlib.repr(texts)}.")
        else:
            try:
                values[name] = _RULES[name].parse(texts[0])
            except ValueError as error:
                problems.append(str(error))
    # A link written by hand may name only a few settings. One with a version has them all.
    if versions and (missing := [name for name in LINK_KEYS[max(versions)] if name not in entries]):
        problems.append(f"The link seems cut short: it lacks {', '.join(missing)}.")
    if not versions and "training_error" in values:
        values.setdefault("training_error_source", "entered")
    _migrate_baseline(values, problems)
    return _consistent(values, problems, desk)


def _consistent(values: dict[str, Any], problems: list[str], desk: Desk) -> Opened:
    """Settings that are valid alone can clash. Give up each that clashes with those before it."""
    try:
        return Opened(Scenario(**values, desk=desk), problems)
    except ValueError as error:
        problems = [*problems, str(error)]
    scenario = Scenario(desk=desk)
    for name in filter(values.__contains__, SETTINGS):
        with contextlib.suppress(ValueError):
            scenario = dataclasses.replace(scenario, **{name: values[name]})
    return Opened(scenario, problems)


def _migrate_baseline(values: dict[str, Any], problems: list[str]) -> None:
    if not values.keys() & _OLD_BASELINE:
        return
    opening = Scenario().baseline_mechanism
    if "baseline" in values:
        problems.append(f"baseline must not be given with {', '.join(_OLD_BASELINE)}.")
    rate, noise, steps = (
        values.pop(name, getattr(opening, rule.name)) for name, rule in _OLD_BASELINE.items()
    )
    values.setdefault("baseline", Recipe((Part.for_steps(rate, noise, int(steps)),)))
