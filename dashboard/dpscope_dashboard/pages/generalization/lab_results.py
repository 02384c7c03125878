"""What the training lab has shown a viewer, and its form in a scenario file."""

import dataclasses
import math
from typing import Any, Self

from dpscope import DPSGD
from dpscope.core.parameters import DATASET_SIZE
from dpscope.generalization.certificates import Certificate, Outcome
from dpscope.generalization.lab_plan import Plan
from dpscope_dashboard.scenario.rules import DATA
from dpscope_dashboard.session.page_work import PageWork
from dpscope_dashboard.text.rounding import counted

OPENED = "another machine or an earlier visit, as a scenario file says"
"""Where a result from a file was computed."""


class LabResults(PageWork):
    key = "lab"

    def __init__(self) -> None:
        self.shown: dict[str, dict[Plan, Outcome]] = {}
        """For each source of data, the latest last. Only these count as tries."""
        self.started: dict[str, Plan] = {}
        """For each source of data, any plan that has shown nothing yet."""

    def record(self, data: str, plan: Plan, outcome: Outcome) -> None:
        earlier = {each: found for each, found in self.shown.get(data, {}).items() if each != plan}
        self.shown[data] = earlier | {plan: outcome}

    def forget(self, upload: str) -> None:
        self.shown.pop(upload, None)
        self.started.pop(upload, None)

    @property
    def description(self) -> str:
        count = sum(map(len, self.shown.values()))
        return f"the certificates of {counted(count, 'lab run')}" if count else ""

    def saved(self) -> list[dict[str, Any]]:
        return [
            {
                "data": data,
                "model": plan.model,
                "tries": plan.tries,
                "runs": [dataclasses.asdict(run) for run in plan.runs],
                "models": [_saved(outcome.tried[run]) for run in plan.runs],
                "best": plan.runs.index(outcome.run),
                "from_dpsgd": _saved(outcome.from_dpsgd),
                "from_nothing": _saved(outcome.from_nothing),
                "training_size": outcome.training_size,
                "held_out_size": outcome.held_out_size,
            }
            for data, results in self.shown.items()
            for plan, outcome in results.items()
        ]

    @classmethod
    def opened(cls, saved: Any) -> Self:
        results = cls()
        try:
            for entry in saved:
                runs = tuple(DPSGD(**run) for run in entry["runs"])
                outcome = Outcome(
                    tried=dict(zip(runs, map(_opened, entry["models"]), strict=True)),
                    run=dict(enumerate(runs))[entry["best"]],
                    from_dpsgd=_opened(entry["from_dpsgd"]),
                    from_nothing=_opened(entry["from_nothing"]),
                    training_size=int(DATASET_SIZE.check(entry["training_size"])),
                    held_out_size=int(DATASET_SIZE.check(entry["held_out_size"])),
                    device=OPENED,
                )
                plan = Plan(runs, entry["model"], entry["tries"])
                results.record(DATA.check(entry["data"]), plan, outcome)
        except (LookupError, TypeError, ValueError, OverflowError):
            raise ValueError("its lab results are damaged.") from None
        return results

    def take_in(self, opened: Self) -> None:
        for data, results in opened.shown.items():
            for plan, outcome in results.items():
                self.record(data, plan, self.shown.get(data, {}).get(plan, outcome))


def _saved(certificate: Certificate) -> dict[str, float | str]:
    """Strict JSON has no infinity."""
    return {name: "inf" if math.isinf(x) else x for name, x in certificate._asdict().items()}


def _opened(saved: Any) -> Certificate:
    found = Certificate(*(float(saved[name]) for name in Certificate._fields))
    shares = found.bound, found.training_error, found.held_out_error
    if not (all(0 <= share <= 1 for share in shares) and found.kappa >= 0 and found.kl >= 0):
        raise ValueError
    return found
