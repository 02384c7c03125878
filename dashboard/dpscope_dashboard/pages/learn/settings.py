"""The lessons, their controls, and the one setting that says where a viewer is among them."""

import dataclasses
import reprlib
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from dpscope.core.parameters import SEED, Choice, Parameter
from dpscope.lessons import budget
from dpscope.lessons.experiments import PLANTED, WATCHED_RUN
from dpscope.lessons.one_count import TRANSFORMS
from dpscope_dashboard.scenario.settings import Settings, spelt, stored
from dpscope_dashboard.text.glossary import GLOSSARY, TERMS
from dpscope_dashboard.ui.state import State


class Lesson(NamedTuple):
    title: str
    question: str
    controls: dict[str, tuple[Parameter | Choice, Any]]
    """Each with its opening value, in the order of a link."""


def _lesson(title: str, question: str, *controls: tuple[Parameter | Choice, Any]) -> Lesson:
    return Lesson(title, question, {rule.name: (rule, value) for rule, value in controls})


def _slider(
    name: str, label: str, low: float, high: float, help_text: str, *, step: float = 0
) -> Parameter:
    """A lesson covers no more than its sliders do."""
    return Parameter(
        name=name,
        label=label,
        help=help_text,
        low=low,
        high=high,
        whole=step >= 1,
        slider=(low, high),
        slider_step=step,
    )


def _epsilon(low: float, high: float, label: str = "Privacy budget") -> Parameter:
    slider = _slider("epsilon", label, low, high, "Lower means more noise, and more privacy.")
    return dataclasses.replace(slider, symbol="ε")


_PEOPLE = dataclasses.replace(
    _slider("people", "People", 100, 100_000, "How many take part in the survey."),
    whole=True,
    counts_things=True,
)
_BUDGET = _slider(
    "budget", "Budget", 0.1, 10, f"The most ε to spend. A query costs {budget.COST}.", step=0.1
)
_ASKED = _slider("queries", "Queries asked", 1, 400, "The same count, again and again.", step=1)
_QUERIES = _slider("queries", "Queries", 1, 100, "Each is a count with Laplace noise.", step=1)
_GROUPS = _slider("groups", "Groups", 5, 30, "Each has its own noisy count.", step=1)
_OVERLAP = _slider("overlap", "Groups a person", 1, 5, "At 1, the groups are disjoint.", step=1)
_TRANSFORM = Choice(
    name="transform",
    label="Transformation",
    options={name: transform.label for name, transform in TRANSFORMS.items()},
)
_FAMILY = _slider("size", "Family size", 1, 10, "The target and their relatives.", step=1)
_CORRELATION = _slider(
    "correlation", "Correlation", 0, 1, "The chance that a relative copies the target.", step=0.05
)
_STEP = _slider("step", "Step", 1, WATCHED_RUN.steps, "Move through the finished run.", step=1)
_CLIP = _slider("clip", "Clipping norm", 0.01, 100, "A new value trains the models again.")
_PLANTED = Choice(name="planted", label="Planted record", options=PLANTED)
_CLIENTS = _slider("clients", "Clients", 3, 30, "Each holds one private number.", step=1)
_SUM = (_CLIENTS, 12), (_epsilon(0.1, 30), 1)
TERM = Choice(name="term", label="Term", options={name: t.title for name, t in TERMS.items()})

LESSONS = {
    "epsilon": _lesson(
        "What ε means",
        "What does ε buy, and what does it cost?",
        (_epsilon(0.05, 20), 1),
        (_PEOPLE, 1000),
    ),
    "budget": _lesson(
        "The budget", "Why must a curator stop answering?", (_BUDGET, 1), (_ASKED, 200)
    ),
    "sequential": _lesson(
        "Sequential composition",
        "What do many queries cost together?",
        (_QUERIES, 60),
        (_epsilon(0.01, 1, "Each query’s"), 0.3),
    ),
    "parallel": _lesson(
        "Parallel composition", "When are more queries free?", (_GROUPS, 12), (_OVERLAP, 1)
    ),
    "postprocessing": _lesson(
        "Post-processing",
        "Can reworking an output help the attacker?",
        (_TRANSFORM, "round"),
        (_epsilon(0.1, 5), 1),
    ),
    "groups": _lesson(
        "Groups and relatives",
        "What if your relatives are in the data too?",
        (_FAMILY, 5),
        (_CORRELATION, 0.8),
    ),
    "dpsgd": _lesson(
        "DP-SGD step by step", "What happens in one step of DP-SGD?", (_STEP, 40), (_CLIP, 1)
    ),
    "membership": _lesson(
        "Membership inference",
        "Can an attacker tell that a record was trained on?",
        (_PLANTED, "marked"),
        (_epsilon(0.5, 30), 1),
    ),
    "leakage": _lesson(
        "Gradient inversion", "Does a gradient give its record away?", (_epsilon(0.5, 1000), 1)
    ),
    "aggregation": _lesson(
        "Secure aggregation", "Is a sum private if its terms are masked?", *_SUM
    ),
    "encryption": _lesson(
        "Homomorphic encryption", "Is a sum private if its terms are encrypted?", *_SUM
    ),
    GLOSSARY: _lesson("Glossary", "What do the words mean?", (TERM, "epsilon")),
}
_NAMES = Choice(name="name", label="Lesson", options={k: v.title for k, v in LESSONS.items()})


@dataclass(frozen=True)
class Place:
    """A lesson, with a value for each of its controls and its seed.

    >>> str(Place.parse("budget:2")), Place.parse("budget:2")["queries"]
    ('budget:2:200:0', 200)
    """

    name: str
    values: tuple[Any, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Values that are left off the end are the opening ones."""
        name, *parts = text.split(":")
        inputs = list(inputs_of(_NAMES.check(name)).values())
        if len(parts) > len(inputs):
            raise ValueError(f"write {':'.join([name, *inputs_of(name)])}.")
        given = [rule.parse(part) for (rule, _), part in zip(inputs, parts, strict=False)]
        values = [*given, *(opening for _, opening in inputs[len(given) :])]
        whole = (isinstance(rule, Parameter) and rule.whole for rule, _ in inputs)
        return cls(name, tuple(int(v) if w else v for v, w in zip(values, whole, strict=True)))

    def __getitem__(self, name: str) -> Any:
        return self._named()[name]

    def __str__(self) -> str:
        return ":".join([self.name, *map(spelt, self.values)])

    def changed(self, **values: Any) -> Self:
        return dataclasses.replace(self, values=tuple((self._named() | values).values()))

    def _named(self) -> dict[str, Any]:
        return dict(zip(inputs_of(self.name), self.values, strict=True))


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
    """What Back returns to: a lesson or a term, and not each value of a control."""
    return str(place) if place.name == GLOSSARY else place.name


@dataclass(frozen=True, kw_only=True)
class LearnSettings(Settings):
    lesson: Place = stored(LESSON, Place.parse("epsilon"), since=3, place=_page_of)


LearnState = State[LearnSettings]
