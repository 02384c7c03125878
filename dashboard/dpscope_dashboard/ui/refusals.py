"""Saying why a change was not made, in the page's own words."""

import re

from dpscope.core.parameters import BATCH_SIZE, STEPS
from dpscope.planning.targets import TARGETS
from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.ui.nodes import Node, element, walk

# A name without an underscore is also a plain word, and is a name only where it leads.
_NAMES = re.compile(r"^\w+|\b[a-z]+(_[a-z]+)+\b")


def in_page_words(message: str, choices: Choices) -> str:
    """The engine names arguments, and the page has labels."""
    labels = {
        **{name: rule.label.removeprefix("Target ") for name, rule in TARGETS.items()},
        **{key: setting.rule.label for key, setting in choices.settings.items()},
        **{rule.name: rule.label for rule in (BATCH_SIZE, STEPS)},
    }
    text = _NAMES.sub(
        lambda name: labels[name[0]].lower() if name[0] in labels else name[0], message
    )
    return text[0].upper() + text[1:] if text[0].isascii() else text


def show_refusal(tree: Node, name: str, text: str) -> None:
    """Put `text` at the control `name`, or else under the page's title."""
    for node in walk(tree):
        if node["attributes"].get("data-control") == name:
            text += f" It stays at {node['attributes']['data-shown']}."
            node["children"][-2] = element("p.problem", text, role="alert", data_refusal=True)
            return
    header = tree["children"][0]
    header["children"].append(element("p.problem.lesson", text, role="alert", data_refusal=True))
