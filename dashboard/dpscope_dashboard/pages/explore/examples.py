"""Scenarios that load with one click, each showing what one answer is for."""

from typing import NamedTuple

from dpscope_dashboard.pages.explore.settings import ExploreState
from dpscope_dashboard.scenario.mechanism_spec import MechanismSpec
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.scenario.settings import declared

_SET = [
    each.field
    for each in declared(Scenario).values()
    if each.field not in ("data", "space", "region")
]


class Example(NamedTuple):
    label: str
    lesson: str
    scenario: Scenario

    def load(self, current: ExploreState) -> ExploreState:
        """The example, with the viewer's own data, tabs, targets and comparisons."""
        return current.changed(**{name: getattr(self.scenario, name) for name in _SET})

    def is_shown_by(self, current: Scenario) -> bool:
        return all(getattr(current, name) == getattr(self.scenario, name) for name in _SET)


_OPENING = Scenario()

EXAMPLES = {
    "opening": Example("Opening run", "", _OPENING),
    "strong": Example(
        "Strong privacy",
        "With ε well under 1, the trade-off curve hugs the diagonal: attacks barely beat guessing.",
        _OPENING.changed(noise_multiplier=4, epochs=20),
    ),
    "weak": Example(
        "Weak privacy",
        "Here ε promises next to nothing and members can be caught, yet on Fashion-MNIST’s "
        "pixels the floor still keeps the average copy far from exact.",
        # Between two stops, or a drag would pass through it and its lesson would move the page.
        _OPENING.changed(noise_multiplier=0.525),
    ),
    "generalization": Example(
        "Tight generalization",
        "Large, very noisy batches leak so little that training error certifies true error, "
        "with no test set.",
        _OPENING.changed(batch_size=4096, noise_multiplier=41, epochs=10),
    ),
    "same-epsilon": Example(
        "Same ε, different risk",
        "This run and its baseline both have ε ≈ 8. The Δ-divergence shows how much more this "
        "one exposes.",
        _OPENING.changed(
            sampling_rate=0.3,
            noise_multiplier=5.7592,
            epochs=300,
            baseline=MechanismSpec.of("dpsgd", 0.01, 0.541515, 5),
        ),
    ),
}
