"""What links, scenario files, changes and uploads promise. A check says whether it was accepted."""

import json
import math
import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Any
from unittest import mock

import dpscope
from dpscope.reconstruction.profile import parse_profile, profile_text
from dpscope_dashboard.answers.data import SUMMING_UP, data_of
from dpscope_dashboard.pages.registry import PAGES
from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.scenario.link import read_link, write_link
from dpscope_dashboard.scenario.settings import declared
from dpscope_dashboard.server import bodies, routes
from dpscope_dashboard.session.scenario_file import read_scenario, scenario_text
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.session.upload import Files, Upload
from dpscope_dashboard.ui import uploads
from dpscope_dashboard.ui.changes import Change, meaning
from dpscope_dashboard.ui.controls import UPLOADED
from dpscope_dashboard.ui.frame import Frame, draw
from scripts.fuzz.checks import MAX_MESSAGE, check_message, require, unless_refused
from scripts.fuzz.dashboard_inputs import TABS, Post
from tests.cases import PATIENCE
from tests.frames import notice, text

RECEIVERS = {
    routes.RECORDS: uploads.data_receiver(PAGES, lambda _: 2**31),
    **{purpose: each for page in PAGES.values() for purpose, each in page.receivers.items()},
}
_WORKER = ThreadPoolExecutor(1)
"""The pools take no work during a run, so summaries of columns get a thread of their own."""


def check_link(random: Random, query: str) -> bool:
    choices, problems = read_link(query, PAGES.opening)
    for problem in problems:
        check_message(problem)
    if not problems:
        _check_stored(random, choices, Session())
    if not problems or random.random() < 0.1:
        _drawn(random.choice(list(PAGES)), query, None, Session())
    return not problems


def check_scenario_file(random: Random, content: bytes, pages: Iterable[str] = PAGES) -> bool:
    session = Session()
    if choices := unless_refused(lambda: _opened(content, session)):
        _check_stored(random, choices, session)
        for page in pages:
            for link in _every_tab(page, choices):
                _drawn(page, link, None, session)
    return bool(choices)


def check_work(random: Random, content: bytes) -> bool:
    """Draw only the pages that show work, or that save it, to try more files."""
    pages = [name for name, page in PAGES.items() if page.work]
    return check_scenario_file(random, content, [*pages, "brief"])


def check_profile(random: Random, content: bytes) -> bool:
    if not (profile := unless_refused(lambda: parse_profile(content))):
        return False
    require(parse_profile(profile_text(profile).encode()) == profile, "it does not come back")
    for noise in (0, 1, 1e4):
        floor = dpscope.reconstruction_floor(dpscope.Gaussian(noise), profile)
        require(0 <= floor.relative_error <= 1 and not math.isnan(floor.psnr or 0), str(floor))
    (session := Session()).add(upload := Upload.of("a.json", profile))
    tab = random.choice(("floor", "floor", "columns", "attacks", "data"))
    choices = PAGES.opening.changed(data=upload.name, space=profile.space, reconstruction_tab=tab)
    _check_stored(random, choices, session)
    page = random.choice(["explore", "reconstruction", "reconstruction", "brief"])
    _drawn(page, write_link(choices), None, session)
    return True


def check_request(random: Random, given: tuple[str, bytes]) -> bool:
    parsed = unless_refused(lambda: bodies.link_and_change(given[1]))
    return bool(parsed and _changed(random, given[0], *parsed, Session()))


def check_visit(random: Random, given: tuple[bytes, list[tuple[str, Change]]]) -> bool:
    """It is accepted if a control could have sent each of its changes."""
    session, accepted = Session(), True
    link = write_link(_opened(given[0], session))
    for page, change in given[1]:
        frame = _changed(random, page, link, change, session)
        link, accepted = frame["link"] if frame else link, accepted and bool(frame)
    _check_stored(random, _choices(link), session)
    return accepted


def check_table_visit(random: Random, given: tuple[Files, list[tuple[str, Change]]]) -> bool:
    """It is accepted if the table is read. Its columns are summed up within each frame."""
    session, link = Session(), write_link(PAGES.opening)
    if problem := uploads.receive(RECEIVERS[routes.RECORDS], given[0], session):
        check_message(problem)
        return False
    jobs = session.jobs(SUMMING_UP)
    jobs.pool, jobs.wait = mock.Mock(offer=_WORKER.submit), PATIENCE
    for page, change in [("reconstruction", Change("action", UPLOADED, "")), *given[1]]:
        frame = _changed(random, page, link, change, session)
        link = frame["link"] if frame else link
    _check_stored(random, _choices(link), session)
    return True


def check_uploads(random: Random, steps: list[Post | str]) -> bool:
    """A ticket acts once, and only on its own upload. They are accepted if one of them acted."""
    session, link, acted = Session(), write_link(PAGES.opening), False
    waiting: dict[str, str | None] = {}  # By ticket, the problem of each unclaimed upload.
    for step in steps:
        if isinstance(step, Post):
            if files := unless_refused(lambda step=step: _unpacked(random, step.body)):
                session.arrivals.pop(step.ticket, None)  # As the route does.
                waiting.pop(step.ticket, None)
                problem = uploads.receive(RECEIVERS[step.purpose], files, session, step.ticket)
                check_message(problem or "None.")
                waiting = dict([*waiting.items(), (step.ticket, problem)][-uploads.MOST_ARRIVALS :])
            continue
        page = random.choice(list(PAGES))
        frame = _changed(random, page, link, Change("action", UPLOADED, step), session)
        said = text(frame["notice"]["tree"]) if frame["notice"] else ""
        require((uploads.CUT_SHORT in said) == (step not in waiting), f"a ticket gave: {said}")
        if waiting.pop(step, uploads.CUT_SHORT):
            require(frame["link"] == link, "a failed upload changed the settings")
        else:
            require("Nothing was changed" not in said, f"a good upload was refused: {said}")
            link, acted = frame["link"], True
        require(list(session.arrivals) == list(waiting), "a claim touched another upload")
    _check_stored(random, _choices(link), session)
    return acted


def _unpacked(random: Random, body: bytes) -> list[tuple[str, bytes]]:
    unpacker, size = bodies.Unpacker(), random.choice((7, 1000, 2**20))
    for start in range(0, len(body), size):
        unpacker.add(body[start : start + size])
    return unpacker.files()


def _choices(link: str) -> Choices:
    return read_link(link, PAGES.opening).choices


def _opened(content: bytes, session: Session) -> Choices:
    return read_scenario("a.json", content, PAGES.opening, PAGES.kinds_of_work).open_in(session)


def _every_tab(page: str, choices: Choices) -> list[str]:
    for key in declared(PAGES[page].settings).keys() & TABS:
        return [write_link(choices, **{key: tab}) for tab in choices.settings[key].rule.options]
    return [write_link(choices)]


def _held(session: Session) -> list[Any]:
    """What a scenario file must keep."""
    return [
        {name: (up.title, up.profiles) for name, up in session.uploads.items() if up.profiles},
        {work.key: work.saved() for work in session.all_work if work.description},
    ]


def _check_stored(random: Random, choices: Choices, session: Session) -> None:
    """The settings come back from a link, and with the viewer's work from a file."""
    link = write_link(choices)
    require(read_link(link, PAGES.opening) == (choices, []), "the link does not come back")
    cut = link[: random.randrange(1, len(link))]
    require(read_link(cut, PAGES.opening).problems, f"a cut link opens: {cut}")
    content, again = scenario_text(choices, session).encode(), Session()
    require(_opened(content, again) == choices, "the file's settings do not come back")
    require(_held(again) == _held(session), "the file's uploads and work do not come back")
    for warning in data_of(choices.scenario, session).warnings:
        require(len(warning) <= MAX_MESSAGE, "a long warning")


def _drawn(page: str, link: str, change: Change | None, session: Session) -> Frame:
    frame = draw(PAGES, page, link, change, session)
    written = json.dumps(frame, allow_nan=False, ensure_ascii=False)
    written.encode()
    shown = re.search(r'"children": \["[^"]*\bnan\b[^"]*', written)
    if shown and not re.search("got |Cannot ", shown[0]):  # A refusal may quote its input.
        titles = [upload.title for upload in session.uploads.values()]
        for table in (each.table.table for each in session.uploads.values() if each.table):
            for name, column in table.columns.items():  # The preview shows them as they are.
                titles += [name, *column.cells.texts.to_pylist()]
        require("nan" in repr([link, change, titles, _held(session)[1]]), f"NaN in {shown[0]}")
    return frame


def _changed(
    random: Random, page: str, link: str, change: Change | None, session: Session
) -> Frame | None:
    """The frame after a change, or None if no control could have sent that."""
    if change and not unless_refused(lambda: meaning(change, PAGES[page], PAGES.opening)):
        return None
    before, problems = read_link(link, PAGES.opening)
    frame = _drawn(page, link, change, session)
    after, new_problems = read_link(frame["link"], PAGES.opening)
    require(problems or not new_problems, f"a change spoilt the link: {new_problems}")
    if change and change.kind == "history":
        require(after.scenario == before.scenario, "Back changed the scenario")
    if frame["notice"] and frame["notice"]["refused"]:
        require(after == before, "a refused change was made")
    elif frame["notice"] and not (change and change.name in PAGES[page].irreversible):
        elsewhere, undo = random.choice(list(PAGES)), Change(*notice(frame)[1])
        undone = _drawn(elsewhere, frame["link"], undo, session)
        require(undone["link"] == write_link(before), "Undo does not restore the link")
    return frame
