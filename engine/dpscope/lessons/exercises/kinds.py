"""The three kinds of exercise, and how each is judged."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple, TypeAlias

from dpscope.mechanisms.sampling.unsampled import rounded_up

Values: TypeAlias = Mapping[str, Any]
"""A lesson's controls, by name."""


def spelt(figure: float) -> str:
    return f"{float(f'{figure:.3g}'):,g}"


def spelt_up(limit: float) -> str:
    """An upper limit, which stays one.

    >>> spelt_up(2.3817), spelt_up(50), spelt_up(1234.5)
    ('2.39', '50', '1,240')
    """
    return rounded_up(limit, digits=3)


def spelt_down(floor: float) -> str:
    """
    >>> spelt_down(2.3877), spelt_down(50), spelt_down(0)
    ('2.38', '50', '0')
    """
    return spelt_up(-floor).removeprefix("-")


class Verdict(NamedTuple):
    right: bool
    explanation: str


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """Predict a number, and then see it."""

    question: str
    truth: float
    unit: str = ""
    tolerance: float = 0
    spell: Callable[[float], str] = spelt
    """How a truth with a tolerance is rounded. A bound takes its safe side."""
    why: str
    values: Values
    """At which the lesson shows the answer."""

    @property
    def hint(self) -> str:
        if not self.tolerance:
            return "The answer is exact."
        return f"Within {self.tolerance:g}{' points' if self.unit == '%' else ''} counts as right."

    def judge(self, answer: float) -> Verdict:
        right = abs(answer - self.truth) <= self.tolerance + 1e-9 * abs(self.truth)
        truth = f"about {self.spell(self.truth)}" if self.tolerance else f"{self.truth:,g}"
        return Verdict(right, f"It is {truth}{self.unit}. {self.why}")


@dataclass(frozen=True, kw_only=True)
class Pick:
    """Predict which of a few outcomes happens, and then see it."""

    question: str
    options: tuple[str, ...]
    truth: int
    """The place of the right one, from 0."""
    why: str
    values: Values
    hint = "Choose one, and the lesson shows what happens."

    def judge(self, answer: float) -> Verdict:
        return Verdict(answer == self.truth, f"{self.options[self.truth]}. {self.why}")


@dataclass(frozen=True, kw_only=True)
class Goal:
    """Move one control until a figure lies in a band around what `solution` gives."""

    task: str
    """The question, up to the band."""
    control: str
    solution: float
    figure: Callable[[Any], float]
    """Of the control's value."""
    spell: Callable[[float], str] = spelt
    """How the figure is rounded. A bound takes its safe side."""
    unit: str = ""
    width: float
    """Of the band on either side, as a share of the figure."""
    why: str
    values: Values
    """Where the controls start. The others must stay there."""
    hint = "The check uses the exact figure. A measured one scatters around it."

    @property
    def band(self) -> tuple[float, float]:
        aim = self.figure(self.solution)
        low, high = (float(f"{aim * (1 + side * self.width):.3g}") for side in (-1, 1))
        return low, high

    @property
    def question(self) -> str:
        low, high = self.band
        return f"{self.task} between {low:,g}{self.unit} and {high:,g}{self.unit}."

    def judge(self, values: Values) -> Verdict:
        for name, start in self.values.items():
            if name != self.control and values[name] != start:
                return Verdict(False, f"Move only one control. Put the other back to {start}.")
        (low, high), found = self.band, self.figure(values[self.control])
        amount = f"about {self.spell(found)}{self.unit}" if found < math.inf else "∞"
        said = f"That gives {amount}"
        if low <= found <= high:
            return Verdict(True, f"{said}. {self.why}")
        return Verdict(
            False, f"{said}, which is too {'low' if found < low else 'high'}. {self.why}"
        )


Exercise: TypeAlias = Prediction | Pick | Goal
Setter: TypeAlias = Callable[[Random], Exercise]


def drawn(random: Random, low: float, high: float) -> float:
    """A number of two digits, evenly on a log scale."""
    return float(f"{low * (high / low) ** random.random():.2g}")
