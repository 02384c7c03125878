"""The most that a mechanism leaks about one record, as a certified interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from dpscope.core.arrays import Floats
from dpscope.core.progress import Progress, between, unwatched
from dpscope.leakage import channels
from dpscope.leakage.ascent import Ascent, ascend, softened, standard_starts
from dpscope.leakage.branching import branch
from dpscope.leakage.ceilings import CAPACITY_GAP, capacity, flip_ceiling, flip_of
from dpscope.leakage.cells import Cells, distinct_records

BIT = math.log(2)
"""In nats."""
UPPER_MARGIN = 1e-9
LOWER_MARGIN = 1e-12
"""Allowances in bits for rounding. The lower bound is one short sum, and needs less."""
BOX_CELLS = 100
"""Past this many cells and sides over all records, there are fewer boxes, to bound the time."""


@dataclass(frozen=True, kw_only=True)
class Effort:
    tolerance: float = 1e-3
    """The width in bits at which to stop."""
    boxes: int = 60_000
    steps: int = 30
    """Of the ascent from every start."""
    final_steps: int = 300
    """Of the ascent from the best of them."""


FULL = Effort()


@dataclass(frozen=True, kw_only=True, eq=False)
class RecordLeakage:
    """Bounds in bits on the most that any allowed adversary learns about one record."""

    lower: float
    """What `prior` leaks about `record`."""
    upper: float
    record: int
    """Counted from 0."""
    prior: Floats = field(repr=False)
    """The worst prior found, with a probability for each row of the channel."""
    ascent: tuple[float, ...] = field(repr=False)
    """The lower bound after each step of the search. It ends at `lower`."""


def max_record_leakage(
    channel: ArrayLike,
    *,
    record_sizes: Sequence[int],
    min_entropy: float,
    progress: Progress = unwatched,
) -> RecordLeakage:
    """Bound the largest I(record; output), over records and priors of at least `min_entropy` bits.

    `channel` has a row of output probabilities for each dataset, with the first record most
    significant. The quantity is that of Wu et al. (arXiv 2602.00689). The work is limited, so the
    interval may be wider than the 0.001 bits aimed for. It always holds the true value.

    >>> parity = [[0.9, 0.1], [0.1, 0.9], [0.1, 0.9], [0.9, 0.1]]
    >>> found = max_record_leakage(parity, record_sizes=(2, 2), min_entropy=1.5)
    >>> round(found.lower, 4), found.upper - found.lower < 0.0011
    (0.3027, True)
    """
    return Auditor(channel, record_sizes).audit(min_entropy, progress=progress)


class Auditor:
    """Audits one channel, and keeps what does not depend on the adversary."""

    def __init__(self, channel: ArrayLike, record_sizes: Sequence[int]) -> None:
        self.sizes = channels.check_sizes(record_sizes)
        table = channels.check_channel(channel, self.sizes)
        self._flip = flip_of(table, self.sizes)
        records = distinct_records(table, self.sizes)
        # Flipping treats all records alike, though it gives each another table of cells.
        self._records = records if self._flip is None else records[:1]
        self._capacities = {cells: capacity(cells) for cells in self._records}

    def audit(
        self,
        min_entropy: float,
        *,
        effort: Effort = FULL,
        known_upper: float = math.inf,
        progress: Progress = unwatched,
    ) -> RecordLeakage:
        """`known_upper` is a bound in bits that the caller has proved."""
        knowledge = channels.knowledge(min_entropy, self.sizes)
        known_upper = min(known_upper, math.ceil(math.log2(max(self.sizes))))
        ceilings = {
            cells: min(self._ceiling(cells, knowledge), known_upper * BIT)
            for cells in self._records
        }
        records = sorted(ceilings, key=ceilings.__getitem__, reverse=True)
        progress(0)
        worst, best = records[0], self._search(records[0], knowledge, effort)
        for cells in records[1:]:
            progress(0)
            if ceilings[cells] > best.leakage:
                found = self._search(cells, knowledge, effort)
                if found.leakage > best.leakage:
                    worst, best = cells, found

        tolerance = effort.tolerance * BIT
        unsettled = [cells for cells in records if ceilings[cells] > best.leakage + tolerance]
        boxes = self._boxes_each(unsettled, effort)
        for index, cells in enumerate(unsettled):
            ceilings[cells], prior = branch(
                cells,
                knowledge,
                lower=best.leakage,
                ceiling=ceilings[cells],
                tolerance=tolerance,
                max_boxes=boxes,
                progress=between(progress, index / len(unsettled), (index + 1) / len(unsettled)),
            )
            if prior is not None:
                worst, best = cells, _continued(cells, best, prior, knowledge, effort.final_steps)
        progress(1)
        ascent = np.maximum(best.history[:, 0] / BIT - LOWER_MARGIN, 0).tolist()
        return RecordLeakage(
            lower=ascent[-1],
            upper=min(max(*ceilings.values(), 0) / BIT + UPPER_MARGIN, known_upper),
            record=worst.record,
            prior=channels.read_only(worst.spread(best.priors)),
            ascent=tuple(ascent),
        )

    def _ceiling(self, cells: Cells, knowledge: float) -> float:
        if knowledge == 0:
            return float(cells.leakage(cells.uniform)[0][0])
        ceiling = self._capacities[cells].ceiling
        if self._flip is None:
            return ceiling
        return min(ceiling, flip_ceiling(len(self.sizes), self._flip, knowledge))

    def _search(self, cells: Cells, knowledge: float, effort: Effort) -> Ascent:
        """The best prior that ascents find for one record."""
        ceiling, peak = self._capacities[cells]
        feasible = cells.repaired(peak, knowledge)
        starts = softened(cells, peak)
        if cells.leakage(feasible)[0][0] < ceiling - 2 * CAPACITY_GAP:
            starts = np.concatenate([starts, standard_starts(cells)], axis=-1)
        best = ascend(cells, starts, knowledge, effort.steps).winner()
        if cells.leakage(feasible)[0][0] > best.leakage:
            return _continued(cells, best, feasible, knowledge, effort.final_steps)
        return _continued(cells, best, best.priors, knowledge, effort.final_steps)

    def _boxes_each(self, records: list[Cells], effort: Effort) -> int:
        if self._flip is not None or not records:
            return 0  # With an output for every dataset, branching gains nothing.
        size = sum(len(cells.counts) * sum(cells.rows.shape) for cells in records)
        return min(effort.boxes, effort.boxes * BOX_CELLS // size)


def _continued(cells: Cells, past: Ascent, start: Floats, knowledge: float, steps: int) -> Ascent:
    """`past`, followed by an ascent from a prior that is at least as good."""
    priors, history = ascend(cells, start, knowledge, steps)
    earlier = past.history[past.history[:, 0] < history[0, 0]]
    return Ascent(priors, np.concatenate([earlier, history]))
