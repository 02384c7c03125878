"""ε for any mechanism, and how close to the truth it is."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from dpscope.core.backends.numpy_backend import NUMPY
from dpscope.core.cache import CACHE
from dpscope.core.errors import NotCoveredError
from dpscope.core.parameters import DELTA
from dpscope.mechanisms import Mechanism, attained_loss_of, loss_of
from dpscope.pld.loss import PrivacyLoss, is_loose, is_tight
from dpscope.pld.stacked import epsilon_at, measure_all, stackable


class LooseBoundWarning(UserWarning):
    """An ε is a valid upper bound, but may be more than 0.2% above the truth."""


@dataclass(frozen=True, kw_only=True)
class EpsilonBounds:
    """The true ε is at least `lower` and at most `upper`."""

    lower: float
    upper: float

    @property
    def tight(self) -> bool:
        """Whether `upper` is proved to be within 0.2% plus 1e-5 of the truth."""
        return is_tight(self.lower, self.upper)


def epsilon(mechanism: Mechanism, *, delta: float) -> float:
    """An upper bound on the least ε for which `mechanism` is (ε, δ)-differentially private.

    Where it may be more than 0.2% too high, a `LooseBoundWarning` says so.

    >>> from dpscope import Gaussian
    >>> round(epsilon(Gaussian(noise_multiplier=1), delta=1e-5), 4)
    4.3772
    """
    loss, delta = loss_of(mechanism), DELTA.check(delta)
    if is_loose(loss, delta):
        bounds = epsilon_bounds(mechanism, delta=delta)
        warnings.warn(
            f"epsilon = {bounds.upper} is a valid bound, but may be more than 0.2% too high: "
            f"the true value is only known to be at least {bounds.lower}.",
            LooseBoundWarning,
            stacklevel=2,
        )
    return loss.epsilon(delta).value


def epsilon_bounds(mechanism: Mechanism, *, delta: float) -> EpsilonBounds:
    """Bounds on ε from both sides. `upper` is what `epsilon` returns, and alone a guarantee.

    `lower` is what an attack reaches, or 0 where none is known.

    >>> from dpscope import DPSGD
    >>> epsilon_bounds(DPSGD(0.01, 4, 10_000), delta=1e-5)
    EpsilonBounds(lower=0.946..., upper=0.947...)
    """
    upper = upper_epsilon(mechanism, delta=delta)
    lower = lower_epsilon(mechanism, delta=delta) if upper else 0.0
    return EpsilonBounds(lower=lower or 0.0, upper=upper)


def lower_epsilon(mechanism: Mechanism, *, delta: float) -> float | None:
    """The ε that an attack reaches on some neighbouring datasets. None if no attack is known."""
    try:
        return attained_loss_of(mechanism).lower_epsilon(DELTA.check(delta))
    except NotCoveredError:
        return None


def upper_epsilon(mechanism: Mechanism, *, delta: float) -> float:
    """`epsilon`, for callers that report looseness themselves or have no use for it."""
    return loss_of(mechanism).epsilon(DELTA.check(delta)).value


def upper_epsilons(mechanisms: Sequence[Mechanism], *, delta: float) -> list[float]:
    """For the points of a curve. Where they can form a stack, that takes a third of the time."""
    if all(map(stackable, losses := tuple(map(loss_of, mechanisms)))):
        return list(_stacked(losses, DELTA.check(delta)))
    return [upper_epsilon(each, delta=delta) for each in mechanisms]


@CACHE.memoize
def _stacked(losses: tuple[PrivacyLoss, ...], delta: float) -> tuple[float, ...]:
    found: dict[int, float] = {}
    for places, values in measure_all(losses, epsilon_at(delta), NUMPY):
        found |= zip(places, values[:, 0].tolist(), strict=True)
    return tuple(found[place] for place in range(len(losses)))


def loose_bounds(mechanism: Mechanism, *, delta: float) -> EpsilonBounds | None:
    """The bounds, if the upper one may be more than 0.2% too high."""
    loose = is_loose(loss_of(mechanism), DELTA.check(delta))
    return epsilon_bounds(mechanism, delta=delta) if loose else None
