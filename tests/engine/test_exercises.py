"""Each exercise, answered from its own words by a student who does not use the engine."""

import math
import re

import pytest
from scipy import optimize, stats

from dpscope.lessons.exercises import EXERCISES, exercise
from dpscope.lessons.exercises.kinds import Goal, Pick, Prediction
from dpscope_dashboard.pages.learn.course import LESSONS
from dpscope_dashboard.pages.learn.settings import Place
from dpscope_dashboard.text.glossary import GLOSSARY
from dpscope_dashboard.ui.slider import position_of, value_at

ALL = [(name, number) for name, each in EXERCISES.items() for number in range(1, len(each) + 1)]
SEEDS = range(25)


def gaussian_delta(epsilon, noise):
    low, high = (stats.norm.cdf(side / (2 * noise) - epsilon * noise) for side in (-1, 1))
    return high - math.exp(epsilon) * low - 1e-5


def gaussian_noise(epsilon):
    return optimize.brentq(lambda noise: gaussian_delta(epsilon, noise), 0.01, 100)


def picked(epsilon):
    return stats.norm.sf(stats.norm.isf(0.1) - 1 / gaussian_noise(epsilon))


def riskier(task):
    epsilon, fpr = task.values.values()
    laws = stats.laplace(0, 1 / epsilon), stats.norm(0, gaussian_noise(epsilon))
    laplace, gaussian = (law.sf(law.isf(fpr) - 1) for law in laws)
    return task.options.index(f"The {'Laplace' if laplace > gaussian else 'Gaussian'} count")


def audited(_, epsilon, reported):
    """Twelve steps at q = 1/2 are close to one Gaussian step, and the cases are far apart."""
    return int(reported / 100 < stats.norm.cdf(0.5 / gaussian_noise(epsilon)) + 0.01)


STUDENT = {
    ("epsilon", 1): lambda _, epsilon: 100 / (1 + math.exp(-epsilon)),
    ("epsilon", 3): lambda task, *_: int("randomized" in task.question),
    ("budget", 1): lambda _, allowed, cost, asked: math.floor(allowed / cost + 1e-9),
    ("sequential", 1): lambda _, queries, epsilon, zero: queries * epsilon,
    ("parallel", 1): lambda _, groups, overlap: overlap / 2,
    ("postprocessing", 1): lambda task, *_: 1 if "cube root" in task.question else 2,
    ("groups", 1): lambda _, size, correlation: size / 2,
    ("delta", 1): lambda _, people, delta: people * delta,
    ("tradeoff", 1): lambda _, epsilon, fpr: math.exp(epsilon) * fpr,
    ("tradeoff", 2): lambda task, *_: riskier(task),
    ("dpsgd", 1): lambda _, noise, clip: noise * clip,
    ("subsampling", 1): lambda _, noise, *rest: optimize.brentq(gaussian_delta, 0, 30, (noise,)),
    ("membership", 1): audited,
    ("leakage", 1): lambda _, epsilon, ten: sum(picked(epsilon) > edge for edge in (0.3, 0.9)),
    ("floor", 1): lambda _, answers, epsilon, bits: int(
        answers <= 1 / (2 * gaussian_noise(epsilon) ** 2 * math.log(2))
    ),
    ("overfitting", 1): lambda *_: 50,
    ("aggregation", 1): lambda _, modulus, *messages: sum(messages) % modulus,
    ("encryption", 1): lambda _, first, sealed, second, other: first + 2 * second,
    ("encryption", 2): lambda _, total, *others: total - sum(others),
}


def numbers_in(text):
    return [float(each.replace(",", "")) for each in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)]


def test_every_lesson_has_two_or_three():
    assert EXERCISES.keys() == LESSONS.keys() - {GLOSSARY}
    assert {len(each) for each in EXERCISES.values()} == {2, 3}


@pytest.mark.parametrize(("lesson", "number"), ALL)
def test_a_right_answer_is_accepted_and_a_wrong_one_rejected(lesson, number):
    questions = set()
    for seed in SEEDS:
        task, start = exercise(lesson, number, seed), Place.parse(f"{lesson}~{number}:{seed}")
        assert Place.parse(str(start)) == start  # Its values lie within the lesson's sliders.
        assert task.question == exercise(lesson, number, seed).question
        questions.add((task.question, *task.values.values()))
        if isinstance(task, Goal):
            rule = LESSONS[lesson].controls[task.control][0]
            stop = value_at(rule, position_of(rule, task.solution))
            solved = start.changed(**{task.control: int(stop) if rule.whole else stop})
            assert task.judge(solved.named).right
            assert not task.judge(start.named).right
            for other in task.values.keys() - {task.control}:
                assert "only one control" in task.judge(solved.named | {other: -1}).explanation
            continue
        right = STUDENT[lesson, number](task, *numbers_in(task.question))
        assert task.judge(right).right
        if isinstance(task, Prediction):
            wrong = [right + side * (1.1 * task.tolerance + 0.01) for side in (-1, 1)]
        else:
            assert isinstance(task, Pick)
            wrong = set(range(len(task.options))) - {right}
        assert not any(task.judge(each).right for each in wrong)
    assert len(questions) > len(SEEDS) / 2


@pytest.mark.parametrize(
    ("lesson", "number"), [each for each in ALL if not isinstance(exercise(*each, 0), Pick)]
)
def test_a_verdict_rounds_a_bound_to_its_safe_side(lesson, number):
    for seed in SEEDS[:8]:
        task = exercise(lesson, number, seed)
        if isinstance(task, Goal):
            exact = task.figure(task.solution)
            verdict = task.judge(dict(task.values) | {task.control: task.solution})
        else:
            exact, verdict = task.truth, task.judge(task.truth)
        shown = numbers_in(verdict.explanation)[0]
        assert shown == pytest.approx(exact, rel=0.01)
        if "the floor" in task.question:
            assert shown <= exact
        elif re.search(r"At most|the limit|What ε|until ε|an ε", task.question):
            assert shown >= exact
