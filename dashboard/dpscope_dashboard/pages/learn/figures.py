"""The charts of the lessons' experiments.

Blue is what has differential privacy, orange what it is set against, and grey a reference.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.lessons import survey
from dpscope.lessons.budget import Averaging
from dpscope.lessons.composition import Parallel, Sequential
from dpscope.lessons.experiments import LINE_UP, GradientInversion, Model
from dpscope.lessons.scoring import RATES, Attack, Histograms, Limit
from dpscope.lessons.sums import LARGEST, HiddenSum
from dpscope_dashboard.pages.learn.chart_parts import SHARES, dots, joined, lesson_figure, log_axis
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure
from dpscope_dashboard.ui.style import BASELINE, HERE, REFERENCE, RUN

SHOWN_ROUNDS = 250


def attack_figure(
    attacks: Mapping[str, Attack], limits: Mapping[str, Limit], *, flagged: str = "Members caught"
) -> Figure:
    """The first attack is the lesson's subject, and the first limit is the one that binds."""
    traces = [style.line(RATES, RATES, name="Guessing", colour=REFERENCE, dash="dot", legendrank=3)]
    for (name, attack), colour in reversed(
        list(zip(attacks.items(), (RUN, BASELINE), strict=False))
    ):
        edge: dict[str, Any] = {"colour": colour, "line": {"width": 0}, "showlegend": False}
        band: dict[str, Any] = {"fill": "tonexty", "fillcolor": style.tint(colour)}
        traces += [
            style.line(RATES, attack.lower, name=f"{name}, at least", **edge),
            style.line(RATES, attack.upper, name=f"{name}, at most", **edge, **band),
            style.line(RATES, attack.tpr, name=name, colour=colour, legendrank=2),
        ]
    for (name, limit), colour in zip(limits.items(), (HERE, BASELINE), strict=False):
        traces.append(
            style.line(RATES, limit.tpr, name=name, colour=colour, dash="dash", legendrank=1)
        )
    return lesson_figure(traces, (style.FALSE_ALARMS, SHARES), (flagged, SHARES))


def outputs_figure(
    outputs: Histograms, present: str, absent: str, *, axis: str, of: str = "releases"
) -> Figure:
    traces = [
        style.line(outputs.centres, shares, name=name, colour=colour, fill="tozeroy")
        for shares, name, colour in (
            (outputs.present, present, RUN),
            (outputs.absent, absent, BASELINE),
        )
    ]
    for trace in traces:
        colour = trace["line"]["color"]
        if outputs.discrete:
            trace |= {"type": "bar", "marker": {"color": colour}}
        else:
            trace["fillcolor"], trace["line"]["shape"] = style.tint(colour), "hvh"
    top = 1.25 * max(outputs.present.max(), outputs.absent.max())
    shares = {"tickformat": ".1~%", "range": [0, float(top)]}
    values = {"tickvals": outputs.centres.tolist()} if len(outputs.centres) <= 12 else {}
    return lesson_figure(traces, (axis, values), (f"Share of {of}", shares), corner=(1, 1))


def errors_figure(found: survey.Survey, epsilon: float) -> Figure:
    least, epsilons = 0.03, survey.EPSILONS
    sweep = np.array(found.sweep).T
    traces = []
    for name, colour, errors, here in zip(
        ("Randomized response", "Noisy count"), (BASELINE, RUN), sweep, found.errors, strict=True
    ):
        # Where no answer was flipped the error is off the foot of a log scale.
        traces.append(
            style.line(epsilons, np.maximum(errors, least / 10), name=name, colour=colour)
        )
        traces.append(
            style.marker(epsilon, max(here, least), text="", colour=colour, side="top right")
        )
    low, high = float(epsilons[0]), float(epsilons[-1])
    ranges = (("Strong", low, 1), ("Weak", 10, high))
    shade = {
        "type": "rect",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"width": 0},
        "layer": "below",
    }
    return lesson_figure(
        traces,
        ("ε", log_axis(low, high)),
        ("Error, in people", log_axis(least, 10_000)),
        corner=(0, 0),
        shapes=[
            {**shade, "x0": start, "x1": end, "fillcolor": style.tint(REFERENCE)}
            for _, start, end in ranges
        ],
        annotations=[
            {**style.rule_label(math.log10(start * end) / 2, name), "yanchor": "top"}
            for name, start, end in ranges
        ],
    )


def averaging_figure(found: Averaging) -> Figure:
    asked, answered = _counted(found.unguarded.means), len(found.guarded.means)
    guarded = (
        found.guarded.means[np.minimum(asked, answered).astype(int) - 1] if answered else asked[:0]
    )
    traces = [
        dots(asked, found.unguarded.answers, name="Single answers", colour=REFERENCE, size=5),
        joined(asked, found.unguarded.means, name="Mean, no budget", colour=BASELINE),
        joined(asked[: len(guarded)], guarded, name="Mean, with the budget", colour=RUN),
    ]
    counts = {"range": [found.truth - 24, found.truth + 16]}
    return lesson_figure(
        traces,
        ("Queries asked", log_axis(0.9, max(1.1 * len(asked), 10))),
        ("Count", counts),
        corner=(0, 0),
        shapes=[style.rule(y=found.truth)],
    )


def spending_figure(found: Averaging, budget: float) -> Figure:
    asked = _counted(found.guarded.spent)
    traces = [
        joined(asked, found.unguarded.spent, name="No budget", colour=BASELINE),
        joined(asked, found.guarded.spent, name="With the budget", colour=RUN),
    ]
    return lesson_figure(
        traces,
        ("Queries asked", log_axis(0.9, max(1.1 * len(asked), 10))),
        ("ε spent", {"range": [-0.1 * budget, 3 * budget]}),
        corner=(0, 1),
        shapes=[style.rule(y=budget)],
    )


def accounts_figure(found: Sequential, queries: int) -> Figure:
    traces = []
    for name, colour, account in (
        ("Simple sum", BASELINE, found.simple),
        ("Tight accounting", RUN, found.tight),
    ):
        counts, epsilons = np.array(list(account.items())).T
        traces.append(joined(counts, epsilons, name=name, colour=colour))
    return lesson_figure(
        traces,
        ("Queries", {}),
        ("Total ε", {"rangemode": "tozero"}),
        corner=(0, 1),
        shapes=[style.rule(x=queries)],
    )


def groups_figure(found: Parallel) -> Figure:
    groups = _counted(found.released)
    traces = [
        {
            "type": "bar",
            "name": name,
            "x": groups[chosen].tolist(),
            "y": found.counts[chosen].tolist(),
            "width": 0.8,
            "marker": {"color": colour, "opacity": 0.55},
            "hoverinfo": "skip",
        }
        for name, colour, chosen in (
            ("Groups with the target", BASELINE, found.moved > 0),
            ("Other groups", REFERENCE, found.moved == 0),
        )
    ]
    traces.append(dots(groups, found.released, name="Released counts", colour=RUN, size=10))
    people = {"range": [0, 1.4 * float(found.released.max())]}
    return lesson_figure(
        traces, ("Group", {}), ("People", people), corner=(1, 1), barmode="overlay"
    )


def learning_figure(models: list[Model], step: int) -> Figure:
    traces = []
    for model, colour in zip(models, (RUN, BASELINE, HERE), strict=True):
        name, here = f"{model.size:,} weights", float(model.accuracy[step - 1])
        traces.append(
            style.line(_counted(model.accuracy), model.accuracy, name=name, colour=colour)
        )
        traces.append(style.marker(step, here, text="", colour=colour, side="top left"))
    return lesson_figure(
        traces, ("Step", {}), ("Accuracy on new digits", SHARES), shapes=[style.rule(x=step)]
    )


def line_up_figure(found: GradientInversion, epsilon: float) -> Figure:
    epsilons, results = np.array(list(found.private)), list(found.private.values())
    picked = np.array([each.picked.accuracy for each in results])
    limits = np.array([each.most_picked for each in results])
    margin = {"type": "constant", "value": found.exposed.picked.margin, "color": RUN}
    traces = [
        style.line(
            epsilons,
            limits,
            name="Limit",
            colour=HERE,
            dash="dash",
            mode="markers",
            marker={"color": HERE, "symbol": "triangle-down", "size": 12},
            cliponaxis=False,
        ),
        joined(epsilons, picked, name="Measured", colour=RUN) | {"error_y": margin},
        style.line(
            epsilons,
            np.full_like(epsilons, 1 / LINE_UP),
            name="Guessing",
            colour=REFERENCE,
            dash="dot",
        ),
    ]
    return lesson_figure(
        traces,
        ("ε", log_axis(0.4, 1300)),
        ("Picked out", {**SHARES, "range": [0, 1.08]}),
        corner=(1, 0.2),
        shapes=[style.rule(x=epsilon)],
    )


def inference_figure(found: HiddenSum) -> Figure:
    targets = found.targets[:SHOWN_ROUNDS]
    plain, noisy = (leak.inferred[:SHOWN_ROUNDS] for leak in found.inferences)
    traces = [
        dots(targets, noisy, name="With noise", colour=RUN, size=6),
        dots(targets, plain, name="Without noise", colour=BASELINE, size=6),
    ]
    reach = max(2.5 * found.inferences[1].error, 20)
    values = {"range": [-reach, LARGEST + 1.4 * reach]}
    return lesson_figure(
        traces, ("Client 1’s value", {}), ("Inferred value", values), corner=(0, 1)
    )


def ruled(figure: Figure, x: float) -> Figure:
    return {**figure, "layout": {**figure["layout"], "shapes": [style.rule(x=x)]}}


def _counted(values: Floats) -> Floats:
    return np.arange(1.0, len(values) + 1)
