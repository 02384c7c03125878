"""The Mechanism design page's own settings."""

import dataclasses
import re
import reprlib
from dataclasses import dataclass

from dpscope.core.parameters import Choice
from dpscope.leakage import channels, design, noises, queries
from dpscope_dashboard.pages.design.own_mechanism import TABLE_NAME
from dpscope_dashboard.scenario.settings import Settings, stored
from dpscope_dashboard.ui.state import State

BUILT_IN = "query"
DESIGNING = ("design", "frontier")
"""The tabs that are about the best mechanism for the query, whatever the others audit."""


class _AuditedRule:
    """The built-in query with its noise, or the name that a viewer's table was given."""

    name, label = "audited", "Mechanism"

    def check(self, value: object) -> str:
        if isinstance(value, str) and re.fullmatch(f"{BUILT_IN}|{TABLE_NAME}", value):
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


@dataclass(frozen=True, kw_only=True)
class DesignSettings(Settings):
    design_tab: str = stored(TAB, "audit", since=3)
    audited: str = stored(_AuditedRule(), BUILT_IN, since=3)
    query: str = stored(queries.QUERY, "count", since=3)
    query_records: int = stored(RECORDS, 4, since=3)
    min_entropy: float = stored(MIN_ENTROPY, 3, since=3)
    query_noise: str = stored(NOISE, "laplace", since=3)
    query_flip: float = stored(FLIP, 0.1, since=3)
    query_epsilon: float = stored(NOMINAL_EPSILON, 2, since=3)
    design_for: str = stored(DESIGN_FOR, "leakage", since=3)
    max_distortion: float = stored(design.MAX_DISTORTION, 0.4, since=3)
    max_leakage: float = stored(MAX_LEAKAGE, 0.2, since=3)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.is_about_a_table:  # A link does not know a table's size: its audit checks b.
            channels.entropy_parameter((2,) * self.query_records).check(self.min_entropy)

    @property
    def is_about_a_table(self) -> bool:
        return self.audited != BUILT_IN and self.design_tab not in DESIGNING


DesignState = State[DesignSettings]
