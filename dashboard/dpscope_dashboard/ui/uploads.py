"""Uploads of records, profiles and scenarios, on whichever page they were made."""

from collections.abc import Callable
from functools import partial
from typing import Any

import orjson

from dpscope.core.documents import MAX_BYTES
from dpscope.core.progress import watched
from dpscope.records.limits import MAX_INPUT_BYTES
from dpscope_dashboard.answers.data import with_data
from dpscope_dashboard.session.jobs import CLOSING
from dpscope_dashboard.session.own_exports import refuse_exports
from dpscope_dashboard.session.page_work import KeptWork
from dpscope_dashboard.session.scenario_file import is_scenario, read_scenario
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.session.upload import Files, Upload
from dpscope_dashboard.ui.page import Arrival, Pages, Receiver
from dpscope_dashboard.ui.state import State

CUT_SHORT = "The upload did not arrive whole, so what was here before is still shown. Try again."
MOST_ARRIVALS = 4
"""Of those that no frame has claimed, as when their tab was reloaded, the oldest go."""
NAMES_BYTES = 2**26
"""Room for the names of the files."""
_TAB = "reconstruction_tab"


def data_receiver(pages: Pages, room: Callable[[Session], int]) -> Receiver:
    """`room` says how many more bytes of records the server can hold for a session."""

    def read(files: Files, session: Session) -> Arrival:
        refuse_exports(files)
        if is_scenario(files):
            saved = read_scenario(*files[0], pages.opening, pages.kinds_of_work)
            return Arrival(lambda state: state.with_choices(saved.open_in(state.session)))
        session.add(upload := Upload.read(files, partial(room, session)))
        return Arrival(partial(choose_data, name=upload.name, is_new=True))

    too_large = f"The upload is past the limit of {MAX_INPUT_BYTES // 2**30} GiB. Use a sample."
    return Receiver(read, MAX_INPUT_BYTES + NAMES_BYTES, too_large)


def copy_receivers(pages: Pages) -> dict[str, Receiver]:
    """For the browser's copies of work. They act at once, before any change that is waiting."""

    def read(kind: type[KeptWork], files: Files, session: Session) -> Arrival:
        opened = kind.opened(orjson.loads(files[0][1]))
        session.work(kind).take_in(opened)
        return Arrival(lambda state: state)

    return {
        f"kept-{kind.key}": Receiver(partial(read, kind), 4 * MAX_BYTES, "The copy is too large.")
        for kind in pages.kinds_of_work
        if issubclass(kind, KeptWork)
    }


def receive(receiver: Receiver, files: Files, session: Session, ticket: str = "") -> str | None:
    """Read an upload, and leave the result for the frame with its ticket. Returns any problem."""
    try:
        with watched(_unless_closing):
            arrival = receiver.read(files, session)
    except ValueError as error:
        arrival = refused(str(error))
    leave(arrival, session, ticket)
    return arrival.problem


def _unless_closing(_: float | None) -> None:
    if CLOSING.is_set():
        raise ValueError(CUT_SHORT)


def leave(arrival: Arrival, session: Session, ticket: str) -> None:
    session.arrivals[ticket] = arrival
    for old in list(session.arrivals)[:-MOST_ARRIVALS]:
        session.arrivals.pop(old, None)


def claim(ticket: str, state: State[Any]) -> State[Any]:
    """Act on the upload with this ticket, and never on one that another request left."""
    arrival: Arrival = state.session.arrivals.pop(ticket, refused(CUT_SHORT))
    return arrival.apply(state)


def refused(problem: str) -> Arrival:
    def refuse(_: State[Any]) -> State[Any]:
        raise ValueError(problem)

    return Arrival(refuse, problem)


def choose_data(state: State[Any], name: str, *, is_new: bool = False) -> State[Any]:
    """Reconstruction then opens a table at its columns, or at its preview if it `is_new`."""
    state = state.with_scenario(with_data(state.scenario, state.session, name))
    data = state.answers.data
    if data.is_table:
        has_preview = data.read or data.reading
        return state.changed(**{_TAB: "data" if is_new and has_preview else "columns"})
    return state.changed(**{_TAB: "floor"}) if state.choices[_TAB] == "columns" else state
