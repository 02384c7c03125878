"""The one setting that says where a viewer is among the lessons and their exercises."""

import dataclasses
import reprlib
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from dpscope.core.parameters import SEED, Choice, Parameter
from dpscope.lessons.exercises import EXERCISES, exercise
from dpscope_dashboard.pages.learn.course import LESSONS
from dpscope_dashboard.scenario.settings import Settings, spelt, stored
from dpscope_dashboard.text.glossary import GLOSSARY
from dpscope_dashboard.ui.state import State

_NAMES = Choice(name="name", label="Lesson", options={k: v.title for k, v in LESSONS.items()})
ANSWER = Parameter(
    name="answer",
    label="Your answer",
    help="What you expect, before you see it.",
    low=-1e9,
    high=1e9,
    counts_things=True,
)
_NUMBER = Parameter(name="exercise", label="Exercise", help="", low=1, high=1, whole=True)


class Attempt(NamedTuple):
    """At one of a lesson's exercises."""

    number: int
    seed: int | None = None
    """None until the viewer has drawn numbers of their own."""
    answer: float | None = None
    """A number, the place of an option, or 1 to have the controls checked."""

    @classmethod
    def parse(cls, lesson: str, text: str) -> Self:
        if lesson not in EXERCISES or len(parts := text.split(":")) > len(cls._fields):
            raise ValueError("after a lesson, write ~exercise:seed:answer.")
        rules = dataclasses.replace(_NUMBER, high=len(EXERCISES[lesson])), SEED
        whole = [int(rule.parse(part)) for rule, part in zip(rules, parts, strict=False)]
        return cls(*whole, *map(ANSWER.parse, parts[len(rules) :]))

    def __str__(self) -> str:
        return ":".join(spelt(part) for part in self if part is not None)


@dataclass(frozen=True)
class Place:
    """A lesson, with a value for each of its controls and its seed, and any exercise.

    >>> str(Place.parse("budget:2")), Place.parse("budget:2")["queries"]
    ('budget:2:200:0', 200)
    """

    name: str
    values: tuple[Any, ...]
    attempt: Attempt | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Values that are left off the end are the opening ones. With none, an exercise's own."""
        lesson, is_exercise, attempt = text.partition("~")
        name, *parts = lesson.split(":")
        inputs = list(inputs_of(_NAMES.check(name)).values())
        if len(parts) > len(inputs):
            raise ValueError(f"write {':'.join([name, *inputs_of(name)])}.")
        given = [rule.parse(part) for (rule, _), part in zip(inputs, parts, strict=False)]
        values = [*given, *(opening for _, opening in inputs[len(given) :])]
        whole = (isinstance(rule, Parameter) and rule.whole for rule, _ in inputs)
        place = cls(name, tuple(int(v) if w else v for v, w in zip(values, whole, strict=True)))
        if not is_exercise:
            return place
        place = place.attempting(Attempt.parse(name, attempt))
        return place if parts else place.set_up()

    def __getitem__(self, name: str) -> Any:
        return self.named[name]

    def __str__(self) -> str:
        lesson = ":".join([self.name, *map(spelt, self.values)])
        return f"{lesson}~{self.attempt}" if self.attempt else lesson

    @property
    def named(self) -> dict[str, Any]:
        return dict(zip(inputs_of(self.name), self.values, strict=True))

    @property
    def short(self) -> str:
        """The least text that opens it. An exercise then draws new numbers for each viewer."""
        if self.attempt:
            return f"{self.name}~{self.attempt.number}"
        parts = str(self).split(":")
        texts = (":".join(parts[:count]) for count in range(1, len(parts) + 1))
        return next(text for text in texts if self.parse(text) == self)

    def changed(self, **values: Any) -> Self:
        return dataclasses.replace(self, values=tuple((self.named | values).values()))

    def attempting(self, attempt: Attempt | None) -> Self:
        return dataclasses.replace(self, attempt=attempt)

    def set_up(self) -> Self:
        """With the controls where its exercise wants them."""
        if self.attempt is None or self.attempt.seed is None:
            return self
        return self.changed(**exercise(self.name, self.attempt.number, self.attempt.seed).values)


def inputs_of(lesson: str) -> dict[str, tuple[Parameter | Choice, Any]]:
    controls = LESSONS[lesson].controls
    return controls if lesson == GLOSSARY else {**controls, SEED.name: (SEED, 0)}


class _PlaceRule:
    name, label = "lesson", "Lesson"

    def check(self, value: object) -> Place:
        return self.parse(str(value))

    def parse(self, text: str) -> Place:
        try:
            return Place.parse(text)
        except ValueError as error:
            raise ValueError(f"lesson cannot be {reprlib.repr(text)}: {error}") from None


LESSON = _PlaceRule()


def _page_of(place: Place) -> str:
    """What Back returns to: a lesson, an exercise or a term, and not each value of a control."""
    return place.short if place.attempt or place.name == GLOSSARY else place.name


@dataclass(frozen=True, kw_only=True)
class LearnSettings(Settings):
    lesson: Place = stored(LESSON, Place.parse("epsilon"), since=3, place=_page_of)


LearnState = State[LearnSettings]
