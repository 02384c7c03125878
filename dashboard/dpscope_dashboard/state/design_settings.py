"""The Mechanism design page's own settings."""

import dataclasses
import re
import reprlib

from dpscope.core.parameters import Choice, Rule
from dpscope.leakage import channels, design, noises, queries
from dpscope_dashboard.serving.workbench import TABLE_PREFIX

BUILT_IN = "query"
DESIGNING = ("design", "frontier")
"""The tabs that are about the best mechanism for the query, whatever the others audit."""


class _AuditedRule:
    """The built-in query with its noise, or the name that a viewer's table was given."""

    name, label = "audited", "Mechanism"

    def check(self, value: object) -> str:
        if isinstance(value, str) and re.fullmatch(
            f"{BUILT_IN}|{TABLE_PREFIX}[0-9a-f]{{12}}", value
        ):
            return value
        raise ValueError(
            f"{self.name} must be {BUILT_IN} or the name of a table, got {reprlib.repr(value)}."
        )

    parse = check


TAB = Choice(
    name="design_tab",
    label="Topic",
    options={
        "audit": "Audit",
        "prior": "Worst case",
        "table": "Your mechanism",
        "design": "Design",
        "frontier": "Frontier",
    },
)
RECORDS = dataclasses.replace(queries.RECORDS, name="query_records", low=3, slider_step=1)
MIN_ENTROPY = dataclasses.replace(
    channels.entropy_parameter([channels.MAX_DATASETS]), slider_step=0.05
)
NOISE = dataclasses.replace(noises.NOISE, name="query_noise")
FLIP = dataclasses.replace(noises.FLIP, name="query_flip", slider_step=0.005)
NOMINAL_EPSILON = dataclasses.replace(
    noises.NOMINAL_EPSILON, name="query_epsilon", label="Nominal epsilon"
)
STRENGTHS = {
    noise: FLIP if rule is noises.FLIP else NOMINAL_EPSILON
    for noise, rule in noises.STRENGTHS.items()
}
DESIGN_FOR = Choice(
    name="design_for",
    label="Find the least",
    options={"leakage": "Leakage", "distortion": "Distortion"},
)
MAX_LEAKAGE = dataclasses.replace(design.MAX_LEAKAGE, slider=(0.01, 1), slider_step=0.01)

RULES: list[Rule] = [
    TAB,
    _AuditedRule(),
    queries.QUERY,
    RECORDS,
    MIN_ENTROPY,
    NOISE,
    FLIP,
    NOMINAL_EPSILON,
    DESIGN_FOR,
    design.MAX_DISTORTION,
    MAX_LEAKAGE,
]


def is_about_a_table(audited: str, tab: str) -> bool:
    return audited != BUILT_IN and tab not in DESIGNING


def check_entropy(min_entropy: float, records: int, audited: str, tab: str) -> None:
    """A table's own limit is not known from a link, so its audit checks that."""
    if not is_about_a_table(audited, tab):
        channels.entropy_parameter((2,) * records).check(min_entropy)
