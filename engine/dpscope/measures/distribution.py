"""The shape of the privacy loss, for drawing."""

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.mechanisms import Mechanism, loss_of
from dpscope.pld.curve import chord_masses

BINS = 90
UNSEEN = 1e-4
"""The share of the distribution that may lie off each end of the picture."""


def loss_density(mechanism: Mechanism, *, reaching: float) -> tuple[Floats, Floats]:
    """An estimate of the loss's density when the record is present, at even steps to `reaching`.

    It is read off δ(ε): positive losses from removing the record, negative ones from adding it.
    """
    curves = loss_of(mechanism).curves()
    remove, add = curves.remove, curves.add
    top = max(reaching, _faded_at(remove.epsilons, remove.deltas))
    # P(L < −l) ≈ e^−l·Q(L < −l), and δ(l) of adding a record follows the latter.
    bottom = -_faded_at(add.epsilons, np.exp(-add.epsilons) * add.deltas)
    if remove.deltas[0] > 1 - UNSEEN:
        bottom = remove.epsilons[np.argmax(remove.deltas < 1 - UNSEEN) - 1]
    width = (top - bottom) / BINS
    places = np.arange(np.floor(bottom / width) - 2, np.ceil(top / width) + 2)
    losses = width * places
    deltas = np.where(
        losses >= 0,
        remove.at(np.abs(losses)),
        # δ at a negative ε, from the other direction.
        1 - np.exp(np.minimum(losses, 0)) * (1 - add.at(np.abs(losses))),
    )
    return losses[1:-1], np.maximum(chord_masses(losses, deltas)[:-1], 0) / width


def delta_bounds(mechanism: Mechanism, epsilons: Floats, *, delta: float) -> Floats:
    """Upper bounds on δ(ε), kept sharp down to `delta`."""
    loss = loss_of(mechanism)
    deltas = loss.curves().worst.at(epsilons)
    return np.minimum(deltas, loss.tail_curve(delta).at(epsilons)) if delta < 1e-7 else deltas


def _faded_at(losses: Floats, tail: Floats) -> float:
    """The first positive loss at which a falling `tail` has all but reached its last value."""
    faded = tail[1:] - tail[-1] <= UNSEEN * (tail[0] - tail[-1])
    return float(losses[1:][np.argmax(faded)])
