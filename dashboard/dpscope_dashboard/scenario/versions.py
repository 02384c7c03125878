"""The versions of links and scenario files. They follow from the settings' own declarations."""

from collections.abc import Iterable

from dpscope_dashboard.scenario.choices import Choices

SHORT_LINKS = 4
"""From this version a link leaves out what is at its default, and ends with a mark instead."""
FILE_LAG = 1
"""Scenario files came one version after links, so a file of version n holds a link's n + 1."""


def version_for(choices: Choices, keys: Iterable[str]) -> int:
    """The oldest version of short links that can hold these settings."""
    settings = choices.settings
    return max([SHORT_LINKS, *(settings[key].since for key in keys)])


def newest_version(choices: Choices) -> int:
    return version_for(choices, choices.settings)


def listed_in_full(choices: Choices, version: int) -> list[str]:
    """The keys that were always written out by `version`, or by the last one that wrote all."""
    last = min(version, SHORT_LINKS - 1)
    return [key for key, setting in choices.settings.items() if setting.since <= last]
