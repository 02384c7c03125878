"""A page's frames, as the browser gets them.

Settings are given by their keys in a link, and a `session` may be among them.
"""

import base64
import time

from dpscope_dashboard.pages.brief.exports import Brief
from dpscope_dashboard.pages.registry import PAGES
from dpscope_dashboard.scenario import link
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.ui import uploads
from dpscope_dashboard.ui.changes import Change
from dpscope_dashboard.ui.frame import draw
from dpscope_dashboard.ui.nodes import walk as nodes
from dpscope_dashboard.ui.state import State
from tests.cases import PATIENCE


def chosen(session=None, **settings):
    return PAGES.opening.replaced(settings)


def state_of(page, session=None, **settings):
    return State(chosen(**settings), session or Session(), PAGES[page].settings)


def read_link(query):
    return link.read_link(query, PAGES.opening)


def frame(page, change=None, session=None, **settings):
    return draw(
        PAGES, page, link.write_link(chosen(**settings)), change and Change(*change), session
    )


def follow(page, drawn, change=None, session=None):
    """The frame that comes after `drawn`."""
    return draw(PAGES, page, drawn["link"], change and Change(*change), session)


def finished(page, **settings):
    """The frame once no background work is left."""
    settings.setdefault("session", Session())
    end = time.monotonic() + PATIENCE
    while marked(drawn := frame(page, **settings), "aria-busy"):
        assert time.monotonic() < end, "The page is still busy."
        time.sleep(0.05)
    return drawn


def choices_after(page, *change, **settings):
    return read_link(frame(page, change, **settings)["link"]).choices


def after(page, *change, **settings):
    return choices_after(page, *change, **settings).scenario


def send(session, *files, purpose=None, room=2**31):
    """Upload files, each a name and its content. The action "uploaded" then claims them."""
    own = {name: each for page in PAGES.values() for name, each in page.receivers.items()}
    own |= uploads.copy_receivers(PAGES)
    receiver = own[purpose] if purpose else uploads.data_receiver(PAGES, lambda _: room)
    return uploads.receive(receiver, files, session)


def notice(drawn):
    """The text of a frame's notice, and the change that its Undo button sends."""
    parts = {node["tag"]: node for node in reversed(list(nodes(drawn["notice"]["tree"])))}
    return text(parts["p"]), ("undo", "", parts["button"]["attributes"].get("value"))


def text(node):
    return node if isinstance(node, str) else "".join(map(text, node["children"]))


def marked(drawn, attribute):
    found = (node for node in nodes(drawn["tree"]) if attribute in node["attributes"])
    return {
        node["attributes"][attribute]: node["attributes"].get("value", "")
        if node["tag"] == "input"
        else text(node)
        for node in found
    }


def downloads(drawn):
    """The files that a frame offers, by name. All but slides are text."""
    links = (node["attributes"] for node in nodes(drawn["tree"]))
    files = {
        link["download"]: base64.b64decode(link["href"].partition(",")[2])
        for link in links
        if "download" in link
    }
    return {name: each if name.endswith(".pptx") else each.decode() for name, each in files.items()}


def figures(drawn):
    return [node["figure"] for node in nodes(drawn["tree"]) if "figure" in node]


def brief_of(answers, **settings):
    """With its appendix, for a scenario that no link need hold."""
    return Brief.of(answers, chosen(brief_appendix="yes", **settings))


def loader_figures(chart):
    """By loader, the figure at the end of its row."""
    names = (name.replace("<br>", " ") for name in chart["layout"]["yaxis"]["ticktext"])
    return dict(zip(names, chart["data"][-1]["text"], strict=True))
