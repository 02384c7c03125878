import base64
import dataclasses
import json
import math
import secrets
import threading
import time

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import entropy

import dpscope
from dpscope.leakage import channels
from dpscope.leakage.csv_table import read_channel, write_channel
from dpscope.leakage.frontier import frontier
from dpscope.leakage.noises import NOISE, noisy_query
from dpscope.leakage.queries import QUERY, Query
from dpscope_dashboard.pages.design import designing
from dpscope_dashboard.pages.design.own_mechanism import OwnMechanism
from dpscope_dashboard.pages.design.own_table import FILE, PASTED
from dpscope_dashboard.pages.design.settings import DesignSettings
from dpscope_dashboard.session import sessions
from dpscope_dashboard.session.session import Session
from tests.cases import PATIENCE, SAMPLES
from tests.frames import (
    choices_after,
    downloads,
    figures,
    finished,
    frame,
    marked,
    nodes,
    read_link,
    send,
    text,
)
from tests.harness import request

PARITY = {"query": "parity", "query_noise": "symmetric", "query_records": 3, "min_entropy": 2.5}
LEAKY = b"Output;=HYPERLINK(1);<a href='x'>b</a>\r\nx=0;0,75;0,25\r\nx=1;0,25;0,75\r\n"


def after(*change, **settings):
    return choices_after(*change, **settings).of(DesignSettings)


def h(chance):
    return entropy([chance, np.subtract(1, chance)], base=2)


def parity_leakage(flip, spare_bits):
    t = brentq(lambda t: h(t) - spare_bits, 0, 0.5) if spare_bits > 0 else 0
    return 1 - h(flip * (1 - t) + t * (1 - flip))


def shown(drawn, name="leakage"):
    return [float(end) for end in marked(drawn, "data-testid")[name].split("–")]


def having(drawn, attribute):
    return [node["attributes"] for node in nodes(drawn["tree"]) if attribute in node["attributes"]]


def downloaded(drawn):
    (link,) = having(drawn, "download")
    return base64.b64decode(link["href"].partition(",")[2])


def trace(figure, name):
    (found,) = (each for each in figure["data"] if each.get("name") == name)
    return found


def ready(**settings):
    return finished("design", **{"session": Session(waits=True), **settings})


def given(session, content, purpose=FILE, **settings):
    """The settings once a table has been uploaded."""
    send(session, ("own.csv", content), purpose=purpose)
    changed = after("design", "action", "uploaded", "", session=session, **settings)
    return {"session": session, "audited": changed.audited, "min_entropy": changed.min_entropy}


def test_the_audit_holds_the_closed_form_in_words_and_on_the_curve():
    drawn = ready(**PARITY)
    lower, upper = shown(drawn)
    assert lower <= parity_leakage(0.1, 0.5) <= upper <= lower + 0.003
    band, *_ = figures(drawn)[0]["data"]
    middles = np.array(band["x"]).reshape(-1, 2).mean(axis=1)
    truth = np.array([parity_leakage(0.1, b - 2) for b in middles])
    ceilings, floors = np.split(np.array(band["y"][::2]) - truth, 2)
    assert ceilings.min() >= 0 >= floors.max()
    assert "lowers it by at least 0.22" in marked(drawn, "data-testid")["gain"]
    assert "buys next to nothing" in text(ready(**PARITY | {"min_entropy": 2})["tree"])


@pytest.mark.parametrize("noise", NOISE.options)
@pytest.mark.parametrize("query", QUERY.options)
def test_every_query_and_noise_is_rounded_outwards_with_its_worst_case(query, noise):
    drawn = ready(query=query, query_noise=noise, design_tab="prior")
    strength = 2 if noise in ("laplace", "exponential") else 0.1
    channel = noisy_query(Query(query, 4), noise, strength).channel
    found = dpscope.max_record_leakage(channel, record_sizes=(2,) * 4, min_entropy=3)
    lower, upper = shown(drawn)
    assert found.lower - 0.001 <= lower <= found.lower <= found.upper <= upper
    prior, ascent = figures(drawn)
    chances = {x: y for each in prior["data"] for x, y in zip(each["x"], each["y"], strict=True)}
    assert [chances[name] for name in sorted(chances)] == found.prior.tolist()
    assert trace(ascent, "Reached by a prior")["y"][-1] == found.lower
    assert ("interval is wide" in text(drawn["tree"])) == (noise == "flip_records")


@pytest.mark.parametrize(
    "settings",
    [
        {"design_tab": "prior", "query_noise": "symmetric"},
        {"design_tab": "prior", "query_noise": "laplace"},
        {"design_tab": "design", "query": "and", "max_distortion": 0.03},
        {"design_tab": "design", "query": "majority", "design_for": "distortion"},
    ],
    ids=str,
)
def test_both_ends_of_every_slider(settings):
    for slider in having(ready(**settings), "aria-valuetext"):
        for position in ("0", slider["max"]):
            moved = after("design", "slider", slider["data-name"], position, **settings)
            drawn = ready(**dataclasses.asdict(moved))
            lower, upper = shown(drawn)
            assert 0 <= lower <= upper <= 1
            assert position in [each["value"] for each in having(drawn, "aria-valuetext")]
            json.dumps(drawn, allow_nan=False)


def test_a_new_size_or_query_adjusts_what_no_longer_fits():
    smaller = after("design", "text", "query_records", "3", query_records=6, min_entropy=5.5)
    assert (smaller.query_records, smaller.min_entropy) == (3, 2.5)
    assert after("design", "text", "query_records", "6").min_entropy == DesignSettings.min_entropy
    rare = after("design", "text", "query", "and")
    assert 0 < rare.max_distortion < Query("and", 4).blind_distortion
    assert "from 0 to 4" in text(frame("design", ("text", "min_entropy-16", "5"))["tree"])
    assert "min_entropy must" in read_link("query_records=3&min_entropy=3.5").problems[0]


@pytest.mark.parametrize("design_for", ["leakage", "distortion"])
def test_a_downloaded_design_has_the_costs_shown(design_for):
    drawn = ready(design_tab="design", design_for=design_for, query_records=3, min_entropy=2)
    table, query = read_channel(downloaded(drawn)), Query("count", 3)
    errors = (table.channel * query.errors[query.counts]).sum(axis=1)
    fresh = dpscope.max_record_leakage(table.channel, record_sizes=(2,) * 3, min_entropy=2)
    assert fresh.lower <= shown(drawn, "design-leakage")[1] < shown(drawn, "laplace-leakage")[0]
    if design_for == "leakage":
        assert errors.mean() <= DesignSettings.max_distortion
        assert fresh.lower <= shown(drawn)[1]
    else:
        assert shown(drawn, "design-leakage")[1] <= DesignSettings.max_leakage
        assert shown(drawn)[0] <= errors.mean() <= shown(drawn)[1]
    assert 0 <= shown(drawn, "design-worst")[0] - errors.max() <= 0.01
    epsilon = channels.actual_epsilon(table.channel, table.record_sizes)
    assert epsilon <= shown(drawn, "design-epsilon")[0] <= 1.01 * epsilon
    heat = np.array(trace(figures(drawn)[0], "Probability")["z"])
    np.testing.assert_allclose(heat[query.counts], table.channel, rtol=1e-12)


def test_the_frontier_shows_its_first_points_and_can_be_cancelled(monkeypatch):
    go_on = threading.Event()

    def held_after_three(*arguments, **options):
        for index, point in enumerate(frontier(*arguments, **options)):
            assert index < 3 or go_on.wait(PATIENCE)
            yield point

    monkeypatch.setattr(designing, "frontier", held_after_three)
    settings = {**PARITY, "design_tab": "frontier", "session": Session()}
    for _ in range(20 * PATIENCE):
        best = trace(figures(drawn := frame("design", **settings))[0], "Best possible")
        if len(best["x"]) == 3:
            break
        time.sleep(0.05)
    assert best["x"] == [0, 0.25, 0.5]
    assert marked(drawn, "aria-busy")
    assert not marked(frame("design", ("action", "cancel", ""), **settings), "aria-busy")
    go_on.set()
    frame("design", ("action", "retry", ""), **settings)
    (figure,) = figures(finished("design", **settings))
    best, floor = trace(figure, "Best possible"), trace(figure, "Best possible, lower bound")
    truth = np.array([parity_leakage(flip, 0.5) for flip in best["x"]])
    assert len(truth) == 9
    assert (floor["y"] <= truth).all()
    for name in ("Best possible", "Laplace", "Exponential mechanism"):
        gaps = trace(figure, name)["y"] - truth
        assert 0 <= gaps.min() <= gaps.max() <= 0.005


def test_a_typed_table_is_audited_and_a_bad_row_changes_nothing():
    settings = {"session": (session := Session(waits=True)), "design_tab": "table"}
    for name, value in [("sheet-records", "1"), ("sheet-outputs", "3"), ("cell-0-0", "1/2")]:
        frame("design", ("text", name, value), **settings)
    refused = frame("design", ("action", "read-sheet", ""), **settings)
    assert "row 1 (line 1) sums to 0.6" in marked(refused, "data-testid")["table-problem"]
    assert "1/2" in [each["value"] for each in having(refused, "value")]
    for cell, value in {"0-1": "", "0-2": "50%", "1-0": "", "1-1": "0,5", "1-2": ".5"}.items():
        frame("design", ("text", f"cell-{cell}", value), **settings)
    scenario = after("design", "action", "read-sheet", "", **settings)
    settings |= {"audited": scenario.audited, "min_entropy": scenario.min_entropy}
    lower, upper = shown(ready(**settings))
    assert lower <= 0.5 <= upper <= 0.502  # The capacity of an erasure channel.

    frame("design", ("text", "cell-1-0", "1"), **settings)
    assert after("design", "action", "read-sheet", "", **settings).audited == scenario.audited
    assert "row 2" in session.work(OwnMechanism).problem
    assert shown(ready(**settings)) == [lower, upper]


def uploaded(sample):
    return given(Session(waits=True), (SAMPLES / "mechanisms" / f"{sample}.csv").read_bytes())


def values(drawn):
    return {each["data-name"]: each.get("value") for each in having(drawn, "data-name")}


def test_an_open_shape_shows_no_figure_until_it_is_chosen():
    settings = uploaded("rr4") | {"min_entropy": 0}
    for tab in ("audit", "prior", "table"):
        drawn = ready(design_tab=tab, **settings)
        assert marked(drawn, "data-testid") == {"leakage": "What are its records?"}
        assert figures(drawn) == []
        assert values(drawn)["table-shape"] == ""
        assert "cell-0-0" not in values(drawn)
    # Two binary records leak the capacity of a pair of rows.
    whole = 2 - entropy([0.7, 0.1, 0.1, 0.1], base=2)
    for sizes, truth in [("4", whole), ("2, 2", 0.8 * (1 - h(1 / 8)))]:
        settings["audited"] = after("design", "text", "table-shape", sizes, **settings).audited
        lower, upper = shown(drawn := ready(design_tab="table", **settings))
        assert lower <= truth <= upper <= lower + 0.003
        assert (values(drawn)["table-shape"], values(drawn)["cell-3-3"]) == (sizes, "0.7")
    assert "does not fit" in text(frame("design", ("text", "table-shape", "3"), **settings)["tree"])


@pytest.mark.parametrize(
    ("sample", "shape", "min_entropy", "truth"),
    [
        ("rr3", "1 record of 3 values", 0, math.log2(3) - entropy([0.8, 0.1, 0.1], base=2)),
        ("excel3", "2 records of 3 values", math.log2(9), h(0.3) - h([0.2, 0.3, 0.4]).mean()),
        ("excel44", "2 records of 4 values", 4, h(0.4) - h([0.25, 0.35, 0.45, 0.55]).mean()),
        ("wordsorder", "2 records of 2 values", 2, 0),
        ("truefalse", "2 records of 2 values", 2, 0),
    ],
)
def test_labels_give_the_shape_and_the_order(sample, shape, min_entropy, truth):
    drawn = ready(**uploaded(sample) | {"min_entropy": min_entropy, "design_tab": "prior"})
    lower, upper = shown(drawn)
    assert lower <= truth <= upper <= lower + 0.003
    assert f"From own.csv: {shape}" in text(drawn["tree"])


@pytest.mark.parametrize(
    ("sample", "told"),
    [
        ("blanklast", "line 4 has 'x=10' but no probabilities"),
        ("reflast", "line 4 has '#REF!'"),
        ("blankzero", "(line 2) has an empty cell in column 'b'"),
        ("transposed", "its datasets run across the top"),
    ],
)
def test_a_broken_table_is_refused_by_its_fault(sample, told):
    drawn = ready(design_tab="table", **(settings := uploaded(sample)))
    assert told in marked(drawn, "data-testid")["table-problem"]
    assert settings["audited"] == "query"


def test_the_grid_holds_no_other_table_than_a_large_upload():
    large = write_channel(np.eye(9)[:2], record_sizes=(2,)).encode()
    settings = given(Session(waits=True), large) | {"design_tab": "table"}
    assert not {"cell-0-0", "read-sheet"} & set(values(ready(**settings)))
    assert after("design", "action", "read-sheet", "", **settings).audited == settings["audited"]
    drawn = frame("design", ("action", "new-sheet", ""), **settings)
    assert "cell-0-0" in values(drawn)
    assert "not audited yet" in text(drawn["tree"])


def test_a_typed_record_can_have_more_values():
    settings = {"session": Session(waits=True), "design_tab": "table"}
    typed = {"sheet-records": "1", "sheet-values": "3", "sheet-outputs": "3", "cell-2-2": "1"}
    for name, value in typed.items():
        frame("design", ("text", name, value), **settings)
    for wrong, told in [("9", "2 to 8 values"), ("8, 8, 2", "up to 64 rows")]:
        assert told in text(frame("design", ("text", "sheet-values", wrong), **settings)["tree"])
    audited = after("design", "action", "read-sheet", "", **settings).audited
    lower, upper = shown(ready(**settings, audited=audited, min_entropy=0))
    assert lower <= math.log2(1 + 2 ** (1 - h(0.1))) <= upper  # The capacity of a sum channel.


def test_an_upload_stays_text_and_reads_back():
    drawn = ready(design_tab="table", **given(Session(waits=True), LEAKY))
    lower, upper = shown(drawn)
    assert lower <= 1 - h(0.25) <= upper
    assert not any("<" in name for name in figures(drawn)[0]["layout"]["xaxis"]["ticktext"])
    assert b"HYPERLINK" not in downloaded(drawn)
    assert read_channel(downloaded(drawn)).channel.tolist() == [[0.75, 0.25], [0.25, 0.75]]


def test_a_table_that_is_not_here_is_never_stood_in_for():
    settings = given(session := Session(waits=True), LEAKY)
    frame("design", ("action", "forget-table", ""), **settings)
    given(session, b"1,0\n0,1")
    for other in (Session(), session):
        for tab in ("audit", "prior"):
            drawn = ready(**settings | {"session": other, "design_tab": tab})
            assert marked(drawn, "data-testid") == {"leakage": "The table is not here"}
            assert figures(drawn) == []


def test_the_slider_and_the_tabs_follow_a_table_of_larger_records():
    sizes = (3, 3, 3)
    channel = np.eye(3)[channels.datasets(sizes).sum(axis=1) % 3]
    settings = given(Session(waits=True), write_channel(channel, record_sizes=sizes).encode())
    settings["design_tab"] = "prior"
    (slider,) = having(drawn := ready(**settings), "aria-valuetext")
    assert shown(drawn)[0] <= math.log2(3) <= shown(drawn)[1]
    settings["min_entropy"] = after(
        "design", "slider", slider["data-name"], slider["max"], **settings
    ).min_entropy
    assert settings["min_entropy"] == math.log2(27)
    assert shown(ready(**settings))[1] < 1e-8
    assert after("design", "text", "design_tab", "design", **settings).min_entropy == 4


def test_a_table_and_records_leave_each_other_alone(monkeypatch):
    monkeypatch.setattr(sessions, "MOST_SESSIONS", 2)
    every = sessions.Sessions()
    settings = given(session := every.get("mine"), LEAKY)
    for token in "abc":
        every.get(token)
    assert every.get("mine") is session
    send(session, ("rows.csv", b"\n".join(b"%d,%d" % (i, i * i) for i in range(20))))
    (upload,), own = session.uploads.values(), session.work(OwnMechanism)
    table = own.versions[-1].table
    assert upload.title == "rows.csv"
    assert given(session, b"0.5\t0.4\n1\t0", PASTED, audited=table.name, min_entropy=0) == settings
    assert (own.versions[-1].table.name, own.pasted) == (table.name, "0.5\t0.4\n1\t0")
    assert after("design", "action", "forget-table", "", **settings).audited == "query"
    assert own.description == ""
    assert session.uploads == {upload.name: upload}


@pytest.mark.parametrize(
    ("content", "claimed", "status", "told"),
    [
        (LEAKY, 0, 200, "What was read from own.csv"),
        (b"1,0\n" * 11, 0, 400, "it has 11 rows"),
        (b"", 2**21, 413, "past the limit of 1 MiB"),
    ],
)
def test_the_upload_route_takes_a_mechanism(address, content, claimed, status, told):
    viewer = {"X_Dpscope_Viewer": secrets.token_hex(16)}
    body = json.dumps([["own.csv", len(content)]]).encode() + b"\n" + content
    length = {"Content_Length": str(claimed or len(body))}
    path = f"/dpscope/upload?purpose={FILE}"
    assert request(address, path, body, **viewer, **length)[0] == status
    claim = {"kind": "action", "name": "uploaded", "value": ""}
    asked = json.dumps({"link": "design_tab=table", "change": claim})
    _, reply = request(address, "/dpscope/frame/design", asked, **viewer)
    assert told in text(json.loads(reply)["tree"])


def test_every_table_stays_within_reach_until_it_is_forgotten():
    settings = {"session": (session := Session(waits=True)), "design_tab": "table"}
    frame("design", ("text", "cell-3-0", "0.77"), **settings)
    assert "cell-3-0" not in values(frame("design", ("text", "sheet-records", "1"), **settings))
    for first in (b"0.6,0.4", b"0.7,0.3"):
        settings |= given(session, first + b"\n0,1") | {"min_entropy": 0}

    def reached():
        menu = (node for node in nodes(ready(**settings)["tree"]) if node["tag"] == "option")
        numbers = [node["attributes"]["value"] for node in menu if ". " in text(node)]
        changes = (("text", "table-version", number) for number in numbers)
        shown = (values(frame("design", change, **settings)) for change in changes)
        return [(each["cell-0-0"], each.get("cell-3-0")) for each in shown]

    assert reached() == [("0.9", None), ("0.9", "0.77"), ("0.6", None), ("0.7", None)]
    frame("design", ("action", "forget-table", ""), **settings)
    assert reached() == [("0.9", None), ("0.9", "0.77"), ("0.6", None)]


def test_past_the_limit_the_oldest_table_goes_and_not_a_grid_just_set_aside(monkeypatch):
    monkeypatch.setattr("dpscope_dashboard.pages.design.own_mechanism.MOST_VERSIONS", 3)
    given(session := Session(waits=True), b"0.6,0.4\n0,1")
    settings = given(session, b"0.7,0.3\n0,1") | {"design_tab": "table"}
    for name, value in [("cell-0-0", "typed"), ("sheet-outputs", "1"), ("cell-0-0", "1")]:
        frame("design", ("text", name, value), **settings)
    given(session, b"0.8,0.2\n0,1")
    firsts = {version.sheet.cells[0][0] for version in session.work(OwnMechanism).versions}
    assert firsts == {"typed", "1", "0.8"}


@pytest.mark.parametrize("query", ["parity", "majority", "count"])
def test_a_design_that_is_saved_and_loaded_in_a_new_tab_shows_its_distortion(query):
    designed = ready(design_tab="design", query=query, query_records=3, max_distortion=0.2)
    loaded = ready(**given(Session(waits=True), downloads(designed)["mechanism.csv"].encode()))
    figures = (
        marked(designed, "data-testid")[f"design-{name}"] for name in ("distortion", "worst")
    )
    said = "“{}”, its distortion is {}, and {} on".format(QUERY.options[query], *figures)
    assert said in text(loaded["tree"])
