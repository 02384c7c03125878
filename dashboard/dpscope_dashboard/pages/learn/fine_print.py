"""Lessons on what stands beside an ε: its δ, its whole curve, and how batches were made."""

from dpscope.lessons import failure_chance, one_count, same_epsilon, subsampling
from dpscope.lessons.scoring import DELTA
from dpscope_dashboard.pages.learn import figures, sweep_figures
from dpscope_dashboard.pages.learn.settings import LearnState
from dpscope_dashboard.pages.learn.slide import (
    BANDS,
    Fact,
    against,
    measured,
    percent,
    points,
    slide,
)
from dpscope_dashboard.text.rounding import about, percent_setting, percent_up, setting, up
from dpscope_dashboard.ui.cards import pictured
from dpscope_dashboard.ui.nodes import Node

DELTA_SETUP = (
    "A lottery publishes each person’s whole record with chance δ, and otherwise says nothing. "
    "Beside it, an honest count gets Gaussian noise."
)
TRADEOFF_SETUP = (
    "One count gets Laplace noise, and another Gaussian noise for the same ε. An attacker says "
    "“member” when the count passes a threshold."
)
SUBSAMPLING_SETUP = (
    "One epoch of noisy steps. Either each record joins each batch by a secret coin toss, or the "
    "records are shuffled and dealt out."
)
_AT_DELTA = f"δ = {setting(DELTA)}"


def what_delta_allows(state: LearnState) -> Node:
    delta, people, seed = state.settings.lesson.values
    found = failure_chance.lottery(delta, people, seed)
    chance = failure_chance.chance_of_exposure(delta, people)
    verdict = (
        f"With {people:,} people it exposes someone in {percent(found.exposing.accuracy)} of "
        "releases, so this δ is too large"
        if chance > 0.01
        else f"With {people:,} people its chance of exposing anyone is at most "
        f"{percent_up(chance)}, because δ is far below 1 ÷ people"
    )
    count = f"ε = {setting(failure_chance.COUNT_EPSILON)}"
    return slide(
        [
            Fact("The lottery’s guarantee", f"ε = {up(found.epsilon)}", f"at δ = {setting(delta)}"),
            Fact("Records published", about(found.published), "a release, measured"),
            Fact("Releases that expose someone", percent(found.exposing.accuracy), "measured"),
            Fact("The honest count’s noise", up(found.noise), f"people, for {count} at this δ"),
        ],
        [
            pictured(
                "The risk turns on near δ = 1 ÷ people",
                sweep_figures.exposure_figure(found, delta, people),
            ),
            pictured("A smaller δ costs little noise", sweep_figures.noise_figure(found, delta)),
        ],
        f"The lottery has a perfect ε = 0, because δ lets anything at all happen with that chance. "
        f"{verdict}. Honest noise never fails like this, but (ε, δ) alone cannot tell you so.",
        f"There are {failure_chance.RELEASES:,} releases. The chance of exposing anyone among n "
        "people is 1 − (1 − δ)ⁿ. The count’s noise is its standard deviation.",
    )


def trade_off_curves(state: LearnState) -> Node:
    epsilon, fpr, seed = state.settings.lesson.values
    laplace, gaussian = same_epsilon.release_twins(epsilon, fpr, seed)
    outputs = figures.outputs_figure(laplace.outputs, "Member", "Not", axis="Released count")
    curves = figures.attack_figure(
        {"Gaussian": gaussian.attack, "Laplace": laplace.attack},
        {"By ε alone": same_epsilon.limit_by_epsilon(epsilon)},
    )
    allowed = percent_up(same_epsilon.allowed_by_epsilon(epsilon, fpr))
    facts = (
        Fact(
            f"Caught under {name}",
            f"≤ {percent_up(each.most_caught)}",
            f"measured: {percent(each.caught.accuracy)} ± {points(each.caught.margin)}",
        )
        for name, each in (("Laplace", laplace), ("Gaussian", gaussian))
    )
    return slide(
        [
            Fact("Both counts", f"ε ≤ {setting(epsilon)}", f"at {_AT_DELTA}"),
            *facts,
            Fact("What ε alone allows", f"≤ {allowed}", "of members caught"),
        ],
        [
            pictured(
                "The Laplace count, and the threshold", figures.ruled(outputs, laplace.threshold)
            ),
            pictured("Each threshold is one point of a curve", figures.ruled(curves, fpr)),
        ],
        f"At {percent_setting(fpr)} false alarms, an attacker catches at most "
        f"{percent_up(laplace.most_caught)} of members under Laplace noise, and "
        f"{percent_up(gaussian.most_caught)} under Gaussian noise. ε describes one corner of the "
        "trade-off curve. To compare two mechanisms, compare their whole curves.",
        "The Gaussian’s ε is set by its rarest outputs, so it needs more noise, and is safer at "
        f"everyday rates. There are {one_count.TRIALS:,} trials of each case. The bands and "
        "margins hold with 95% confidence.",
    )


def sampling_and_shuffling(state: LearnState) -> Node:
    batches, noise, seed = state.settings.lesson.values
    found = subsampling.amplify(batches, noise, seed)
    sampled, shuffled, limit = found.sampled, found.shuffled, found.sampled_limit.accuracy
    if batches == 1:
        takeaway = (
            "With one batch, both loaders use every record in the one step, and nothing differs. "
            "Add batches, so that sampling can leave the target out."
        )
    else:
        passes = (
            "passes that limit, so sampling’s accountant does not cover it"
            if shuffled.accuracy - shuffled.margin > limit
            else "does not measurably pass that limit here. Lower the noise, and it will"
        )
        takeaway = (
            f"Under sampling the target may be in no batch, and the best attack is right "
            f"{against(sampled, limit)}. A shuffle puts it in exactly one: the attack’s "
            f"{percent(shuffled.accuracy)} {passes}."
        )
    return slide(
        [
            Fact("Poisson sampling", f"ε ≤ {up(found.epsilons[batches])}", f"at {_AT_DELTA}"),
            Fact("Shuffling", f"ε ≤ {up(found.shuffled_epsilon)}", "for any number of batches"),
            measured("The attack on sampling", sampled),
            measured("The attack on shuffling", shuffled),
        ],
        [
            pictured("ε for one epoch", sweep_figures.amplification_figure(found, batches)),
            pictured(
                BANDS,
                figures.attack_figure(
                    {"Sampled": sampled, "Shuffled": shuffled},
                    {"Sampling’s limit": found.sampled_limit},
                ),
            ),
        ],
        takeaway,
        "The target’s gradient is present or zeroed, and the attacker sees every step and chose "
        "the other records. Sampling can also pick the target twice, so with few batches or little "
        "noise its ε is the higher. A secret shuffle does hide a little, but no figure here takes "
        f"credit for that. There are {subsampling.TRIALS:,} trials of each case.",
    )
