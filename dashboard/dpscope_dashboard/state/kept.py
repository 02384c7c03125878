"""Titles, and runs that are kept beside the current one in a brief."""

import reprlib
import unicodedata
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from dpscope.core import parameters
from dpscope.core.parameters import Choice, Rule
from dpscope.mechanisms.sampling import NEIGHBOURS, SAMPLING
from dpscope_dashboard.state.recipes import spelt

MAX_TITLE = 80
MAX_KEPT = 2


class _TitleRule:
    name, label = "title", "Title"
    help = "A name for this scenario in the brief and its exports."

    def check(self, value: object) -> str:
        plain = isinstance(value, str) and not any(
            unicodedata.category(character) in ("Cc", "Cs") for character in value
        )
        if not plain or len(str(value)) > MAX_TITLE:
            raise ValueError(
                f"title must be one line of at most {MAX_TITLE} characters, "
                f"got {reprlib.repr(value)}."
            )
        return str(value).strip()

    parse = check


TITLE = _TitleRule()
TRAINING_ERROR_SOURCE = Choice(
    name="training_error_source",
    label="Source of the training error",
    options={"example": "An example", "entered": "Entered", "lab": "The training lab"},
)
KEPT_RULES: tuple[Rule, ...] = (
    TITLE,
    parameters.SAMPLING_RATE,
    parameters.NOISE_MULTIPLIER,
    parameters.EPOCHS,
    parameters.DATASET_SIZE,
    parameters.DELTA,
    parameters.TRAINING_ERROR,
    SAMPLING,
    NEIGHBOURS,
    parameters.GROUP_SIZE,
    parameters.RUNS,
    TRAINING_ERROR_SOURCE,
)
"""What a kept run has of its own, in the order of a link. It shares the data and the attacker."""


class Kept(tuple[tuple[Any, ...], ...]):
    """Each run is its values for `KEPT_RULES`."""

    def __str__(self) -> str:
        return ",".join(
            ":".join([quote(title, safe=""), *map(spelt, rest)]) for title, *rest in self
        )


def as_settings(run: tuple[Any, ...]) -> Mapping[str, Any]:
    return {rule.name: value for rule, value in zip(KEPT_RULES, run, strict=True)}


class KeptRule:
    name, label = "kept", "Kept scenarios"

    def check(self, value: object) -> Kept:
        return self.parse(str(Kept(value) if isinstance(value, tuple) else value))

    def parse(self, text: str) -> Kept:
        runs = [entry.split(":") for entry in text.split(",") if text]
        runs = [[*run, "example"] if len(run) == len(KEPT_RULES) - 1 else run for run in runs]
        if len(runs) > MAX_KEPT:
            raise ValueError(f"A brief holds at most {MAX_KEPT + 1} scenarios. Remove one.")
        if any(len(run) != len(KEPT_RULES) for run in runs):
            wanted = ":".join(rule.name for rule in KEPT_RULES)
            raise ValueError(f"kept must list {wanted} for each run, got {reprlib.repr(text)}.")
        return Kept(
            tuple(rule.parse(unquote(part)) for rule, part in zip(KEPT_RULES, run, strict=True))
            for run in runs
        )
