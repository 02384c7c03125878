"""The lessons in their order, each with its question and its controls."""

import dataclasses
from typing import Any, NamedTuple

from dpscope.core.parameters import Choice, Parameter
from dpscope.lessons import budget
from dpscope.lessons.experiments import PLANTED, WATCHED_RUN
from dpscope.lessons.one_count import TRANSFORMS
from dpscope_dashboard.text.glossary import GLOSSARY, TERMS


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
_DELTA = dataclasses.replace(
    _slider("delta", "Delta", 1e-9, 0.01, "The chance that ε leaves uncovered."), symbol="δ"
)
_CROWD = dataclasses.replace(
    _PEOPLE, help="Each has one record.", high=1e6, slider=(_PEOPLE.low, 1e6)
)
_FALSE_ALARMS = _slider(
    "fpr", "False alarms", 0.01, 0.5, "The share of non-members wrongly flagged.", step=0.01
)
_BATCHES = _slider("batches", "Batches", 1, 100, "How many steps make up the epoch.", step=1)
_NOISE = dataclasses.replace(
    _slider("noise", "Noise", 0.3, 2, "In units of the clipping norm.", step=0.05), symbol="σ"
)
_ANSWERS = _slider("answers", "Answers a record", 1, 100, "Each is a fair coin toss.", step=1)
_RULES = dataclasses.replace(
    _slider("rules", "Rules tried", 10, 1000, "The learner picks one of them.", step=10),
    counts_things=True,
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
    "delta": _lesson(
        "What δ allows", "What can go wrong with chance δ?", (_DELTA, 1e-5), (_CROWD, 100_000)
    ),
    "tradeoff": _lesson(
        "Trade-off curves",
        "Does the same ε mean the same risk?",
        (_epsilon(0.25, 8), 2),
        (_FALSE_ALARMS, 0.1),
    ),
    "dpsgd": _lesson(
        "DP-SGD step by step", "What happens in one step of DP-SGD?", (_STEP, 40), (_CLIP, 1)
    ),
    "subsampling": _lesson(
        "Sampling and shuffling",
        "Why does sampling protect, and shuffling not?",
        (_BATCHES, 100),
        (_NOISE, 0.6),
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
    "floor": _lesson(
        "The reconstruction floor",
        "Why can no attacker rebuild a record?",
        (_epsilon(0.5, 100), 10),
        (_ANSWERS, 20),
    ),
    "overfitting": _lesson(
        "Overfitting",
        "Why does privacy limit overfitting?",
        (_epsilon(0.02, 5), 0.1),
        (_RULES, 200),
    ),
    "aggregation": _lesson(
        "Secure aggregation", "Is a sum private if its terms are masked?", *_SUM
    ),
    "encryption": _lesson(
        "Homomorphic encryption", "Is a sum private if its terms are encrypted?", *_SUM
    ),
    GLOSSARY: _lesson("Glossary", "What do the words mean?", (TERM, "epsilon")),
}
