"""The five answers as text or JSON."""

import json
import math
import textwrap

import numpy as np

import dpscope
from dpscope.comparison.divergence import DIVERGENCE_ERROR
from dpscope.generalization.risk import beta_for
from dpscope_dashboard import statements
from dpscope_dashboard.answers import BLIND_GUESS, CONFIDENCE, Answers
from dpscope_dashboard.rounding import setting
from dpscope_dashboard.statements import NO_GUARANTEE, Statement

JSON_VERSION = 1
REPORTED_FPR = np.array([1e-4, 1e-3, 1e-2, 0.1, 0.5])
WIDTH = 88


def as_text(answers: Answers) -> str:
    scenario = answers.scenario
    heading = (
        f"dpscope {dpscope.__version__}: DP-SGD with {statements.describe(scenario.run)}\n"
        f"Dataset size {setting(scenario.dataset_size)}, batch size "
        f"{setting(scenario.batch_size)}, epochs {setting(scenario.epochs)}"
    )
    writers = (
        statements.privacy,
        statements.reconstruction,
        statements.generalization,
        statements.membership,
        statements.comparison,
    )
    return "\n\n".join([heading, *(_paragraph(write(answers)) for write in writers)])


def as_json(answers: Answers) -> str:
    scenario, run, floor = answers.scenario, answers.scenario.run, answers.floor
    warning = statements.privacy(answers).warning
    document = {
        "format": "dpscope-report",
        "version": JSON_VERSION,
        "dpscope_version": dpscope.__version__,
        "run": {
            **_run(run),
            "epochs": scenario.epochs,
            "dataset_size": scenario.dataset_size,
            "batch_size": scenario.batch_size,
        },
        "assumptions": {"sampling": "poisson", "neighbours": "add_remove", "training_runs": 1},
        "warnings": [warning] if warning else [],
        "epsilon": _number(answers.epsilon),
        "delta": scenario.delta,
        "tradeoff": {
            "fpr": REPORTED_FPR.tolist(),
            "fnr": dpscope.tradeoff(run, fpr=REPORTED_FPR).tolist(),
            "advantage": answers.advantage,
        },
        "reconstruction": {
            "profile": answers.data_name,
            "confidence": answers.profile.confidence,
            "information_leakage": _number(answers.leakage),
            "relative_error": floor.relative_error,
            "squared_error": floor.squared_error,
            "rmse": floor.rmse,
            "blind_guess": BLIND_GUESS,
            "success": answers.reconstruction_success,
        },
        "generalization": {
            "training_error": scenario.training_error,
            "confidence": CONFIDENCE,
            "beta": round(beta_for(CONFIDENCE), 12),
            "max_information": _number(answers.max_information),
            "risk_bound": answers.risk,
            "average_risk_bound": answers.average_risk,
        },
        "delta_divergence": {
            "baseline": {**_run(scenario.baseline), "epsilon": _number(answers.baseline_epsilon)},
            "run_over_baseline": answers.run_divergence,
            "baseline_over_run": answers.baseline_divergence,
            "error": DIVERGENCE_ERROR,
        },
    }
    return json.dumps(document, indent=2, allow_nan=False)


FORMATS = {"text": as_text, "json": as_json}


def _paragraph(statement: Statement) -> str:
    figure = f"{statement.lead} {statement.figure} {statement.unit}"
    lines = [statement.sentence, statement.assumptions]
    if statement.detail:
        lines.insert(1, f"This rests on {statement.detail}.")
    if statement.warning:
        lines.append(f"Warning: {statement.warning}")
    body = (
        textwrap.fill(line, WIDTH, initial_indent="  ", subsequent_indent="  ") for line in lines
    )
    return "\n".join([f"{statement.title}: {figure if statement.figure else NO_GUARANTEE}", *body])


def _run(run: dpscope.DPSGD) -> dict[str, float]:
    return {name: getattr(run, name) for name in ("sampling_rate", "noise_multiplier", "steps")}


def _number(value: float) -> float | str:
    """Strict JSON has no infinity, and a null could be taken for 0."""
    return "inf" if math.isinf(value) else value
