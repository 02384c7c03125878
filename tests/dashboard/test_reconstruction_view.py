"""The Reconstruction page, and the viewer's own data on every page."""

import base64
import io
import json
from functools import partial

import numpy as np
import plotly.graph_objects as go
import pytest

import dpscope
from dpscope.reconstruction.catalogue import BUNDLED_PROFILES
from dpscope.reconstruction.profile import parse_profile
from dpscope_dashboard.answers import profile_cache
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.session import sessions as limits
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.session.sessions import Sessions
from dpscope_dashboard.text.rounding import percent_down
from tests import frames
from tests.cases import SAMPLES, bundled
from tests.frames import (
    chosen,
    figures,
    follow,
    marked,
    nodes,
    notice,
    read_link,
    send,
    text,
)
from tests.harness import request

VIEW = "reconstruction"
frame, after, finished = (partial(f, VIEW) for f in (frames.frame, frames.after, frames.finished))
DIGITS = bundled("mnist", 400)


def npz(images=DIGITS.values, labels=DIGITS.labels):
    np.savez(file := io.BytesIO(), images=images, labels=labels)
    return file.getvalue()


def uploaded(*files, **settings):
    """The settings of a viewer who has sent these files."""
    own = Session()
    send(own, *files)
    scenario = after("action", "uploaded", "", session=own, **settings)
    return {"session": own, "profile": scenario.data, "space": scenario.space}


def floor_of(profile):
    return percent_down(dpscope.reconstruction_floor(Scenario().mechanism, profile).relative_error)


@pytest.mark.parametrize("name", BUNDLED_PROFILES)
def test_a_bundled_profile_answers_at_once_with_its_credit(name):
    source, space = BUNDLED_PROFILES[name]
    drawn = json.loads(json.dumps(frame(profile=source, space=space), allow_nan=False))
    assert marked(drawn, "data-testid")["reconstruction"] == floor_of(dpscope.load_profile(name))
    assert ("arXiv 2610.13768" in text(drawn["tree"])) == name.startswith("paper")
    units = {"lpips": "away in LPIPS", "pixel": "PSNR", "table": "standard deviations"}
    assert units[space] in text(drawn["tree"])
    assert f"must know {'none' if space == 'table' else 'nothing'} of the target" in text(
        drawn["tree"]
    )
    for figure in figures(drawn):
        assert list(go.Figure(figure).data[0].y) == sorted(figure["data"][0]["y"], reverse=True)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"group_size": 2}, "Several records a person are not covered"),
        ({"noise_multiplier": 0}, "No guarantee at these settings"),
        ({"profile": "paper-celeba", "space": "labels"}, "is not on offer for CelebA"),
        ({"profile": "paper-celeba", "reconstruction_tab": "attacks"}, "nothing to attack"),
        ({"space": "lpips"}, "Download the weights"),
        ({"profile": "own-0123456789ab"}, "someone uploaded, and that is not here"),
    ],
)
def test_what_cannot_be_had_says_why(settings, words):
    assert words in text(finished(**settings)["tree"])


def test_a_source_keeps_the_space_only_if_it_has_it():
    assert after("text", "source", "paper-celeba", space="lpips").space == "lpips"
    assert after("text", "source", "paper-imagenette", space="lpips").space == "pixel"


def test_an_upload_gives_its_floor_on_every_page_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv(profile_cache.CACHE_VARIABLE, str(tmp_path))
    own, profile = uploaded(("<b>digits.npz", npz())), dpscope.profile_source(DIGITS)
    drawn = finished(**own, reconstruction_tab="data")
    assert marked(drawn, "data-testid")["reconstruction"] == floor_of(profile)
    assert "Read 400 grey images" in text(drawn["tree"])
    assert "small sample" in marked(drawn, "role")["alert"]
    (link,) = (
        node["attributes"] for node in nodes(drawn["tree"]) if "download" in node["attributes"]
    )
    assert parse_profile(base64.b64decode(link["href"].partition(",")[2])) == profile
    assert "On <b>digits.npz, the best" in text(frames.frame("explore", **own)["tree"])
    target = {"target": "relative_error", "target_relative_error": 0.5}
    solved = frames.after("privacy", "action", "apply", "", **own, **target)
    assert dpscope.reconstruction_floor(solved.mechanism, profile).relative_error == pytest.approx(
        0.5, rel=5e-3
    )
    assert not list(tmp_path.iterdir())


def test_a_link_never_means_another_viewers_data_or_an_older_upload():
    first, second = uploaded(("a.npz", npz())), uploaded(("a.npz", npz()))
    for view in (VIEW, "explore"):
        drawn = frames.frame(view, **second | {"profile": first["profile"]})
        assert marked(drawn, "data-testid")["reconstruction"] == "Not available"
    assert after("action", "forget", "", **first).data == "fashion-mnist"
    assert not first["session"].uploads


def test_a_refused_upload_names_its_cause_and_loses_nothing():
    own = uploaded(("mine.json", (SAMPLES / "profile-v1.json").read_bytes()))
    send(own["session"], ("bad.npz", npz(images=np.full((400, 3), np.nan))))
    drawn = frame(("action", "uploaded", ""), **own)
    alerts = [node for node in nodes(drawn["tree"]) if node["attributes"].get("role") == "alert"]
    assert "NaN" in text(alerts[0])
    assert "On mine.json" in text(drawn["tree"])


def test_a_second_upload_leaves_the_first_until_it_is_forgotten(monkeypatch):
    first = uploaded(("a.npz", npz()))
    send(first["session"], ("b.npz", npz()))
    drawn = frame(("action", "uploaded", ""), **first, reconstruction_tab="data")
    assert "Also here, in the Data menu: a.npz" in text(drawn["tree"])
    undone = follow(VIEW, drawn, notice(drawn)[1], first["session"])
    assert "What was read from a.npz" in text(undone["tree"])
    monkeypatch.setattr("dpscope_dashboard.session.session.MOST_UPLOADS", 2)
    assert "at most 2 uploads" in send(first["session"], ("c.npz", npz()))
    first["session"].clear()


def test_a_frame_claims_only_the_upload_that_has_its_ticket():
    session = Session()
    send(session, ("old.json", (SAMPLES / "scenario-v2.json").read_bytes()))
    drawn = frame(("action", "uploaded", "another ticket"), session=session, epochs=3)
    assert "did not arrive whole" in marked(drawn, "role")["alert"]
    assert read_link(drawn["link"]).choices == chosen(epochs=3)


def test_a_table_has_features_and_labels():
    rows = (
        f"{x:.3f};{y:.3f};{'ab'[x > y]}"
        for x, y in np.random.default_rng(0).random((300, 2)).tolist()
    )
    own = uploaded(("t.csv", "\n".join(["u;v;class", *rows]).replace(".", ",").encode()))
    assert "a feature (RMS)" in text(finished(**own | {"space": "features"})["tree"])
    assert "Brier score" in text(finished(**own | {"space": "labels"})["tree"])


def test_a_region_is_marked_by_a_click_and_attacked():
    own = uploaded(("d.npz", npz())) | {"space": "region"}
    click = figures(frame(**own))[0]["data"][0]["customdata"][2][25]
    own["region"] = after("text", "region", click["region"], **own).region
    assert own["region"] == (25, 8, 92, 75)
    drawn = finished(**own, reconstruction_tab="attacks")
    profile = dpscope.profile_source(
        DIGITS, region=np.pad(np.ones((19, 19), bool), [(2, 7), (7, 2)])
    )
    assert marked(drawn, "data-testid")["reconstruction"] == floor_of(profile)
    assert "must not know the rest of the image" in text(drawn["tree"])
    assert [node["tag"] for node in nodes(drawn["tree"])].count("img") == 6
    assert len(go.Figure(figures(drawn)[0]).data) == 4


def test_work_can_be_cancelled_and_tried_again():
    settings = {"session": Session(), "space": "region", "region": "0:0:99:98"}
    assert marked(frame(**settings), "aria-busy")
    assert "You cancelled it" in text(frame(("action", "cancel", ""), **settings)["tree"])
    assert not marked(frame(**settings), "aria-busy")
    assert marked(frame(("action", "retry", ""), **settings), "aria-busy")
    settings["session"].clear()


@pytest.mark.usefixtures("few_draws")
def test_bundled_results_persist_and_a_damaged_cache_costs_only_time(tmp_path, monkeypatch):
    def floor():
        return marked(finished(profile="mnist", space="labels"), "data-testid")["reconstruction"]

    monkeypatch.setenv(profile_cache.CACHE_VARIABLE, str(tmp_path))
    first = floor()
    (saved,) = tmp_path.iterdir()
    saved.write_text("{")
    assert floor() == first == floor_of(dpscope.load_profile(saved))
    monkeypatch.delattr("dpscope.profile_source")
    assert floor() == first


MINE, OTHER = map(dpscope.load_profile, ("mnist", "fashion-mnist"))
CACHE_DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "any bytes": lambda path: path.write_bytes(np.random.default_rng(0).bytes(999)),
    "one digit": lambda path: path.write_text(path.read_text().replace(": 784,", ": 785,")),
    "another profile": OTHER.save,
    "another key's file": lambda path: path.write_bytes(profile_cache._sealed(["other"], OTHER)),
    "a folder": lambda path: (path.unlink(), path.mkdir()),
}


@pytest.mark.parametrize("damage", CACHE_DAMAGE.values(), ids=CACHE_DAMAGE)
def test_a_damaged_cache_file_is_worked_out_again(damage, tmp_path, monkeypatch):
    monkeypatch.setenv(profile_cache.CACHE_VARIABLE, str(tmp_path))
    assert profile_cache.cached_profile(["key"], lambda: MINE) is MINE
    assert profile_cache.cached_profile(["key"], lambda: OTHER) == MINE
    (saved,) = tmp_path.iterdir()
    damage(saved)
    assert profile_cache.cached_profile(["key"], lambda: MINE) is MINE
    assert list(tmp_path.iterdir()) == [saved]


def test_an_unwritable_cache_only_keeps_nothing(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv(profile_cache.CACHE_VARIABLE, str(tmp_path / "file" / "cache"))
    assert profile_cache.cached_profile(["key"], lambda: MINE) is MINE
    assert profile_cache.cached_profile(["key"], lambda: OTHER) is OTHER


def test_a_stray_folder_does_not_let_the_cache_grow(tmp_path, monkeypatch):
    monkeypatch.setenv(profile_cache.CACHE_VARIABLE, str(tmp_path))
    monkeypatch.setattr(profile_cache, "MOST_CACHED", 2)
    (tmp_path / "profile-stray.json").mkdir()
    for key in "abcde":
        profile_cache.cached_profile([key], lambda: MINE)
    assert sum(path.is_file() for path in tmp_path.iterdir()) == 2


def test_idle_sessions_are_cleared_and_room_is_shared(monkeypatch):
    sessions = Sessions()
    first = sessions.get("a")
    send(first, ("d.npz", npz()))
    assert sessions.room() == limits.MOST_BYTES - 400 * 784
    assert "no room" in send(sessions.get("b"), ("d.npz", npz()), room=1000)
    first.last_used -= limits.IDLE_SECONDS + 1
    sessions.get("c")
    assert not first.uploads


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b'[["a.csv", 12]]\n1\n5\n2\n8\n3\n9\n', {}, 200),
        (b'[["a.csv", 12]]\n1\n5\n2\n8\n3\n9\n', {"X_Dpscope_Viewer": "guess"}, 400),
        (b'[["a.csv", 12]]\n1\n5\n2\n8\n3\n9\n', {"Origin": "http://other.invalid"}, 403),
        (b'[["a.csv", 99]]\n1', {}, 400),
        (b'{"a": 1}\n', {}, 400),
        (b"", {"Content_Length": str(2**31)}, 413),
    ],
)
def test_the_upload_route(address, body, headers, status):
    headers = {"X_Dpscope_Viewer": "0" * 32} | headers
    assert request(address, "/dpscope/upload", body, **headers)[0] == status


def test_too_many_sessions_cost_the_oldest_empty_one(monkeypatch):
    monkeypatch.setattr(limits, "MOST_SESSIONS", 4)
    sessions = Sessions()
    owner, oldest = sessions.get("owner"), sessions.get("oldest")
    send(owner, ("d.npz", npz()))
    newest = [sessions.get(str(number)) for number in range(9)][-1]
    assert (sessions.get("owner"), sessions.get("8")) == (owner, newest)
    assert sessions.get("oldest") is not oldest
