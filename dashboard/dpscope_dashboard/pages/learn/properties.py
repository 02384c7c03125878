"""Lessons on the four properties: two kinds of composition, post-processing and groups."""

from dpscope.lessons import composition, one_count
from dpscope.lessons.scoring import DELTA
from dpscope_dashboard.pages.learn import figures
from dpscope_dashboard.pages.learn.settings import LearnState
from dpscope_dashboard.pages.learn.slide import (
    BANDS,
    Fact,
    against,
    ceiling,
    measured,
    percent,
    slide,
)
from dpscope_dashboard.text.rounding import about, counted, percent_up, setting, up
from dpscope_dashboard.ui.cards import pictured
from dpscope_dashboard.ui.nodes import Node

SEQUENTIAL_SETUP = (
    f"Is the target in hospital? Each query counts one of {composition.WARDS} wards. One analyst "
    "takes the wards in turn, and another picks each from the answers so far."
)
PARALLEL_SETUP = (
    f"{composition.PEOPLE} people are put in groups, and every group’s size is released with noise "
    f"for ε = {composition.GROUP_EPSILON}. An attacker looks for one person."
)
POSTPROCESSING_SETUP = (
    f"A count is {one_count.OTHERS + 1} with the target and {one_count.OTHERS} without. It gets "
    "noise, and is then transformed with no further look at the data."
)
GROUPS_SETUP = (
    f"The number of people with an inherited condition is released at ε = "
    f"{one_count.RECORD_EPSILON} a record. An attacker asks whether the target has it."
)
_GUESSES = "A guess starts from even odds, and the attacker knows all other records."


def sequential(state: LearnState) -> Node:
    queries, epsilon, seed = state.settings.lesson.values
    found = composition.sequential(queries, epsilon, seed)
    simple, tight = up(found.simple[queries]), up(found.tight[queries])
    saving = (
        "Tight accounting saves next to nothing yet"
        if found.tight[queries] > 0.98 * found.simple[queries]
        else f"Tight accounting brings that down to {tight}, at the price of a small δ"
    )
    attacks = {"Adapts its queries": found.adaptive, "Follows a plan": found.planned}
    return slide(
        [
            Fact("Simple sum", f"ε ≤ {simple}", "at δ = 0"),
            Fact("Tight accounting", f"ε ≤ {tight}", f"at δ = {setting(DELTA)}"),
            measured("The analyst who adapts", found.adaptive),
            measured("The analyst with a plan", found.planned),
        ],
        [
            pictured("Two ways to add up the cost", figures.accounts_figure(found, queries)),
            pictured(BANDS, figures.attack_figure(attacks, {"Tight limit": found.limit})),
        ],
        f"The simple sum charges ε = {simple}. {saving}. The analyst who adapts is right "
        f"{against(found.adaptive, found.limit.accuracy)}.",
        "Tight accounting lets each query depend on earlier answers, but not its ε or the number "
        "of queries. An analyst who picks those too needs a filter, as in lesson 2. "
        f"{_GUESSES} {_trials(composition.TRIALS)}",
    )


def parallel(state: LearnState) -> Node:
    groups, overlap, seed = state.settings.lesson.values
    found = composition.parallel(groups, overlap, seed)
    cost = (
        f"The groups are disjoint, so one person moves one count, and all {groups} cost the same "
        f"ε = {up(found.epsilon)} as one"
        if overlap == 1
        else f"The groups overlap, so one person moves {overlap} counts, and those add up to "
        f"ε = {up(found.epsilon)} however many groups there are"
    )
    return slide(
        [
            Fact("Charging for every count", f"ε ≤ {up(found.simple)}", f"for {groups} counts"),
            Fact(
                "Charging for one person’s",
                f"ε ≤ {up(found.epsilon)}",
                f"for {counted(overlap, 'count')}",
            ),
            measured("The best attack", found.attack),
            Fact("Error of each count", about(found.error), "people, measured"),
        ],
        [
            pictured("One person moves only their own groups", figures.groups_figure(found)),
            pictured(
                BANDS,
                figures.attack_figure({"The best attack": found.attack}, {"Limit": found.limit}),
            ),
        ],
        f"{cost}. An attacker who sees them all is right "
        f"{against(found.attack, found.limit.accuracy)}.",
        "This is for adding or removing a person, with groups that are defined before the data is "
        f"seen. Moving a person to other groups can cost twice as much. {_GUESSES} "
        f"{_trials(composition.GROUP_TRIALS)}",
    )


def post_processing(state: LearnState) -> Node:
    name, epsilon, seed = state.settings.lesson.values
    found = one_count.post_process(name, epsilon, seed)
    effect = (
        "This transformation can be undone, so the attacker’s curve does not move"
        if one_count.TRANSFORMS[name].reversible
        else "This transformation cannot be undone, so it can only lower the attacker’s true curve"
    )
    attacks = {"After": found.after, "Before": found.before}
    return slide(
        [
            measured("The best attack before", found.before),
            measured("The best attack after", found.after),
            ceiling("The limit on both", found.limit.accuracy),
        ],
        [
            pictured(
                "The output, once transformed",
                figures.outputs_figure(found.outputs, "With the target", "Without", axis="Output"),
            ),
            pictured(BANDS, figures.attack_figure(attacks, {"Limit": found.limit})),
        ],
        f"{effect}. The attack is now right {against(found.after, found.limit.accuracy)}. No "
        "transformation can help, because the attacker could have applied it too.",
        f"The count has Laplace noise of scale 1/ε. {_GUESSES} {_trials(one_count.TRIALS)}",
    )


def groups(state: LearnState) -> Node:
    size, correlation, seed = state.settings.lesson.values
    found = one_count.family(size, correlation, seed)
    attack, alone = found.attack, found.record_limit.accuracy
    if size == 1:
        takeaway = f"With no relatives, the attack is right {against(attack, alone)}. Add some."
    elif attack.accuracy - attack.margin > alone:
        takeaway = (
            f"Relatives give the target away: the attack passes one record’s limit of "
            f"{percent_up(alone)}. Group privacy still holds, with ε = {up(found.epsilon)} for "
            f"{size} records: it is right {against(attack, found.family_limit.accuracy)}."
        )
    else:
        takeaway = (
            f"These relatives say too little about the target: at {percent(attack.accuracy)}, the "
            f"attack does not measurably pass one record’s limit of {percent_up(alone)}. Whatever "
            f"the correlation, group privacy gives ε = {up(found.epsilon)} for {size} records."
        )
    limits = {
        "Limit for the family": found.family_limit,
        "Limit for one record": found.record_limit,
    }
    return slide(
        [
            Fact("Group privacy", f"ε ≤ {up(found.epsilon)}", f"for {counted(size, 'record')}"),
            ceiling("If one record differed", alone),
            measured("The attack on the target", attack),
            ceiling("If the whole family did", found.family_limit.accuracy),
        ],
        [
            pictured(
                "The noisy count, by the target’s condition",
                figures.outputs_figure(found.outputs, "Has it", "Does not", axis="Released count"),
            ),
            pictured(
                BANDS, figures.attack_figure({"The attack": attack}, limits, flagged="Cases caught")
            ),
        ],
        takeaway,
        "Differential privacy limits what the target’s own record adds, and not what other records "
        "imply about them. A relative who does not copy the target has the condition with even "
        f"odds. The attacker knows everyone outside the family. {_trials(one_count.TRIALS)}",
    )


def _trials(count: int) -> str:
    return f"There are {count:,} trials of each case."
