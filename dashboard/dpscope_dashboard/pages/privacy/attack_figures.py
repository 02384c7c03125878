"""Three views of one run: ε as training goes on, δ(ε), and the privacy loss itself."""

import numpy as np

from dpscope.measures.distribution import delta_bounds, loss_density
from dpscope.measures.variants import Spent, epsilon_over_training
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.text.rounding import setting, up
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure

_SHARES = np.linspace(0, 1, 9)[1:] ** 2
"""Where in training ε is worked out. It rises fastest at the start."""


def training_figure(answers: Answers) -> Figure:
    scenario = answers.scenario
    steps = np.unique(np.ceil(_SHARES * scenario.steps)).astype(int).tolist()
    spent = epsilon_over_training(scenario.mechanism, steps, delta=scenario.delta)
    epochs, epsilons = zip(Spent(0, 0), *spent, strict=True)
    hover = [
        f"After {epoch:.3g} epochs: ε ≤ {up(epsilon)}"
        for epoch, epsilon in zip(epochs, epsilons, strict=True)
    ]
    curve = style.line(np.array(epochs), np.array(epsilons), name="ε", colour=style.RUN)
    if scenario.assumptions.scheme.counts_whole_epochs:
        curve["line"]["shape"] = "vh"
    return style.figure(
        [
            curve | {"hovertext": hover, "hoverinfo": "text"},
            _here(epochs[-1], answers.epsilon, f"ε ≤ {up(answers.epsilon)}", "top left"),
        ],
        x={"range": [0, 1.03 * epochs[-1]], "title": style.title("Epochs")},
        y={
            "range": [0, style.steady(1.15 * max(epsilons))],
            "title": style.title("Privacy budget ε"),
        },
        showlegend=False,
    )


def delta_curve_figure(answers: Answers) -> Figure:
    delta, epsilon = answers.scenario.delta, answers.epsilon
    epsilons = np.linspace(0, style.steady(1.15 * epsilon), 101)
    deltas = delta_bounds(answers.scenario.mechanism, epsilons, delta=delta)
    hover = [
        f"At ε = {setting(x)}: δ ≤ {up(y)}"
        for x, y in zip(epsilons.tolist(), deltas.tolist(), strict=True)
    ]
    curve = style.line(epsilons, np.maximum(deltas, 1e-99), name="δ", colour=style.RUN)
    return style.figure(
        [
            curve | {"hovertext": hover, "hoverinfo": "text"},
            _here(epsilon, delta, f"δ = {setting(delta)}  ", "bottom left"),
        ],
        x={"range": [0, epsilons[-1]], "title": style.title("ε")},
        y=style.delta_axis(delta),
        showlegend=False,
    )


def loss_figure(answers: Answers) -> Figure:
    losses, density = loss_density(answers.scenario.mechanism, reaching=1.08 * answers.epsilon)
    curve = style.line(losses, density, name="Density", colour=style.RUN)
    left, right = (style.steady(max(end, 0)) for end in (-losses[0], losses[-1]))
    top = style.steady(1.05 * density.max())
    mark = np.full(2, answers.epsilon), np.array([0, 0.9 * top])
    return style.figure(
        [
            curve | {"fill": "tozeroy", "fillcolor": style.tint(style.RUN)},
            style.line(*mark, name="", colour=style.REFERENCE, dash="dash"),
            style.marker(
                answers.epsilon, 0.9 * top, text="ε ", colour=style.REFERENCE, side="middle left"
            ),
        ],
        x={
            "range": [-left if losses[0] < 0 else 0, right],
            "title": style.title("Privacy loss (nats)"),
        },
        y={"range": [0, top], "title": style.title("Density (estimate)")},
        showlegend=False,
    )


def _here(x: float, y: float, text: str, side: str) -> Figure:
    return style.marker(x, y, text=text, colour=style.RUN, side=side)
