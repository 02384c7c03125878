"""The Δ-divergence between a run and its baseline, in plain words."""

from dpscope.comparison.divergence import DIVERGENCE_ERROR
from dpscope_dashboard.wording.statements import Statement, bounded
from dpscope_dashboard.work.answers import Answers

MEANING = "that much more chance of a right guess at who was in the data"


def comparison(answers: Answers) -> Statement:
    ours, theirs = answers.run_gap.size, answers.baseline_gap.size
    run_costs, baseline_costs = ours >= DIVERGENCE_ERROR, theirs >= DIVERGENCE_ERROR
    if run_costs and baseline_costs:
        sentence = (
            f"Neither is safer against every attacker: this run is up to {divergence(ours)} more "
            f"vulnerable, and the baseline up to {divergence(theirs)}."
        )
    elif run_costs:
        sentence = (
            f"This run is up to {divergence(ours)} more vulnerable: {MEANING}. It is never "
            "measurably safer."
        )
    elif baseline_costs:
        sentence = (
            f"The baseline is up to {divergence(theirs)} more vulnerable: {MEANING}. It is "
            "never measurably safer."
        )
    else:
        sentence = "This run and the baseline protect alike against every attacker."
    return Statement(
        title="Δ-divergence from the baseline",
        lead="Δ ≈",
        figure=divergence(ours),
        unit=f"extra risk here, {divergence(theirs)} the other way",
        sentence=sentence,
        assumptions=f"An estimate, within {2 * DIVERGENCE_ERROR}. Baseline: "
        f"{answers.scenario.baseline.describe()}, {bounded(answers.baseline_epsilon)}.",
    )


def divergence(value: float) -> str:
    """Δ to the precision that it has. Rounding to it at most doubles the error."""
    return f"{value:.3f}"
