"""Every input, declared once. Validation, sliders, links and flags derive from here."""

import dataclasses
import math
import numbers
import re
import reprlib
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from dpscope.core.arrays import Floats

_THOUSANDS = re.compile(r"[1-9]\d{0,2}([, \u00a0\u202f]\d{3})+(\.\d+)?")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """A number that the user supplies, with the range on which the engine vouches for it."""

    name: str
    label: str
    help: str
    low: float
    high: float
    symbol: str = ""
    low_excluded: bool = False
    high_excluded: bool = False
    zero_allowed: bool = False
    whole: bool = False
    counts_things: bool = False
    """Whether text such as "60,000" is read as sixty thousand."""
    slider: tuple[float, float] | None = None
    slider_step: float = 0
    """The distance between a slider's stops. At 0 they lie on a log scale."""

    @property
    def valid_range(self) -> str:
        """The range in words.

        >>> NOISE_MULTIPLIER.valid_range
        '0 or a number from 0.01 to 10,000'
        """
        low, high = _spell(self.low), _spell(self.high)
        if self.low_excluded or self.high_excluded:
            start = "above" if self.low_excluded else "of at least"
            end = "below" if self.high_excluded else "at most"
            span = f"{start} {low} and {end} {high}"
        else:
            span = f"from {low} to {high}"
        kind = "a whole number" if self.whole else "a number"
        return f"{'0 or ' if self.zero_allowed else ''}{kind} {span}"

    def check(self, value: object) -> float:
        """Return `value` as a float, or raise a `ValueError` that names the fault."""
        if isinstance(value, bool) or not isinstance(value, (float, int, numbers.Real)):
            raise self.error(value)
        try:
            number = float(value)
        except OverflowError:
            raise self.error(value) from None
        if not self._admits(number):
            raise self.error(value)
        return number + 0.0  # Turns -0.0 into 0.0.

    def check_all(self, values: ArrayLike) -> Floats:
        """`check`, for a number or an array of them."""
        try:
            array = np.asarray(values)
        except ValueError:
            raise self.error(values) from None
        if array.dtype.kind not in "fiu":
            raise self.error(values)
        # Where 0 is allowed apart, the gap above it is not.
        for part in (array, array[array > 0]) if self.zero_allowed else (array,):
            if part.size:
                self.check(part.min().item())
                self.check(part.max().item())
        return array.astype(np.float64)

    def parse(self, text: str) -> float:
        """Read a number as a person types it.

        >>> DATASET_SIZE.parse("60,000"), TRAINING_ERROR.parse("10%")
        (60000.0, 0.1)
        """
        plain = text.strip().replace("−", "-")
        if self.counts_things and _DOTTED_THOUSANDS.fullmatch(plain):
            raise self.error(text, advice="That could mean thousands: write it without the point.")
        if self.counts_things and _THOUSANDS.fullmatch(plain):
            plain = re.sub(r"[^\d.]", "", plain)
        if self.high <= 1 and plain.endswith("%"):
            plain = plain[:-1].rstrip() + "e-2"
        try:
            number = float(plain)
        except ValueError:
            advice = "Write decimals with a point." if "," in plain else ""
            raise self.error(text, advice=advice) from None
        # Text such as 1e-999 underflows, and must not pass for a zero.
        underflowed = number == 0 and re.match(r"[^eE]*[1-9]", plain)
        if underflowed or not self._admits(number):
            raise self.error(text)
        return number + 0.0

    def error(self, value: object, *, advice: str = "") -> ValueError:
        shown = str(value) if isinstance(value, float) else reprlib.repr(value)
        message = f"{self.name} must be {self.valid_range}, got {shown}. {advice}"
        return ValueError(message.rstrip())

    def _admits(self, number: float) -> bool:
        """Written so that NaN fails every comparison."""
        if number == 0 and self.zero_allowed:
            return True
        above = number > self.low if self.low_excluded else number >= self.low
        below = number < self.high if self.high_excluded else number <= self.high
        return above and below and (not self.whole or number == math.floor(number))


@dataclass(frozen=True, kw_only=True)
class Choice:
    """A setting with a few named values, each with its label."""

    name: str
    label: str
    options: dict[str, str]
    help: str = ""

    def check(self, value: object) -> str:
        if not isinstance(value, str) or value not in self.options:
            known = " or ".join(self.options)
            raise ValueError(f"{self.name} must be {known}, got {reprlib.repr(value)}.")
        return value

    parse = check


@dataclass(frozen=True)
class Switch:
    """An option that is True or False."""

    name: str
    label: str

    def check(self, value: object) -> bool:
        if not isinstance(value, (bool, np.bool_)):
            raise ValueError(f"{self.name} must be True or False, got {reprlib.repr(value)}.")
        return bool(value)

    parse = check


class Rule(Protocol):
    """How to check one named setting, and how to read it from text."""

    @property
    def name(self) -> str: ...

    @property
    def label(self) -> str: ...

    def check(self, value: object) -> Any: ...

    def parse(self, text: str, /) -> Any: ...


def check_fields(instance: object, *rules: Rule) -> None:
    """Check the fields of a frozen dataclass, and give each number its plain Python type."""
    for rule in rules:
        value = rule.check(getattr(instance, rule.name))
        whole = isinstance(rule, Parameter) and rule.whole
        object.__setattr__(instance, rule.name, int(value) if whole else value)


def _spell(number: float) -> str:
    if 0.01 <= number < 1e6:
        return f"{number:,g}"
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{number:g}")


SAMPLING_RATE = Parameter(
    name="sampling_rate",
    label="Sampling rate",
    symbol="q",
    help="The chance that a given record joins a given step: batch size ÷ dataset size.",
    low=1e-9,
    high=1,
    slider=(1e-5, 1),
)
NOISE_MULTIPLIER = Parameter(
    name="noise_multiplier",
    label="Noise multiplier",
    symbol="σ",
    help="The standard deviation of the noise added to each step, in units of the clipping norm.",
    low=0.01,
    high=1e4,
    zero_allowed=True,
    slider=(0.3, 100),
)
EPOCHS = Parameter(
    name="epochs",
    label="Epochs",
    help="How many times training uses each record, on average.",
    low=0,
    low_excluded=True,
    high=1e8,
    slider=(1, 1000),
)
STEPS = Parameter(
    name="steps",
    label="Steps",
    symbol="T",
    help="The number of noisy updates: epochs ÷ sampling rate, rounded up.",
    low=1,
    high=1e8,
    whole=True,
    counts_things=True,
)
DATASET_SIZE = Parameter(
    name="dataset_size",
    label="Dataset size",
    symbol="n",
    help="The number of training records.",
    low=1,
    high=1e12,
    whole=True,
    counts_things=True,
)
BATCH_SIZE = Parameter(
    name="batch_size",
    label="Batch size",
    help="All records behind one noisy update. With gradient accumulation: device batch × "
    "accumulation steps × devices.",
    low=0,
    low_excluded=True,
    high=1e12,
    counts_things=True,
)
DELTA = Parameter(
    name="delta",
    label="Delta",
    symbol="δ",
    help="The small chance left uncovered by ε. Keep it well below 1 ÷ dataset size.",
    low=1e-20,
    high=1,
    high_excluded=True,
)
TRAINING_ERROR = Parameter(
    name="training_error",
    label="Training error",
    help="The share of its training records that your model gets wrong, from 0 to 1.",
    low=0,
    high=1,
)
POSTERIOR_KL = Parameter(
    name="posterior_kl",
    label="Posterior’s KL",
    help="In nats: how far a randomized model has moved from the prior that DP-SGD learned.",
    low=0,
    high=1e15,
    counts_things=True,
)
SCALE = Parameter(
    name="scale",
    label="Scale",
    symbol="b",
    help="The scale of Laplace noise, in units of the query's sensitivity.",
    low=0.01,
    high=1e4,
    zero_allowed=True,
    slider=(0.1, 100),
)
FPR = Parameter(
    name="fpr",
    label="False-positive rate",
    help="The share of non-members that an attacker wrongly calls members.",
    low=0,
    high=1,
)
BETA = Parameter(
    name="beta",
    label="Beta",
    symbol="β",
    help="The probability that a bound on max-information leaves uncovered.",
    low=1e-9,
    high=1,
    high_excluded=True,
)
CONFIDENCE = Parameter(
    name="confidence",
    label="Confidence",
    help="The probability with which a statistical bound holds.",
    low=0,
    low_excluded=True,
    high=0.999999,
)
SEED = Parameter(
    name="seed",
    label="Seed",
    help="Fixes the random choices, so that a result can be repeated.",
    low=0,
    high=1e15,
    whole=True,
)
MIN_RECORDS = 6
"""Two records to choose a profile's scale, and two pairs to estimate a variance."""
SPACE = Choice(
    name="space",
    label="Space",
    options={
        "pixel": "Pixels",
        "region": "A region",
        "lpips": "LPIPS",
        "features": "Features",
        "labels": "Labels",
        "table": "Whole row",
    },
)
GROUP_SIZE = Parameter(
    name="group_size",
    label="Records a person",
    symbol="k",
    help="The most records that one person has in the data. The guarantee covers them together.",
    low=1,
    high=1e6,
    whole=True,
    counts_things=True,
)
RUNS = Parameter(
    name="runs",
    label="Training runs",
    symbol="K",
    help="Every run on this data that had a say in what you release, tuning included. Each is "
    "counted at these settings, so none may have less noise, a larger batch or more steps.",
    low=1,
    high=1e6,
    whole=True,
    counts_things=True,
)
REPEAT = dataclasses.replace(STEPS, name="repeat", label="Repeat", symbol="", help="")
PURE_EPSILON = Parameter(
    name="epsilon",
    label="Epsilon",
    symbol="ε",
    help="The logarithm of the most by which one record can change the odds of an output.",
    low=1e-4,
    high=100,
    zero_allowed=True,
    slider=(0.01, 10),
)
FAILURE = dataclasses.replace(DELTA, zero_allowed=True, help="The chance of revealing a record.")
HYPER_PRIOR = Choice(
    name="hyper_prior",
    label="Hyper-prior",
    options={"uniform": "Uniform", "jeffreys": "Jeffreys", "u_quadratic": "U-quadratic"},
)
