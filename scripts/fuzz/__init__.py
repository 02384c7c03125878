"""Feed the parsers mutations of valid input, and print each different fault.

python -m scripts.fuzz [TARGET] [--seconds N] [--seed S]

A parser may accept an input, or refuse it with a `ValueError` of a few readable sentences. What it
accepts must come back from being written, and must draw. Anything else is a fault, as is a warning.
A seed always gives the same inputs, so `case(target, seed, index)` makes a reported one again.
"""

import warnings
from collections.abc import Callable
from random import Random
from typing import Any
from unittest import mock

from dpscope_dashboard.session.jobs import Pool
from scripts.fuzz import checks, inputs

TARGETS: dict[str, tuple[Callable[[Random], Any], Callable[[Random, Any], bool]]] = {
    "links": (inputs.link, checks.check_link),
    "scenarios": (inputs.scenario_file, checks.check_scenario_file),
    "profiles": (inputs.profile_file, checks.check_profile),
    "arrays": (inputs.array_files, checks.check_records),
    "images": (inputs.image_files, checks.check_records),
    "tables": (inputs.record_table, lambda random, given: checks.check_records(random, *given)),
    "mechanisms": (inputs.mechanism_table, checks.check_mechanism),
    "requests": (inputs.request, checks.check_request),
}
"""How to make an input, and a check that says whether it was accepted."""


def case(target: str, seed: int, index: int) -> Any:
    return TARGETS[target][0](Random(f"{target} {seed} {index}"))


def accepts(target: str, seed: int, index: int) -> bool:
    """Try one input, and raise at a fault. Pages are drawn with their background work left out."""
    given = case(target, seed, index)
    with warnings.catch_warnings(), mock.patch.object(Pool, "offer", return_value=None):
        warnings.simplefilter("error")
        return TARGETS[target][1](Random(f"{seed} {index}"), given)
