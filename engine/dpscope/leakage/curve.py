"""Leakage against the adversary's least entropy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dpscope.core.arrays import Floats
from dpscope.core.parameters import Parameter
from dpscope.core.progress import Progress, unwatched
from dpscope.leakage import channels
from dpscope.leakage.audit import Auditor, Effort

SKETCH = Effort(tolerance=0.004, boxes=12_000, steps=12, final_steps=20)
"""The tolerance is about a pixel of a chart that is one bit high."""
POINTS = Parameter(
    name="points", label="Points", help="How many to compute.", low=2, high=200, whole=True
)


@dataclass(frozen=True, kw_only=True, eq=False)
class LeakageCurve:
    """Bounds in bits. Between two points, the left `upper` and the right `lower` hold."""

    min_entropy: Floats
    lower: Floats
    upper: Floats


def leakage_curve(
    channel: ArrayLike,
    *,
    record_sizes: Sequence[int],
    points: int = 25,
    progress: Progress = unwatched,
) -> LeakageCurve:
    """Audit at evenly spaced entropies, from none to the uniform prior's.

    Leakage never rises with the entropy. So an upper bound holds to its right, and a prior's
    leakage is a lower bound up to that prior's own entropy. Points that these settle are skipped.
    """
    auditor = Auditor(channel, record_sizes)
    entropies = np.linspace(0, channels.most_entropy(auditor.sizes), int(POINTS.check(points)))
    lower, upper = np.zeros_like(entropies), np.full_like(entropies, math.inf)
    for index, entropy in enumerate(entropies.tolist()):
        progress(index / len(entropies))
        if upper[index] - lower[index] <= SKETCH.tolerance:
            continue
        found = auditor.audit(entropy, effort=SKETCH, known_upper=float(upper[index]))
        support = found.prior[found.prior > 0]
        reach = -support @ np.log2(support) - channels.ENTROPY_ROUNDING
        covered = entropies <= max(entropy, reach)
        lower[covered] = np.maximum(lower[covered], found.lower)
        upper[index:] = found.upper
    progress(1)
    return LeakageCurve(min_entropy=entropies, lower=lower, upper=upper)
