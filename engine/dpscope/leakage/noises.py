"""The usual ways to add noise to a query, and what a mechanism costs."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from dpscope.core.arrays import Floats, Integers
from dpscope.core.parameters import PURE_EPSILON, Choice, Parameter
from dpscope.leakage.ceilings import flipped_records
from dpscope.leakage.channels import actual_epsilon, read_only
from dpscope.leakage.queries import MODULI, QUERY, RECORDS, Query

NOISE = Choice(
    name="noise",
    label="Noise",
    options={
        "symmetric": "Randomized response",
        "laplace": "Laplace",
        "exponential": "Exponential mechanism",
        "flip_records": "Flip each record",
        "z_channel": "One-sided flip",
    },
)
FLIP = Parameter(
    name="flip",
    label="Flip probability",
    symbol="θ",
    help="The chance that the noise changes the answer, or each record.",
    low=0,
    high=1,
    slider=(0, 0.5),
)
NOMINAL_EPSILON = dataclasses.replace(
    PURE_EPSILON, help="The ε that sets the scale of the noise. The actual ε can differ."
)
STRENGTHS = dict.fromkeys(NOISE.options, FLIP) | dict.fromkeys(
    ("laplace", "exponential"), NOMINAL_EPSILON
)
"""The one parameter of each noise."""
BUDGET_SHARE = 1 - 1e-12
"""What is spent of a budget, so that rounding cannot overdraw it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class QueryMechanism:
    """A way to answer a query, with its costs."""

    channel: Floats = field(repr=False)
    """One row a dataset, and one column an output."""
    distortion: float
    """The mean error under the uniform prior."""
    worst_distortion: float
    """The mean error on the dataset where it is largest."""
    epsilon: float
    """The least ε for which it is ε-DP when one record is replaced. It may be infinite."""


def assessed(query: Query, channel: Floats, *, answers: Integers | None = None) -> QueryMechanism:
    """`answers` is what each output stands for, where that is not its own number."""
    errors = query.errors[query.counts]
    by_dataset = (channel * (errors if answers is None else errors[:, answers])).sum(axis=1)
    return QueryMechanism(
        channel=read_only(channel),
        distortion=float(by_dataset.mean()),
        worst_distortion=float(by_dataset.max()),
        epsilon=actual_epsilon(channel, query.record_sizes),
    )


def noisy_query(query: Query, noise: str, strength: float) -> QueryMechanism:
    """`strength` is the noise's parameter in `STRENGTHS`.

    >>> parity = noisy_query(Query("parity", 3), "laplace", 3.219)
    >>> round(parity.distortion, 3), round(parity.epsilon, 2)
    (0.1, 2.2)
    """
    strength = STRENGTHS[NOISE.check(noise)].check(strength)
    if noise == "flip_records":  # The reader puts the query to the flipped records.
        channel = flipped_records(query.records, strength)
        return assessed(query, channel, answers=query.answers[query.counts])
    return assessed(query, BY_COUNT[noise](query, strength)[query.counts])


def nominal_epsilon(query: Query, noise: str, distortion: float) -> float:
    """The ε at which Laplace or exponential noise has this distortion, or else the nearest."""
    from scipy.optimize import brentq  # It would double the time to import dpscope.

    def excess(epsilon: float) -> float:
        return query.distortion(BY_COUNT[noise](query, epsilon)) - BUDGET_SHARE * distortion

    if query.distortion(BY_COUNT[noise](query, 0)) <= distortion:
        return 0.0
    if excess(NOMINAL_EPSILON.high) >= 0:
        return float(NOMINAL_EPSILON.high)
    return brentq(excess, 0, NOMINAL_EPSILON.high, xtol=1e-14, maxiter=500)


def _symmetric(query: Query, flip: float) -> Floats:
    return np.where(query.exact, 1 - flip, flip / (query.outputs - 1))


def _z_channel(query: Query, flip: float) -> Floats:
    """Any answer becomes 0 with chance `flip`."""
    table = (1 - flip) * query.exact
    table[:, 0] += flip
    return table


def _exponential(query: Query, epsilon: float) -> Floats:
    weights = np.exp(-epsilon * query.errors / 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _laplace(query: Query, epsilon: float) -> Floats:
    """Noise of scale 1/ε, rounded. It wraps around a modulus above 2, and is otherwise clamped."""
    shifts = np.arange(query.outputs) - query.answers[:, None]
    if MODULI.get(query.name, 0) > 2:
        return _wrapped_laplace(query.outputs, epsilon)[shifts % query.outputs]
    beyond = np.exp(-epsilon * abs(abs(shifts) - 0.5)) / 2
    table = np.where(shifts == 0, -math.expm1(-epsilon / 2), -math.expm1(-epsilon) * beyond)
    table[:, [0, -1]] = np.where(shifts == 0, 1 - beyond, beyond)[:, [0, -1]]
    return table


def _wrapped_laplace(modulus: int, epsilon: float) -> Floats:
    """The chance of each residue: a geometric series on either side of 0."""
    if epsilon == 0:
        return np.full(modulus, 1 / modulus)
    residues = np.arange(modulus)
    first_terms = np.exp(-epsilon * (modulus - residues)) + np.exp(
        -epsilon * np.where(residues, residues, modulus)
    )
    chances: Floats = first_terms * math.sinh(epsilon / 2) / -math.expm1(-epsilon * modulus)
    chances[0] -= math.expm1(-epsilon / 2)
    return chances


BY_COUNT: dict[str, Callable[[Query, float], Floats]] = {
    "symmetric": _symmetric,
    "laplace": _laplace,
    "exponential": _exponential,
    "z_channel": _z_channel,
}
BASELINES = ("laplace", "exponential")


def as_answers(
    channel: Floats, record_sizes: tuple[int, ...], *, expected: str
) -> list[tuple[Query, QueryMechanism]]:
    """The built-in queries that a table answers, with output i standing for the answer i.

    It answers those on which it beats ignoring the data, and the `expected` one at a tie.
    """
    if set(record_sizes) != {2} or not RECORDS.low <= len(record_sizes) <= RECORDS.high:
        return []
    queries = (Query(name, len(record_sizes)) for name in QUERY.options)
    found = [(each, assessed(each, channel)) for each in queries if each.outputs == len(channel.T)]
    return [
        (query, mechanism)
        for query, mechanism in found
        if (ratio := round(mechanism.distortion / query.blind_distortion, 9)) < 1
        or (ratio == 1 and query.name == expected)
    ]
