"""Lessons on one count and on asking for it again: what ε means, and the budget."""

import math

from dpscope.lessons import budget, survey
from dpscope_dashboard.pages.learn import figures
from dpscope_dashboard.pages.learn.settings import LearnState
from dpscope_dashboard.pages.learn.slide import Fact, ceiling, slide
from dpscope_dashboard.text.rounding import about, counted, setting, up
from dpscope_dashboard.ui.cards import pictured
from dpscope_dashboard.ui.nodes import Node

EPSILON_SETUP = (
    "A survey asks a yes-or-no question. Either each person flips their own answer at random, or "
    "a trusted curator adds noise to the count."
)
BUDGET_SETUP = (
    f"An analyst asks again and again how many of {budget.PEOPLE:,} patients have a condition, "
    "and averages the noisy answers."
)


def what_epsilon_means(state: LearnState) -> Node:
    epsilon, people, seed = state.settings.lesson.values
    found = survey.survey(epsilon, people, seed)
    response, laplace = map(_people, found.errors)
    grade = "strong" if epsilon <= 1 else "weak" if epsilon > 10 else "between strong and weak"
    note = f"people of {found.yes:,}, measured"
    return slide(
        [
            Fact("One answer shifts the odds", f"≤ {up(math.exp(epsilon))}×", "for any output"),
            ceiling("Guessing it, from even odds", found.most_accuracy),
            Fact("Error of randomized response", response, note),
            Fact("Error of the noisy count", laplace, note),
        ],
        [
            pictured(
                "The noisy count, by one person’s answer",
                figures.outputs_figure(found.counts, "Yes", "No", axis="Released count"),
            ),
            pictured("Measured error falls as ε rises", figures.errors_figure(found, epsilon)),
        ],
        f"By convention, ε = {setting(epsilon)} is {grade}. It costs an error of {laplace} people "
        f"if the curator can be trusted, and {response} if each person randomizes their own "
        "answer. A lower ε hides each answer better and blurs the count more.",
        f"Each response is flipped with chance {about(found.flip)}. The count has Laplace noise of "
        f"scale 1/ε. Errors are root mean squares over {survey.SURVEYS:,} surveys, and a guess "
        "starts from even odds. “Up to 1 strong, above 10 weak” is a convention, and no theorem.",
    )


def the_budget(state: LearnState) -> Node:
    allowed, asked, seed = state.settings.lesson.values
    found = budget.average_away(allowed, asked, seed)
    guarded, unguarded = found.guarded, found.unguarded
    answered, spent = len(guarded.answers), setting(guarded.spent[-1])
    error, bare_error = _people(guarded.error), _people(unguarded.error)
    if answered == asked:
        cost = "One answer has" if asked == 1 else f"{asked} answers have"
        takeaway = (
            f"{cost} used ε = {spent} of the budget of {setting(allowed)}. "
            f"{'It' if asked == 1 else 'Their mean'} is typically {error} people off. Ask more, "
            "until the accountant refuses."
        )
    else:
        left = f"the error stays at {error} people" if answered else "no answer is ever given"
        takeaway = (
            f"The accountant refuses query {answered + 1}, and a refusal spends nothing: {left}. "
            f"With no budget, {counted(asked, 'answer')} would leave an error of {bare_error} "
            "people, and more would average the noise away."
        )
    return slide(
        [
            Fact("Answered", f"{answered} of {asked}", f"{asked - answered} refused"),
            Fact("ε spent", spent, f"and {setting(unguarded.spent[-1])} with no budget"),
            Fact(
                "Error with the budget",
                error,
                "people, measured" if answered else "the budget is too small",
            ),
            Fact("Error with no budget", bare_error, "people, measured"),
        ],
        [
            pictured(
                f"One analyst’s estimate of the true count, {found.truth}",
                figures.averaging_figure(found),
            ),
            pictured("Spending stops at the budget", figures.spending_figure(found, allowed)),
        ],
        takeaway,
        f"Each answer has Laplace noise and costs ε = {budget.COST}. The accountant adds up ε "
        "before it answers, which is valid even if the analyst picks each ε from earlier answers. "
        f"Errors are root mean squares over {budget.ANALYSTS} repeats.",
    )


def _people(error: float | None) -> str:
    return "No answer" if error is None else about(round(error, 4))
