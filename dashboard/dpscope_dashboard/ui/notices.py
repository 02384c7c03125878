"""Telling the viewer what a change did beyond its own control, and offering it back."""

from collections.abc import Mapping
from typing import TypedDict

from dpscope.core.parameters import Choice, Parameter
from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.scenario.link import as_query
from dpscope_dashboard.scenario.rules import TRAINING_ERROR_SOURCE
from dpscope_dashboard.text.rounding import setting
from dpscope_dashboard.ui.changes import Change
from dpscope_dashboard.ui.controls import UPLOADED
from dpscope_dashboard.ui.nodes import Child, Node, element

MOST_NAMED = 12


class Notice(TypedDict):
    """It stays, on any page, until the next change that does more than look elsewhere."""

    tree: Node
    refused: bool
    """A refusal is in its frame's own tree too. This copy serves once its place is gone."""


def notice_of(
    change: Change, before: Choices, after: Choices, irreversible: Mapping[str, str]
) -> Notice | None:
    """None if the change altered only the one setting that its control shows."""
    if change.kind == "action" and change.name in irreversible:
        return Notice(tree=_strip(irreversible[change.name], None), refused=False)
    if change.kind in ("undo", "history") or before == after:
        return None
    now = after.texts
    earlier = {key: text for key, text in before.texts.items() if text != now[key]}
    # The source of the training error goes with that error, and needs no mention beside it.
    changed = [key for key in earlier if key != TRAINING_ERROR_SOURCE.name]
    if len(changed) < 2 and change.kind != "action":
        return None
    named = [_described(key, before) for key in changed or earlier if key != change.name]
    if len(named) > MOST_NAMED:
        named[MOST_NAMED:] = [f"and {len(named) - MOST_NAMED} more"]
    lead = "That also changed" if change.name in earlier else "That changed"
    if change.name == UPLOADED:
        lead = "What you uploaded is now in use. It changed"
    undo = element(
        "button.button",
        "Undo",
        type="button",
        value=as_query(earlier),
        data_kind="undo",
        data_name="",
    )
    return Notice(tree=_strip(f"{lead}: {', '.join(named)}.", undo), refused=False)


def refusal(message: str) -> Notice:
    return Notice(tree=_strip(f"Nothing was changed. {message}", None), refused=True)


def _described(key: str, before: Choices) -> str:
    rule, value = before.settings[key].rule, before[key]
    if isinstance(rule, Parameter):
        return f"{rule.label} (was {setting(value)})"
    if isinstance(rule, Choice):
        return f"{rule.label} (was {rule.options[value]})"
    return rule.label


def _strip(text: str, undo: Child) -> Node:
    dismiss = element("button.button", "Dismiss", type="button", data_dismiss=True)
    return element("div.notice", element("p", text, data_testid="notice"), undo, dismiss)
