"""A view's frames, as the browser gets them."""

import time

from dpscope_dashboard.live.frame import Change, draw
from dpscope_dashboard.serving.desk import Desk
from dpscope_dashboard.state.link import read_link, write_link
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.views import VIEWS


def frame(view, change=None, **settings):
    scenario = Scenario(**settings)
    return draw(VIEWS[view], write_link(scenario), change and Change(*change), scenario.desk)


def finished(view, **settings):
    """The frame once no background work is left."""
    settings.setdefault("desk", Desk())
    for _ in range(900):
        if not marked(drawn := frame(view, **settings), "aria-busy"):
            return drawn
        time.sleep(0.1)
    raise TimeoutError


def after(view, *change, **settings):
    return read_link(frame(view, change, **settings)["link"]).scenario


def nodes(node):
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from nodes(child)


def text(node):
    return node if isinstance(node, str) else "".join(map(text, node["children"]))


def marked(drawn, attribute):
    found = (node for node in nodes(drawn["tree"]) if attribute in node["attributes"])
    return {node["attributes"][attribute]: text(node) for node in found}


def figures(drawn):
    return [node["figure"] for node in nodes(drawn["tree"]) if "figure" in node]
