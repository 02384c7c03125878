"""Feed the parsers mutations of valid input, and print each different fault.

python -m scripts.fuzz [TARGET] [--seconds N] [--seed S]

A parser may accept an input, or refuse it with a `ValueError` of a few readable sentences. What it
accepts must come back from being written, and must draw. A notice's Undo must restore the link,
and Back must leave the scenario alone. Anything else is a fault, as is a warning.

A seed always gives the same inputs, so `case(target, seed, index)` makes a reported one again.
"""

import warnings
from collections.abc import Callable
from random import Random
from typing import Any
from unittest import mock

from dpscope_dashboard.session.jobs import Pool
from scripts.fuzz import (
    checks,
    dashboard_checks,
    dashboard_inputs,
    finished_runs,
    inputs,
    pilot_tables,
    talk_files,
    verdict_files,
)

TARGETS: dict[str, tuple[Callable[[Random], Any], Callable[[Random, Any], bool]]] = {
    "links": (dashboard_inputs.link, dashboard_checks.check_link),
    "scenarios": (dashboard_inputs.scenario_file, dashboard_checks.check_scenario_file),
    "work": (dashboard_inputs.file_with_work, dashboard_checks.check_work),
    "profiles": (inputs.profile_file, dashboard_checks.check_profile),
    "arrays": (inputs.array_files, checks.check_records),
    "images": (inputs.image_files, checks.check_records),
    "tables": (inputs.record_table, lambda random, given: checks.check_records(random, *given)),
    "roles": (inputs.mixed_table, checks.check_roles),
    "mechanisms": (inputs.mechanism_table, checks.check_mechanism),
    "runs": (finished_runs.run_file, finished_runs.check_run),
    "policies": (verdict_files.policy_file, verdict_files.check_policy),
    "scores": (verdict_files.score_table, verdict_files.check_scores),
    "pilots": (pilot_tables.pilot_table, pilot_tables.check_pilots),
    "talks": (talk_files.talk_file, talk_files.check_talk),
    "requests": (dashboard_inputs.request, dashboard_checks.check_request),
    "visits": (dashboard_inputs.visit, dashboard_checks.check_visit),
    "columns": (dashboard_inputs.table_visit, dashboard_checks.check_table_visit),
    "uploads": (dashboard_inputs.posts_and_claims, dashboard_checks.check_uploads),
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
