"""What stands in for a result that is on its way, was cancelled, or cannot be had."""

from typing import Any

from dpscope.reconstruction.backbone import MEGABYTES, URL, MissingWeightsError
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.session.jobs import Status
from dpscope_dashboard.text.statement import NOT_COVERED
from dpscope_dashboard.ui.cards import panel
from dpscope_dashboard.ui.controls import button
from dpscope_dashboard.ui.nodes import Node, element
from dpscope_dashboard.ui.state import State


def stand_in(title: str, status: Status[Any], note: str = "") -> Node:
    """`note` says what the wait is for."""
    if status.unfinished:
        bar = element(
            "progress", value=status.progress or None, aria_label="Progress", aria_busy=True
        )
        purpose = element("p.note", note) if note else None
        return panel(f"{title}…", bar, purpose, tool=button("Cancel", action="cancel"))
    if isinstance(status.error, MissingWeightsError):
        return panel(
            "LPIPS needs AlexNet’s weights",
            element(
                "p.note",
                f"dpscope can fetch them ({MEGABYTES} MB) from {URL}, which is the only time that "
                "it uses the network. Or save that file yourself, and start dpscope with "
                "--lpips-weights FILE. The published LPIPS profiles, in the Data menu, need no "
                "weights.",
            ),
            tool=button("Download the weights", action="download", main=True),
        )
    reason = element("p.note", str(status.error or "You cancelled it."), data_testid="reason")
    return panel(f"{title}: no result", reason, tool=button("Try again", action="retry"))


def not_covered(reason: str) -> Node:
    return panel(NOT_COVERED, element("p.note", reason, data_testid="reason"))


def record_not_covered(answers: Answers) -> Node:
    """In place of a tab that rests on leakage about one record."""
    if answers.scenario.assumptions.group_size == 1:
        return not_covered(str(answers.record_refusal))
    advice = (
        "On the Privacy page, under Assumptions and People, sample people in place of records. Or "
        "set “Records a person” to 1, if that is true of your data."
    )
    return panel("Several records a person are not covered", element("p.note", advice))


def _cancel(state: State[Any]) -> State[Any]:
    state.session.may_download = False
    for jobs in state.session.all_jobs:
        jobs.cancel()
    return state


def _retry(state: State[Any]) -> State[Any]:
    state.session.may_download = False
    for jobs in state.session.all_jobs:
        jobs.retry()
    return state


def _download(state: State[Any]) -> State[Any]:
    _retry(state).session.may_download = True
    return state


ACTIONS = {"cancel": _cancel, "retry": _retry, "download": _download}
