"""Lessons on what else privacy buys: a floor on reconstruction, and less overfitting."""

from dpscope.lessons import error_floor, overfitting
from dpscope.lessons.scoring import DELTA
from dpscope_dashboard.pages.learn import figures, sweep_figures
from dpscope_dashboard.pages.learn.settings import LearnState
from dpscope_dashboard.pages.learn.slide import Fact, percent, slide
from dpscope_dashboard.text.rounding import counted, percent_down, setting, up
from dpscope_dashboard.ui.cards import pictured
from dpscope_dashboard.ui.nodes import Node

FLOOR_SETUP = (
    "A record is a list of yes-or-no answers. It is clipped and noised, as a gradient is, and an "
    "attacker guesses every answer."
)
OVERFITTING_SETUP = (
    f"{overfitting.RECORDS} records have coin tosses for labels, so no rule can beat 50%. A "
    "learner tries many rules, and picks one that scores well on them."
)


def the_floor(state: LearnState) -> Node:
    epsilon, answers, seed = state.settings.lesson.values
    sweep = error_floor.rebuild(epsilon, answers, seed)
    found, held = sweep[epsilon], counted(answers, "bit")
    leaked, wrong = up(found.leaked_bits), percent(found.wrong.accuracy)
    if found.floor:
        floor = Fact("The floor", f"≥ {percent_down(found.floor)}", "wrong, for any attacker")
        follows = (
            "Every right answer takes information, so on average any attacker gets at least "
            f"{percent_down(found.floor)} of them wrong"
        )
    else:
        floor = Fact("The floor", "No guarantee", "at these settings: lower ε")
        follows = "That could be all of it, so there is no floor"
    return slide(
        [
            Fact("The release leaks", f"≤ {leaked}", f"bits, of the record’s {answers}"),
            floor,
            Fact("The best attack", wrong, "wrong, measured"),
            Fact("A blind guess", "50%", "wrong"),
        ],
        [
            pictured("Fewer errors take more bits", sweep_figures.bits_figure(found, answers)),
            pictured("The best attack, and the floor", sweep_figures.floor_figure(sweep, epsilon)),
        ],
        f"The record holds {held}, and at ε = {setting(epsilon)} the release leaks at most "
        f"{leaked}. {follows}. The best attack misses {wrong}.",
        f"The noise is Gaussian, at δ = {setting(DELTA)}, for a record against none. The answers "
        "are independent fair coins, and about "
        f"{error_floor.ANSWERS_TRIED:,} are attacked, so the measured share can be a point off. "
        "The floor is an average: one lucky record can come back whole. The Reconstruction page "
        "does the same for real data, whose curve it must estimate.",
    )


def less_overfitting(state: LearnState) -> Node:
    epsilon, rules, seed = state.settings.lesson.values
    found = overfitting.overfit(epsilon, rules, seed)
    gap, here = found.gaps[epsilon], f"ε = {setting(epsilon)}"
    if gap.limit < 0.5:
        limit = Fact("The limit on the gap", f"≤ {up(100 * gap.limit)}", "points, on average")
        holds = f"No {here} learner can fool itself by over {up(100 * gap.limit)} points on average"
    else:
        limit = Fact("The limit on the gap", "No guarantee", "at these settings: lower ε")
        holds = "So large an ε sets no useful limit"
    note = "in training, measured"
    return slide(
        [
            Fact("The best rule, without DP", percent(0.5 + found.bare_gap), note),
            Fact(f"The pick at {here}", percent(0.5 + gap.measured), note),
            Fact("Any rule, on new records", percent(found.fresh_accuracy), "measured"),
            limit,
        ],
        [
            pictured(
                "How good the picked rule looks",
                figures.outputs_figure(
                    found.accuracies,
                    "With DP",
                    "Without",
                    axis="Training accuracy, %",
                    of="datasets",
                ),
            ),
            pictured("Training less true accuracy", sweep_figures.gap_figure(found, epsilon)),
        ],
        f"The best of {rules:,} worthless rules looks {percent(0.5 + found.bare_gap)} accurate, "
        f"and the private pick {percent(0.5 + gap.measured)}. A rule that does better on its "
        f"training records gives them away, and privacy limits that. {holds}.",
        "The private learner is the exponential mechanism, which favours high scores by the factor "
        "exp(ε·score/2). ε is pure, for one record replaced. The limit is on the mean over "
        f"datasets, of which {overfitting.DATASETS:,} are drawn. The Generalization page bounds "
        "one run’s gap, with high confidence.",
    )
