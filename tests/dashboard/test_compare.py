"""The Compare view, as the frames that the browser gets."""

import json
from functools import partial

import numpy as np
import plotly.graph_objects as go
import pytest

import dpscope
from dpscope import DPSGD, Laplace, compose
from dpscope_dashboard.live.frame import Change, draw
from dpscope_dashboard.state.link import read_link, write_link
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.settings import COMPARE_TAB
from dpscope_dashboard.views import VIEWS
from tests import frames
from tests.frames import figures, marked, text

frame, after = partial(frames.frame, "compare"), partial(frames.after, "compare")
CLASSIC = {"baseline": "gaussian:1", "candidate": "laplace:1"}


def after_all(*changes, **settings):
    link = write_link(Scenario(**settings))
    for change in changes:
        link = draw(VIEWS["compare"], link, Change(*change))["link"]
    return read_link(link).scenario


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({}, "The baseline dominates"),
        ({"noise_multiplier": 30}, "The candidate dominates"),
        (CLASSIC, "Neither dominates. The candidate is safer below 23.7% false alarms"),
        (CLASSIC, "Symmetric distance 0.0341"),
        ({"baseline": "gaussian:1", "candidate": "gaussian:2,repeat:4"}, "protect alike"),
    ],
)
def test_the_verdict(settings, verdict):
    assert verdict in text(frame(**settings)["tree"])


@pytest.mark.parametrize(
    ("action", "lesson"),
    [
        (
            "gaussian-laplace",
            "0.0053 and Gaussian noise 0.0341. Kaissis et al. publish 0.005 and 0.034",
        ),
        ("sweep", "costs 0.1284. Kaissis et al. publish about 0.12"),
        ("two-three", "costs 0.0045, and the reverse 0.0000"),
    ],
)
def test_worked_examples_show_our_figure_beside_the_published_one(action, lesson):
    assert lesson in text(frame(("action", action, ""), sampling="fixed", runs=2)["tree"])


def test_the_shifted_curve_just_covers_the_other():
    _, _, other, moved = figures(frame())[0]["data"]
    room = np.interp(other["x"][:-10], moved["x"], moved["y"]) - other["y"][:-10]
    assert room.min() == pytest.approx(0, abs=3e-4)


def test_a_run_in_phases_is_built_part_by_part():
    scenario = after_all(
        ("action", "candidate.add", ""),
        ("text", "candidate.1.noise_multiplier", "3"),
        ("text", "candidate.1.epochs", "2"),
        ("action", "candidate.add", ""),
        ("text", "candidate.2.kind", "laplace"),
        ("slider", "candidate.2.scale", "200"),
        ("text", "candidate.repeat", "5"),
        ("action", "baseline.add", ""),
        ("action", "baseline.0.remove", ""),
        sampling_rate=0.01,
    )
    phases = DPSGD(0.01, 1.1, 6000), DPSGD(0.01, 3, 200), Laplace(10)
    assert scenario.built(scenario.candidate) == compose(*phases, repeat=5)
    assert scenario.baseline == Scenario().baseline


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("text", "baseline.0.epochs", "-1"), "Epochs must be"),
        (("text", "baseline.0.scale", "1"), "DP-SGD has no scale"),
        (("text", "baseline.3.epochs", "1"), "no part 4"),
        (("text", "baseline.repeat", "1e8"), "The baseline cannot follow"),
        (("action", "baseline.0.remove", ""), "1 to 4 parts"),
        (("text", "shortlist.0", "90"), "no entry A"),
    ],
)
def test_a_bad_edit_is_explained_and_changes_nothing(change, message):
    assert message in marked(frame(change), "role")["alert"]
    assert after(*change) == Scenario()


def test_a_candidate_that_is_not_covered_says_so_and_can_be_mended():
    drawn = frame(candidate="run,laplace:1", group_size=2)
    assert "describe one record" in marked(drawn, "role")["alert"]
    assert "candidate.1.remove" in marked(drawn, "data-name")


@pytest.mark.parametrize(
    ("baseline", "candidate"),
    [
        ("dpsgd:0.01:0:5", "run"),
        ("gaussian:1", "laplace:1"),
        ("response:9", "worst:1:0.1"),
        ("worst:1:1e-8,repeat:20", "run,dpsgd:0.01:3:5,laplace:4"),
    ],
)
def test_one_click_calibrates_both(baseline, candidate):
    done = after(
        "action", "calibrate", "", baseline=baseline, candidate=candidate, common_epsilon=3
    )
    for recipe in (done.baseline, done.candidate):
        assert 2.985 <= dpscope.epsilon(done.built(recipe), delta=1e-5) <= 3
    assert (done.noise_multiplier != 1.1) == ("run" in candidate)


def test_a_side_that_cannot_be_calibrated_says_why():
    drawn = frame(("action", "calibrate", ""), candidate="worst:1:1e-5,repeat:2")
    assert "The candidate cannot be calibrated" in marked(drawn, "role")["alert"]
    assert read_link(drawn["link"]).scenario.baseline == Scenario().baseline


def test_hyper_priors():
    found = marked(frame(compare_tab="hyper_priors", **CLASSIC), "data-testid")
    assert [found[f"{name}-baseline"] for name in ("uniform", "jeffreys", "u_quadratic")] == [
        "0.0341",
        "0.0245",
        "0.0219",
    ]


def test_the_shortlist_keeps_six_snapshots():
    pins = [
        change
        for noise in ("1", "1", "2", "3", "4", "5", "6", "7")
        for change in (("text", "noise_multiplier", noise), ("action", "candidate.pin", ""))
    ]
    scenario = after_all(
        *pins, ("text", "shortlist.1", "96.5 %"), ("action", "shortlist.0.remove", "")
    )
    assert [scenario.built(entry).noise_multiplier for entry in scenario.shortlist] == [
        2,
        3,
        4,
        5,
        6,
    ]
    assert [entry.accuracy for entry in scenario.shortlist[:2]] == [96.5, None]
    chosen = after("action", "shortlist.0.baseline", "", shortlist=scenario.shortlist)
    assert chosen.baseline_mechanism.noise_multiplier == 2
    assert (
        after("text", "shortlist.0", " ", shortlist=scenario.shortlist).shortlist[0].accuracy
        is None
    )


def test_the_matrix_and_the_pareto_front():
    entries = "gaussian:1,accuracy:90~laplace:1,accuracy:80~gaussian:0.5,accuracy:85~gaussian:9"
    drawn = frame(compare_tab="shortlist", baseline="laplace:1", shortlist=entries)
    found = marked(drawn, "data-testid")
    assert (found["A-B"], found["B-A"], found["A-A"], found["A-D"]) == (
        "0.0053",
        "0.0341",
        "0.0000",
        "0.0000",
    )
    assert [found[f"pareto-{letter}"] for letter in "ABCD"] == ["Efficient", "Efficient", "", ""]
    front, beaten = figures(drawn)[0]["data"]
    assert (front["text"], beaten["text"]) == (["B", "A"], ["C"])


def test_a_cell_of_the_sweep_is_what_a_click_on_it_gives():
    costs, chances = (
        f["data"][0] for f in figures(frames.finished("compare", compare_tab="sweep"))
    )
    assert np.shape(costs["z"]) == np.shape(chances["z"]) == (12, 12)
    chosen = Scenario().changed(**costs["customdata"][3][7])
    assert 2.378 <= dpscope.epsilon(chosen.mechanism, delta=1e-5) <= 2.39
    gap = dpscope.delta_divergence(chosen.baseline_mechanism, chosen.mechanism)
    assert costs["z"][3][7] == pytest.approx(gap, abs=1e-5)


def test_dominance_emerges_under_composition():
    drawn = frame(compare_tab="composition", **CLASSIC)
    assert "by 2 copies of each, the candidate dominates" in text(drawn["tree"])
    cost, bound, other_cost, other_bound = (np.array(t["y"]) for t in figures(drawn)[0]["data"])
    assert (cost <= bound).all()
    assert (other_cost <= other_bound).all()
    assert bound[-1] < bound[0] / 2


@pytest.mark.parametrize("tab", sorted(COMPARE_TAB.options.keys() - {"sweep"}))
def test_extreme_mechanisms_draw_valid_figures(tab):
    extremes = ["gaussian:0", "response:0", "worst:0:0.5", "response:100", "laplace:0.01"]
    extremes += ["laplace:10000", "dpsgd:1e-6:10000:100", "dpsgd:0.5:0.01:1,worst:1:0.1"]
    for baseline, candidate in zip(extremes, extremes[1:] + extremes[:1], strict=True):
        shortlist = f"{baseline},accuracy:1"
        drawn = frame(compare_tab=tab, baseline=baseline, candidate=candidate, shortlist=shortlist)
        drawn = json.loads(json.dumps(drawn, allow_nan=False))
        assert {bool(go.Figure(figure).data) for figure in figures(drawn)} == {True}
