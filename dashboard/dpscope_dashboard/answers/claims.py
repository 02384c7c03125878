"""A claimed ε against a run, in plain words. The page and the command say the same things."""

import math
from dataclasses import dataclass
from decimal import Decimal

from dpscope.core.errors import NotCoveredError
from dpscope.core.lazy import cached_property
from dpscope.measures.claims import Judgement, Verdict, judge, judge_shuffled, reproduction
from dpscope.measures.reported import MATCH, Reproduction
from dpscope.mechanisms.sampling.scheme import Topic
from dpscope_dashboard.answers.assumptions import with_caveat
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.text.rounding import (
    about,
    down,
    exact,
    percent_down,
    percent_setting,
    setting,
    up,
)
from dpscope_dashboard.text.statement import Statement, bounded, without_figure

VERDICTS = {
    Verdict.HOLDS: "Holds",
    Verdict.NOT_SUPPORTED: "Not supported",
    Verdict.REFUTED: "Refuted",
}
_ACCOUNTANT, _SHUFFLED = "Reproduced by", "If batches were really shuffled"


@dataclass(frozen=True)
class Claim:
    """That the scenario's run has this ε, at the scenario's δ."""

    scenario: Scenario
    epsilon: float

    @cached_property
    def judgement(self) -> Judgement:
        scenario = self.scenario
        return judge(scenario.mechanism, claimed_epsilon=self.epsilon, delta=scenario.delta)

    @cached_property
    def reproduced(self) -> Reproduction | None:
        scenario = self.scenario
        return reproduction(scenario.mechanism, claimed_epsilon=self.epsilon, delta=scenario.delta)

    @cached_property
    def shuffled(self) -> Judgement | str:
        """Or why that is not covered."""
        scenario = self.scenario
        try:
            return judge_shuffled(
                scenario.mechanism,
                epochs=scenario.epochs,
                claimed_epsilon=self.epsilon,
                delta=scenario.delta,
            )
        except NotCoveredError as error:
            return str(error)

    @property
    def statements(self) -> list[Statement]:
        return [verdict(self), accountant(self), unused(self), shuffled(self)]


def verdict(claim: Claim) -> Statement:
    scenario, (found, upper, lower) = claim.scenario, claim.judgement
    claimed = f"ε = {exact(claim.epsilon)} at δ = {setting(scenario.delta)}"
    if found is Verdict.HOLDS:
        sentence = f"The claim of {claimed} is true: this run has {bounded(upper)}."
        if claim.epsilon < float(up(upper).replace(",", "")):
            sentence = f"The claim of {claimed} is true, with nothing to spare."
    elif found is Verdict.REFUTED:
        sentence = (
            f"The claim of {claimed} is false: an attack on the worst-case data reaches "
            f"{_reached(lower or 0, claim.epsilon)}. {scenario.words.say(_attack_note(scenario))}"
        )
    else:
        attack = "no attack is known" if lower is None else f"an attack reaches only {down(lower)}"
        sentence = (
            f"The claim of {claimed} may be true, but dpscope proves only {bounded(upper)}, and "
            f"{attack}."
        )
    if found is not Verdict.HOLDS and _is_only_rounded(claim.epsilon, upper):
        sentence += f" It looks rounded to the nearest. Rounded up, it is {up(upper)}."
    return Statement(
        title="Claim",
        lead="",
        figure=VERDICTS[found],
        unit="",
        sentence=" ".join(sentence.split()),
        assumptions=with_caveat(scenario),
    )


def accountant(claim: Claim) -> Statement:
    found, upper = claim.reproduced, claim.judgement.upper
    if found is None:
        is_near = abs(upper / claim.epsilon - 1) <= MATCH
        found = Reproduction({"Tight": upper}, "Tight", is_near)
    name, value = found.nearest, about(found.epsilons[found.nearest])
    if not found.reproduced:
        sentence = f"The nearest is {name}, with {value}. Check the settings and δ."
    elif name == "Central limit":
        sentence = f"It gives {value}. That is an estimate, which can be below the true ε."
    else:
        sentence = f"It gives {value} for these settings."
    others = "" if claim.reproduced else "Other accountants are not worked out for this run. "
    return Statement(
        title=_ACCOUNTANT,
        lead="",
        figure=name if found.reproduced else None,
        absent="No accountant",
        unit="",
        sentence=sentence,
        assumptions=f"{others}A match is within {percent_setting(MATCH)}.",
    )


def unused(claim: Claim) -> Statement:
    upper = claim.judgement.upper
    spare = claim.epsilon - upper
    if spare >= 0:
        share = percent_down(spare / claim.epsilon)
        sentence = f"At least {share} of the claim is not needed, and could buy less noise."
    elif math.isinf(upper):
        sentence = "No finite ε is proved for this run."
    else:
        sentence = f"The claim is up to {up(-spare)} too low. Claim {up(upper)} or more."
    return Statement(
        title="Left unused",
        lead="≥",
        figure=down(spare) if spare >= 0 else None,
        absent="Nothing",
        unit="of ε",
        sentence=sentence,
        assumptions="The claim, less the upper bound.",
    )


def shuffled(claim: Claim) -> Statement:
    if isinstance(found := claim.shuffled, str):
        return without_figure(_SHUFFLED, found, "")
    outcome = {
        Verdict.HOLDS: "The claim would hold.",
        Verdict.NOT_SUPPORTED: "The claim would be neither supported nor refuted.",
        Verdict.REFUTED: "The claim would be false.",
    }[found.verdict]
    if found.lower is not None:
        outcome += f" An attack reaches {_reached(found.lower, claim.epsilon)}."
    assumptions = "As by a DataLoader with shuffle=True, where a record is zeroed and not removed."
    if claim.scenario.neighbours == "replace":
        assumptions = "As by a DataLoader with shuffle=True."
    if claim.scenario.shape:
        assumptions += " The bound takes the schedule’s least noise, and the attack its most."
    return Statement(
        title=_SHUFFLED,
        lead="ε =" if math.isinf(found.upper) else "ε ≤",
        figure=up(found.upper),
        unit="",
        sentence=outcome,
        assumptions=claim.scenario.words.say(assumptions),
    )


def _reached(lower: float, claimed: float) -> str:
    """Rounded down, but not so far that it no longer exceeds the claim."""
    shown = down(lower)
    if claimed < lower < math.inf and float(shown.replace(",", "")) <= claimed:
        return f"just over {exact(claimed)}"
    return shown


def _attack_note(scenario: Scenario) -> str:
    """Where the attack needs to know an order that may have been secret."""
    scheme = scenario.assumptions.scheme
    return "" if Topic.INTERVAL in scheme.topics else scheme.attack_note


def _is_only_rounded(claimed: float, upper: float) -> bool:
    """Whether the upper bound rounds to the claim, which has at least one decimal."""
    places = -int(Decimal(exact(claimed).replace(",", "")).as_tuple().exponent)
    return places > 0 and math.isfinite(upper) and round(upper, places) == claimed
