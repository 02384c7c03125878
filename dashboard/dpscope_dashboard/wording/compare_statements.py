"""The Compare page's findings in plain words."""

from dpscope.comparison.divergence import DIVERGENCE_ERROR, crossings
from dpscope_dashboard.state.recipes import counted
from dpscope_dashboard.wording.rounding import about
from dpscope_dashboard.wording.statements import Statement, assumed
from dpscope_dashboard.work.comparing import Comparison, Copies


def fine(value: float) -> str:
    """Δ with one digit more than its error allows for, to show a small cost against none."""
    return f"{value:.4f}"


def verdict(comparison: Comparison) -> Statement:
    scenario = comparison.scenario
    ours, theirs = comparison.candidate_gap.size, comparison.baseline_gap.size
    if min(ours, theirs) >= DIVERGENCE_ERROR:
        sentence = (
            f"Neither dominates. {_crossing(comparison)} At worst the candidate adds {fine(ours)} "
            f"to an attacker’s chance of a right guess, and the baseline {fine(theirs)}."
        )
    elif max(ours, theirs) >= DIVERGENCE_ERROR:
        safer, other = ("baseline", "candidate") if ours > theirs else ("candidate", "baseline")
        sentence = (
            f"The {safer} dominates: no attacker does measurably better against it. Choosing the "
            f"{other} adds up to {fine(max(ours, theirs))} to the chance of a right guess at who "
            "was in the data."
        )
    else:
        sentence = "The two protect alike against every attacker."
    parts = scenario.baseline.parts + scenario.candidate.parts
    trains = any(part.kind in ("run", "dpsgd") for part in parts)
    return Statement(
        title="Δ-divergence",
        lead="Δ ≈",
        figure=fine(ours),
        unit=f"for the candidate, {fine(theirs)} for the baseline",
        sentence=sentence,
        assumptions=f"Symmetric distance {fine(max(ours, theirs))}. Δ is an estimate, blind to "
        f"risks under {DIVERGENCE_ERROR}: check ε too. "
        + (f"{assumed(scenario.run, scenario.runs)}." if trains else "Sensitivity 1."),
    )


def dominance(rows: list[Copies]) -> str:
    """The first number of copies from which just one side has a cost, as long as either has."""
    costly = [
        (row.number, row.candidate_cost >= DIVERGENCE_ERROR, row.baseline_cost >= DIVERGENCE_ERROR)
        for row in rows
        if max(row.candidate_cost, row.baseline_cost) >= DIVERGENCE_ERROR
    ]
    if not costly:
        return "The two protect alike at every number of copies shown"
    last = costly[-1]
    if last[1] and last[2]:
        return f"Neither dominates, even after {counted(last[0], 'run')} of each"
    while costly and costly[-1][1:] == last[1:]:
        first = costly.pop()[0]
    safer = "baseline" if last[1] else "candidate"
    if first == 1:
        return f"The {safer} dominates from the start, and copies do not change that"
    return f"Dominance emerges: by {first:,} copies of each, the {safer} dominates"


def _crossing(comparison: Comparison) -> str:
    candidate_first, rates = crossings(comparison.baseline, comparison.candidate)
    if not rates:
        return "The curves cross."
    first, second = ("candidate", "baseline") if candidate_first else ("baseline", "candidate")
    more = f", and they cross {counted(len(rates) - 1, 'more time')}" if len(rates) > 1 else ""
    rate = about(100 * rates[0])
    return f"The {first} is safer below {rate}% false alarms, then the {second}{more}."
