"""A page's output: a tree of elements that the browser patches into the page.

Strings in the tree become text nodes, so no text can ever be read as markup.
"""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

STATIC = Path(__file__).parent / "static"
"""The component's JavaScript and its shared styles."""

_SAVED_AS = {
    "PNG": "the chart as an image",
    "SVG": "the chart as SVG",
    "CSV": "the chart’s data as CSV",
}

Node: TypeAlias = dict[str, Any]
Child: TypeAlias = Node | str | None
Figure: TypeAlias = dict[str, Any]
"""A Plotly figure in its dictionary form, which is many times quicker to build than an object."""


def element(selector: str, *children: Child, **attributes: str | float | bool | None) -> Node:
    """An element from "tag.class.class". Attributes that are None or False are left out.

    A child that is None keeps its place, so that its neighbours stay put when it appears.

    >>> element("p.note", "Hello", None, aria_live="off")
    {'tag': 'p', 'attributes': {'class': 'dp-note', 'aria-live': 'off'}, 'children': ['Hello', '']}
    """
    tag, classes = _tag_and_classes(selector)
    named = {"class": classes} if classes else {}
    for name, value in attributes.items():
        if value is not None and value is not False:
            named[_html_name(name)] = "true" if value is True else str(value)
    return {"tag": tag, "attributes": named, "children": [child or "" for child in children]}


@functools.lru_cache(maxsize=1024)  # A frame has some 200 elements, of a few dozen kinds.
def _tag_and_classes(selector: str) -> tuple[str, str]:
    tag, *classes = selector.split(".")
    return tag, " ".join(f"dp-{name}" for name in classes)


@functools.cache
def _html_name(keyword: str) -> str:
    return keyword.rstrip("_").replace("_", "-")


def walk(node: Child) -> Iterator[Node]:
    """Every element of a tree, in the order of the page."""
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from walk(child)


def chart(figure: Figure, *, label: str, caption: str | None = None) -> Node:
    """A click on a point whose `customdata` maps settings to values applies them, all or none.

    The chart's CSV has each trace with a name, and takes any `x`, `y` or `z` in its `meta` first.
    A saved picture has the page's settings under it, or else `caption`.
    """
    plot = {
        **element("div.chart", role="img", aria_label=label, data_own_caption=caption),
        "figure": figure,
    }
    buttons = (
        element(
            "button.button", form, type="button", aria_label=f"Save {what}", data_save=form.lower()
        )
        for form, what in _SAVED_AS.items()
    )
    return element("div.plot", plot, element("div.savers", *buttons))


def asset_url(path: str) -> str:
    """Where the browser finds a bundled image."""
    return f"dpscope/assets/{path}"
