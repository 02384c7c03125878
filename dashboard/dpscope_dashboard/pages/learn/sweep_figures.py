"""Charts that follow a lesson's result along one of its controls."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dpscope.lessons import error_floor, failure_chance
from dpscope.lessons.error_floor import Rebuilt
from dpscope.lessons.failure_chance import DELTAS, Lottery
from dpscope.lessons.overfitting import Overfitting
from dpscope.lessons.subsampling import Amplification
from dpscope_dashboard.pages.learn.chart_parts import SHARES, dots, joined, lesson_figure, log_axis
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure
from dpscope_dashboard.ui.style import BASELINE, HERE, RUN

_DELTAS = "δ", {**style.log_range(5e-10, 0.02), "exponentformat": "power", "dtick": 2}
_WRONG = "Answers wrong", {"range": [-0.02, 0.55], "tickformat": ".0%", "dtick": 0.1}


def exposure_figure(found: Lottery, delta: float, people: int) -> Figure:
    deltas = np.geomspace(DELTAS[0], DELTAS[-1], 71)
    chances = [failure_chance.chance_of_exposure(each, people) for each in deltas.tolist()]
    traces = [
        style.line(deltas, np.array(chances), name="Exact", colour=BASELINE),
        dots(DELTAS, found.sweep, name="Measured", colour=RUN, size=9),
        _here(delta, found.exposing.accuracy),
    ]
    shares = {**SHARES, "range": [-0.05, 1.05]}
    return lesson_figure(traces, _DELTAS, ("Someone exposed", shares), corner=(0, 1))


def noise_figure(found: Lottery, delta: float) -> Figure:
    traces = [joined(DELTAS, found.noises, name="Gaussian", colour=RUN), _here(delta, found.noise)]
    return lesson_figure(traces, _DELTAS, ("Noise, in people", {"range": [0, 6]}), showlegend=False)


def amplification_figure(found: Amplification, batches: int) -> Figure:
    counts, epsilons = np.array(list(found.epsilons.items())).T
    flat = np.full_like(counts, found.shuffled_epsilon)
    traces = [
        style.line(counts, flat, name="Shuffling", colour=BASELINE),
        joined(counts, epsilons, name="Poisson sampling", colour=RUN),
        _here(batches, found.epsilons[batches]),
    ]
    top = style.steady(1.15 * float(epsilons.max()))
    return lesson_figure(
        traces, ("Batches", log_axis(0.9, 115)), ("ε", {"range": [0, top]}), corner=(0, 0)
    )


def bits_figure(found: Rebuilt, answers: int) -> Figure:
    errors, leaked = error_floor.ERRORS, min(found.leaked_bits, 1.1 * answers)
    traces = [
        style.line(errors, error_floor.bits_needed(answers), name="Needed", colour=BASELINE),
        style.line(errors, np.full_like(errors, leaked), name="Leaked, at most", colour=RUN),
        _here(found.floor, min(leaked, answers)),
    ]
    traces[1]["meta"] = {"y": [found.leaked_bits] * len(errors)}
    bits = {"range": [-0.05 * answers, 1.25 * answers]}
    return lesson_figure(traces, _WRONG, ("Bits", bits), corner=(1, 1))


def floor_figure(sweep: Mapping[float, Rebuilt], epsilon: float) -> Figure:
    epsilons = np.array(list(sweep))
    wrong, floors = np.array([(each.wrong.accuracy, each.floor) for each in sweep.values()]).T
    traces = [
        joined(epsilons, wrong, name="Measured", colour=RUN),
        style.line(epsilons, floors, name="Floor", colour=HERE, dash="dash"),
        _here(epsilon, sweep[epsilon].floor),
    ]
    return lesson_figure(traces, ("ε", log_axis(0.45, 115)), _WRONG, corner=(0, 0))


def gap_figure(found: Overfitting, epsilon: float) -> Figure:
    epsilons = np.array(list(found.gaps))
    measured, limits = 100 * np.array(list(found.gaps.values())).T
    bare = np.full_like(epsilons, 100 * found.bare_gap)
    traces = [
        style.line(epsilons, bare, name="Without DP", colour=BASELINE),
        style.line(epsilons, limits, name="Limit", colour=HERE, dash="dash"),
        joined(epsilons, measured, name="With DP", colour=RUN),
        _here(epsilon, 100 * found.gaps[epsilon].measured),
    ]
    points = "Gap, in points", {"range": [-2, 26]}
    return lesson_figure(traces, ("ε", log_axis(0.018, 5.6)), points, corner=(0, 1))


def _here(x: float, y: float) -> dict[str, Any]:
    return style.marker(x, y, text="", colour=HERE, side="top right")
