"""What a page is, and the set of all pages."""

import dataclasses
import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from dpscope.core.parameters import Parameter, Rule
from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.scenario.settings import Settings
from dpscope_dashboard.session.page_work import PageWork
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.session.upload import Files
from dpscope_dashboard.ui.nodes import Child, Node
from dpscope_dashboard.ui.state import State

S = TypeVar("S", bound=Settings)

Action: TypeAlias = Callable[[State[Any]], State[Any]]
"""What a button does. A `ValueError` is shown to the viewer, and no setting changes."""


class Field(NamedTuple):
    """An input that is not simply one setting: a part of one, or one that others follow."""

    rule: Rule
    apply: Callable[[State[Any], Any], State[Any]]


class AnyText:
    """The rule of a `Field` that judges its text later. It keeps that short, and on one line."""

    name, label, longest = "text", "Text", 100

    def check(self, value: object) -> str:
        return " ".join(str(value)[: self.longest].split())

    parse = check


class Arrival(NamedTuple):
    """An upload that has been read."""

    apply: Action
    """What the frame that follows does about it."""
    problem: str | None = None


class Receiver(NamedTuple):
    """How to take uploads of one purpose."""

    read: Callable[[Files, Session], Arrival]
    """It may be slow, and runs apart from frames. A `ValueError` is shown to the viewer."""
    most_bytes: int
    too_large: str
    """What to say of more."""


class Companion(NamedTuple):
    """What one page puts on the others, while the viewer has asked for it."""

    bar: Callable[[State[Any], str, Node], Child]
    """From the other page's state, name and header."""
    fields: Mapping[str, Field]


@dataclass(frozen=True, kw_only=True)
class Page(Generic[S]):
    """Pure functions of a `State`. The component puts the shared controls beside them."""

    title: str
    group: str = ""
    """The menu of the top bar that it is in, if any."""
    settings: type[S]
    header: Callable[[State[S]], Node]
    body: Callable[[State[S]], Node]
    controls: Callable[[State[S]], Node] | None = None
    """What stands in place of the run's sliders, on a page that is not about a run."""
    boxes: tuple[Parameter, ...] = ()
    """The settings to type in under the sliders."""
    tools: tuple[Node, ...] = ()
    """Buttons under those."""
    fields: Mapping[str, Field] = field(default_factory=dict)
    """The page's own inputs, by name. Those for whole settings need no entry."""
    actions: Mapping[str, Action] = field(default_factory=dict)
    """What each `button` of the page does, by name."""
    irreversible: Mapping[str, str] = field(default_factory=dict)
    """For each action that no Undo could take back, the notice to show instead."""
    receivers: Mapping[str, Receiver] = field(default_factory=dict)
    """By purpose, for uploads that are not records, a profile or a scenario."""
    work: type[PageWork] | None = None
    companion: Companion | None = None
    methods: str = ""
    """The maths behind its answers, from the `methods.md` in its folder."""
    styles: str = ""
    """From the `page.css` in its folder."""


class Pages(dict[str, Page[Any]]):
    """The pages by name, in the top bar's order. A name is a folder and a route."""

    def __init__(self, package: str, *names: str) -> None:
        loaded = {name: _loaded(f"{package}.{name}") for name in names}
        self.companions = [page.companion for page in loaded.values() if page.companion]
        common = {key: each for bar in self.companions for key, each in bar.fields.items()}
        super().__init__(
            {
                name: dataclasses.replace(page, fields={**common, **page.fields})
                for name, page in loaded.items()
            }
        )
        self.titles = {name: page.title for name, page in self.items()}
        self.opening = Choices.opening(*(page.settings for page in self.values()))
        self.kinds_of_work = [page.work for page in self.values() if page.work]


def _loaded(package: str) -> Page[Any]:
    module = importlib.import_module(f"{package}.page")

    def text(name: str) -> str:
        path = Path(str(module.__file__)).with_name(name)
        return path.read_text(encoding="utf-8") if path.exists() else ""

    page: Page[Any] = module.PAGE
    return dataclasses.replace(
        page,
        methods=text("methods.md"),
        styles=text("page.css"),
        receivers={key: _for_page(page, each) for key, each in page.receivers.items()},
    )


def _for_page(page: Page[Any], receiver: Receiver) -> Receiver:
    """Any page's frame may claim an upload. It acts on the state of the page that it was for."""

    def read(files: Files, session: Session) -> Arrival:
        arrival = receiver.read(files, session)

        def apply(state: State[Any]) -> State[Any]:
            return state.with_choices(arrival.apply(state.seen_from(page.settings)).choices)

        return arrival._replace(apply=apply)

    return receiver._replace(read=read)
