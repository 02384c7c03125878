"""Linear functions that lie below the leakage of every mechanism, and programmes over them.

Mechanisms are tables by count, and cuts are in bits.
"""

import dataclasses
from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import TINY, Floats
from dpscope.leakage.ascent import ascend, standard_starts
from dpscope.leakage.audit import BIT, LOWER_MARGIN, RecordLeakage
from dpscope.leakage.cells import Cells
from dpscope.leakage.channels import datasets
from dpscope.leakage.queries import Query

ASCENT_STEPS = 8
CUTS_A_ROUND = 8
DISTINCT = 0.02
"""Priors that are nearer than this in L1 give much the same cut."""
MARGINAL_SHARE = 1e-6
"""Mixed into a posterior, so that no coefficient is below log₂ of this."""
IDLE_ROUNDS = 12
"""A cut that has not bound for so long leaves the programme, until it is violated again."""
BINDING = 1e-5
"""A multiplier's least share of their sum, for its cut to count as binding."""
LEAST_ENTRY = 1e-8
"""The solver's own precision. Below it, the ratios that set ε would be noise."""


class Relaxation(NamedTuple):
    by_count: Floats
    """The best mechanism, if the cuts were all there is to leakage."""
    lower: float
    """A bound on the true optimum, however inexact the solver."""


class Cuts:
    """What is known so far of leakage as a function of the mechanism."""

    def __init__(self, query: Query, knowledge: float) -> None:
        self._query, self._knowledge = query, knowledge
        self._values = datasets(query.record_sizes).T
        self._cells = Cells(query.exact, query.counts, self._values[0], 0)
        self._starts = standard_starts(self._cells)
        self._winners = self._cells.uniform
        # Leakage is never negative, which is a cut too.
        self._planes: Floats = np.zeros((1, query.costs.size))
        self._idle = np.zeros(1, dtype=np.int64)

    def estimates(self, mechanisms: Floats) -> Floats:
        """The highest cut at each mechanism, which is at most its leakage."""
        flat = mechanisms.reshape(len(mechanisms), -1)
        return np.asarray(np.einsum("mi,ci->mc", flat, self._planes).max(axis=1))

    def explore(self, by_count: Floats) -> None:
        """Add the cuts of the worst priors that a short search finds for this mechanism."""
        cells = dataclasses.replace(self._cells, rows=by_count)
        starts = np.concatenate([self._winners, self._starts], axis=-1)
        priors, history = ascend(cells, starts, self._knowledge, ASCENT_STEPS)
        left, chosen = np.argsort(-history[-1]), list[int]()
        while len(left) and len(chosen) < CUTS_A_ROUND:
            chosen.append(left[0])
            left = left[abs(priors[..., left] - priors[..., left[:1]]).sum(axis=(0, 1)) > DISTINCT]
        self._winners = priors[..., chosen]
        self._add(cells, self._winners)

    def learn(self, by_count: Floats, audit: RecordLeakage) -> None:
        """Add the cut of an audit's prior."""
        cells = Cells(by_count, self._query.counts, self._values[audit.record], audit.record)
        prior = cells.repaired(cells.gather(audit.prior), self._knowledge)
        self._winners = np.concatenate([self._winners, prior], axis=-1)
        self._add(cells, prior)

    def least_leakage(self, max_distortion: float) -> Relaxation:
        """Minimise t, with every cut at most t and the distortion within its budget."""
        planes, costs = self._planes[self._idle < IDLE_ROUNDS], self._query.costs.ravel()
        rows = np.block([[planes, -np.ones((len(planes), 1))], [costs, np.zeros(1)]])
        limits = np.append(np.zeros(len(planes)), max_distortion)
        by_count, multipliers = self._solve(np.append(np.zeros_like(costs), 1), rows, limits)
        multipliers /= max(multipliers[:-1].sum(), 1)
        self._age(by_count, multipliers[:-1])
        return Relaxation(by_count, self._dual(0 * costs, rows[:, :-1], limits, multipliers))

    def least_distortion(self, max_leakage: float) -> Relaxation:
        """Minimise the distortion, with every cut within the budget."""
        planes, costs = self._planes[self._idle < IDLE_ROUNDS], self._query.costs.ravel()
        limits = np.full(len(planes), max_leakage)
        by_count, multipliers = self._solve(costs, planes, limits)
        self._age(by_count, multipliers)
        return Relaxation(by_count, self._dual(costs, planes, limits, multipliers))

    def _add(self, cells: Cells, priors: Floats) -> None:
        _, log_posterior = cells.leakage(priors)
        marginal = np.maximum(priors.sum(axis=1, keepdims=True), TINY)
        ratios = (1 - MARGINAL_SHARE) * np.exp(log_posterior) / marginal + MARGINAL_SHARE
        planes = np.einsum("akj,ayj->jky", priors, np.log(ratios) / BIT)
        self._planes = np.concatenate([self._planes, planes.reshape(len(planes), -1)])
        self._idle = np.append(self._idle, np.zeros(len(planes), dtype=np.int64))

    def _age(self, by_count: Floats, multipliers: Floats) -> None:
        used = np.flatnonzero(self._idle < IDLE_ROUNDS)
        heights = self._planes @ by_count.ravel()
        self._idle += 1
        self._idle[used[multipliers > BINDING * multipliers.sum()]] = 0
        highest = np.argsort(-heights)[:CUTS_A_ROUND]
        self._idle[highest[heights[highest] > heights[used].max()]] = 0
        self._idle[0] = 0

    def _dual(self, objective: Floats, rows: Floats, limits: Floats, multipliers: Floats) -> float:
        """The least of the Lagrangian over all mechanisms, which is taken row by row."""
        prices = (objective + multipliers @ rows).reshape(self._query.costs.shape)
        rounding = LOWER_MARGIN * (1 + multipliers.sum())
        return float(prices.min(axis=1).sum() - multipliers @ limits - rounding)

    def _solve(self, objective: Floats, rows: Floats, limits: Floats) -> tuple[Floats, Floats]:
        """Minimise with `rows @ x ≤ limits`, where x is a mechanism and then any free variables."""
        import clarabel
        from scipy import sparse

        counts, outputs = self._query.costs.shape
        entries = np.eye(counts * outputs, len(objective))
        row_sums = entries.reshape(counts, outputs, -1).sum(axis=1)
        settings = clarabel.DefaultSettings()
        settings.verbose, settings.max_threads = False, 1
        solution = clarabel.DefaultSolver(
            sparse.csc_matrix((len(objective), len(objective))),
            objective,
            sparse.csc_matrix(np.concatenate([row_sums, rows, -entries])),
            np.concatenate([np.ones(counts), limits, np.zeros(len(entries))]),
            [clarabel.ZeroConeT(counts), clarabel.NonnegativeConeT(len(rows) + len(entries))],
            settings,
        ).solve()
        # Whatever the solver's status, what follows makes a mechanism and valid multipliers.
        found, duals = (np.nan_to_num(each, posinf=0) for each in (solution.x, solution.z))
        table = np.clip(found[: len(entries)], LEAST_ENTRY, 1).reshape(counts, outputs)
        multipliers = np.maximum(duals[counts : counts + len(rows)], 0)
        return table / table.sum(axis=1, keepdims=True), multipliers
