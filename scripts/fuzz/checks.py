"""What each parser promises. A check says whether its input was accepted."""

import io
import json
import math
import re
from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np
from dpscope_dashboard.views import VIEWS

import dpscope
from dpscope.leakage.csv_table import read_channel, write_channel
from dpscope.reconstruction.profile import parse_profile, profile_text
from dpscope.records import read_records
from dpscope.records.messages import RefusalError
from dpscope_dashboard.answers.data import data_of
from dpscope_dashboard.scenario.link import read_link, write_link
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.server import routes
from dpscope_dashboard.session.scenario_file import open_scenario, scenario_text
from dpscope_dashboard.session.session import Session, Upload
from dpscope_dashboard.ui.frame import draw

MAX_MESSAGE = 1000


class FaultError(Exception):
    """A parser broke a promise without raising anything itself."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise FaultError(fault)


def check_message(message: str) -> None:
    message.encode()
    require(len(message) <= MAX_MESSAGE, f"a message of {len(message):,} characters: {message}")
    # Python's and NumPy's own messages have no full stop.
    require(message.endswith("."), f"a message that is no sentence: {message}")


def unless_refused(parse: Callable[[], Any], refusal: type[ValueError] = ValueError) -> Any:
    try:
        return parse()
    except refusal as error:
        check_message(str(error))
        return None


def check_frame(frame: Any, title: str = "") -> None:
    text = json.dumps(frame, allow_nan=False, ensure_ascii=False)
    text.encode()
    shown = re.search(r'"children": \["[^"]*\bnan\b[^"]*', text)
    if shown and "got " not in shown[0] and "nan" not in frame["link"] + title:  # Else it quotes.
        raise FaultError(f"NaN in {shown[0]}")


def check_scenario(random: Random, scenario: Scenario, views: list[str]) -> None:
    written = write_link(scenario)
    require(read_link(written) == (scenario, []), "the link does not come back")
    data = data_of(scenario)
    again = open_scenario("again", scenario_text(scenario, data.profile).encode(), Session())
    require(
        (again, data_of(again).profile) == (scenario, data.profile), "the file does not come back"
    )
    for warning in data.warnings:
        require(len(warning) <= MAX_MESSAGE, "a long warning")
    check_frame(draw(VIEWS[random.choice(views)], written, None, scenario.session), data.title)


def check_link(random: Random, query: str) -> bool:
    scenario, problems = read_link(query)
    for problem in problems:
        check_message(problem)
    if not problems:
        check_scenario(random, scenario, list(VIEWS))
    elif random.random() < 0.1:
        check_frame(draw(random.choice(list(VIEWS.values())), query))
    return not problems


def check_scenario_file(random: Random, content: bytes) -> bool:
    if scenario := unless_refused(lambda: open_scenario("a.json", content, Session())):
        check_scenario(random, scenario, list(VIEWS))
    return bool(scenario)


def check_profile(random: Random, content: bytes) -> bool:
    if not (profile := unless_refused(lambda: parse_profile(content))):
        return False
    require(parse_profile(profile_text(profile).encode()) == profile, "it does not come back")
    for noise in (0, 1, 1e4):
        floor = dpscope.reconstruction_floor(dpscope.Gaussian(noise), profile)
        require(0 <= floor.relative_error <= 1 and not math.isnan(floor.psnr or 0), str(floor))
    (session := Session()).upload = Upload.of("a.json", profile)
    tab = random.choice(("floor", "floor", "attacks", "data"))
    own = Scenario(
        profile=session.upload.name, space=profile.space, reconstruction_tab=tab, session=session
    )
    check_scenario(random, own, ["explore", "reconstruction", "reconstruction", "brief"])
    return True


def check_records(_: Random, files: list[tuple[str, bytes]], label: str | None = None) -> bool:
    records = unless_refused(lambda: read_records(files, label_column=label), RefusalError)
    if not records:
        return False
    for note in records.notes:
        check_message(note)
    require(records.values.size and np.isfinite(records.values).all(), "no finite values")
    labels = {} if records.labels is None else {"labels": records.labels}
    for each in labels.values():
        require(list(map(np.ndim, each.tolist())) == [0] * len(records.values), "odd labels")
    np.savez(buffer := io.BytesIO(), data=records.values, **labels)
    # An array as narrow as these could be read in two ways, and is refused.
    if not {1, 3, 4}.intersection(records.values.shape[1:3]) or not records.are_images:
        again = read_records([("again.npz", buffer.getvalue())])
        require(np.array_equal(again.values, records.values), "the values do not come back")
        require(np.array_equal(again.labels, records.labels), "the labels do not come back")
    return True


def check_mechanism(_: Random, given: tuple[bytes, tuple[int, ...] | None]) -> bool:
    table = unless_refused(lambda: read_channel(given[0], record_sizes=given[1]), RefusalError)
    if not table:
        return False
    for note in table.notes:
        check_message(note)
    "".join(table.outputs).encode()
    require(len(table.outputs) == table.channel.shape[1], "the outputs do not match the columns")
    sizes = table.record_sizes
    again = read_channel(write_channel(table.channel, record_sizes=sizes), record_sizes=sizes)
    require(again.channel.shape == table.channel.shape, "the shape does not come back")
    require(abs(again.channel - table.channel).max() < 1e-15, "the entries do not come back")
    return True


def check_request(_: Random, given: tuple[str, bytes]) -> bool:
    view, body, session = given[0], bytearray(given[1]), Session()
    if view == "upload":
        if files := unless_refused(lambda: routes._files(body)):
            session.receive(files)
            check_message(session.problem or "None.")
        return bool(files)
    if frame := unless_refused(lambda: draw(VIEWS[view], *routes._parse(body), session)):
        check_frame(frame)
    return bool(frame)
