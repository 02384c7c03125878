"""The card that sets an exercise and judges the answer. Only the link holds the attempt."""

import dataclasses
import secrets
from collections.abc import Callable

from dpscope.core.parameters import SEED
from dpscope.lessons.exercises import EXERCISES, exercise
from dpscope.lessons.exercises.kinds import Exercise, Goal, Pick, Prediction, Verdict
from dpscope_dashboard.pages.learn.settings import ANSWER, Attempt, LearnState, Place
from dpscope_dashboard.ui.controls import field, value_button
from dpscope_dashboard.ui.nodes import Child, Node, element
from dpscope_dashboard.ui.page import AnyText, Field

DRAWN_SEEDS = 100_000
_OPEN, _NEW_NUMBERS, _CHECK = "exercise", "exercise-numbers", "exercise-check"
_SEED = dataclasses.replace(
    SEED, name="exercise-seed", label="Your seed", help="Each seed gives other numbers."
)


def opener(place: Place) -> Child:
    if place.name not in EXERCISES:
        return None
    label, number = ("Close exercises", "") if place.attempt else ("Exercises", "1")
    return value_button(label, _OPEN, number, once=True)


def with_exercise(state: LearnState, lesson: Callable[[LearnState], Node]) -> Node:
    """The lesson stays hidden until a prediction has been made."""
    place, attempt = state.settings.lesson, state.settings.lesson.attempt
    assert attempt
    if attempt.seed is None:
        return element("div.answers", value_button("New numbers", _NEW_NUMBERS, "", due=True))
    task = exercise(place.name, attempt.number, attempt.seed)
    card = element(
        "section.card.exercise",
        element("p.task", task.question, data_testid="question"),
        element("div.answering", *_inputs(task, attempt), _others(place.name, attempt)),
        element("div", _said(task, place, attempt.answer), aria_live="polite"),
        aria_label=f"Exercise {attempt.number}",
    )
    is_hidden = attempt.answer is None and not isinstance(task, Goal)
    return element("div.answers.exercising", card, None if is_hidden else lesson(state))


def after_a_move(place: Place) -> Place:
    """A goal's verdict is about the controls as they were, so it goes when one moves."""
    attempt = place.attempt
    if attempt is None or attempt.seed is None:
        return place
    is_goal = isinstance(exercise(place.name, attempt.number, attempt.seed), Goal)
    return place.attempting(attempt._replace(answer=None)) if is_goal else place


def _inputs(task: Exercise, attempt: Attempt) -> list[Child]:
    if isinstance(task, Pick):
        return [
            value_button(option, ANSWER.name, str(place), pressed=place == attempt.answer)
            for place, option in enumerate(task.options)
        ]
    if isinstance(task, Prediction):
        box = field(ANSWER, attempt.answer)
        return [box, task.unit, value_button("Reveal", _CHECK, "", main=True)]
    return [value_button("Check", ANSWER.name, "1", main=True)]


def _others(lesson: str, attempt: Attempt) -> Node:
    numbers = (
        value_button(
            str(number),
            _OPEN,
            str(number),
            pressed=number == attempt.number,
            aria_label=f"Exercise {number}",
        )
        for number in range(1, len(EXERCISES[lesson]) + 1)
    )
    again = value_button("New numbers", _NEW_NUMBERS, "")
    return element("div.others", "Exercise", *numbers, field(_SEED, attempt.seed), again)


def _said(task: Exercise, place: Place, answer: float | None) -> Node:
    if answer is None:
        return element("p.detail", task.hint)
    verdict: Verdict = task.judge(place.named) if isinstance(task, Goal) else task.judge(answer)
    word = "Right. " if verdict.right else "Not yet. " if isinstance(task, Goal) else "Not quite. "
    return element(
        "p.marked-answer",
        element("b", word),
        verdict.explanation,
        data_right=verdict.right,
        data_testid="verdict",
    )


def _open(state: LearnState, number: str) -> LearnState:
    place = state.settings.lesson
    if not number:
        return state.changed(lesson=place.attempting(None))
    attempt = Attempt.parse(place.name, number)
    if place.attempt and place.attempt.number == attempt.number:
        return state
    seed = place.attempt.seed if place.attempt else None
    return _reseed(state.changed(lesson=place.attempting(attempt)), seed)


def _reseed(state: LearnState, seed: float | None) -> LearnState:
    place = state.settings.lesson
    if place.attempt is None:
        return state
    seed = secrets.randbelow(DRAWN_SEEDS) if seed is None else int(seed)
    return state.changed(lesson=place.attempting(Attempt(place.attempt.number, seed)).set_up())


def _answer(state: LearnState, text: str) -> LearnState:
    place = state.settings.lesson
    if place.attempt is None or place.attempt.seed is None:
        return state
    attempt = place.attempt._replace(answer=ANSWER.parse(text.removesuffix("%")) if text else None)
    place = place.attempting(attempt)
    is_goal = isinstance(exercise(place.name, attempt.number, attempt.seed or 0), Goal)
    return state.changed(lesson=place if is_goal else place.set_up())


def _reveal(state: LearnState, _: str) -> LearnState:
    """Leaving the box has already sent what was typed."""
    attempt = state.settings.lesson.attempt
    if attempt and attempt.answer is None:
        raise ValueError("Type your prediction first.")
    return state


FIELDS = {
    _OPEN: Field(AnyText(), _open),
    _NEW_NUMBERS: Field(AnyText(), lambda state, _: _reseed(state, None)),
    _SEED.name: Field(_SEED, _reseed),
    ANSWER.name: Field(AnyText(), _answer),
    _CHECK: Field(AnyText(), _reveal),
}
