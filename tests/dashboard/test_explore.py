"""The Explore page, as the frames that the browser gets."""

import itertools
import json
from functools import partial

import plotly.graph_objects as go
import pytest

from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.pages.explore.examples import EXAMPLES
from dpscope_dashboard.pages.registry import PAGES
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.text.statement import NO_GUARANTEE
from dpscope_dashboard.ui import slider
from dpscope_dashboard.ui.changes import Change
from dpscope_dashboard.ui.controls import SLIDERS
from dpscope_dashboard.ui.frame import draw
from tests import frames
from tests.frames import (
    marked,
    nodes,
    read_link,
    text,
)

frame, after = partial(frames.frame, "explore"), partial(frames.after, "explore")


def test_the_opening_answers():
    drawn = frame()
    assert marked(drawn, "data-testid") == {
        "steps": "14,063",
        "epsilon": "2.39",
        "reconstruction": "87.4%",
        "generalization": "38.9%",
        "tradeoff": "4.03%",
        "delta-divergence": "0.112",  # Half the advantage: it is compared with no training.
    }
    assert "at most 34.7%" in text(drawn["tree"])
    assert "Pin a baseline" in text(drawn["tree"])
    assert "alert" not in marked(drawn, "role")


def test_delta_is_warned_of_from_one_over_n():
    assert "1/n" in marked(frame(dataset_size=100_000), "role")["alert"]
    assert "alert" not in marked(frame(dataset_size=99_999), "role")


def test_without_noise_nothing_is_guaranteed():
    figures = marked(frame(noise_multiplier=0), "data-testid")
    assert figures["epsilon"] == "∞"
    assert (
        figures["reconstruction"]
        == figures["generalization"]
        == figures["tradeoff"]
        == NO_GUARANTEE
    )


def test_batch_size_and_sampling_rate_stay_in_step():
    assert after("text", "batch_size", "600").sampling_rate == 0.01
    assert after("text", "sampling_rate", "0.00001").batch_size == pytest.approx(0.6)
    resized = after("text", "dataset_size", "50,000")
    assert (resized.batch_size, resized.steps) == (256, 11_719)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("noise_multiplier", "NaN", "Noise multiplier must be 0 or a number from 0.01 to 10,000"),
        ("sampling_rate", "1.5", "Sampling rate must be a number from 1e-9 to 1, got '1.5'"),
        ("batch_size", "70000", "Batch size must be at most dataset size (60,000), got 70,000"),
        ("dataset_size", "100", "Batch size must be at most dataset size (100), got 256"),
        ("epochs", "-1", "Epochs must be"),
        ("epochs", "1e7", "Steps must be"),
        ("delta", "1", "Delta must be"),
        ("training_error", "10", "Training error must be"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(name, value, message):
    drawn = frame(("text", name, value), noise_multiplier=2)
    assert message in marked(drawn, "role")["alert"]
    assert read_link(drawn["link"]).choices.scenario == Scenario(noise_multiplier=2)


def test_a_faulty_link_gets_no_answers_until_the_viewer_accepts_it():
    link = "epochs=20&delta=7"
    drawn = draw(PAGES, "explore", link)
    assert drawn["link"] == link
    assert "epsilon" not in marked(drawn, "data-testid")
    assert "delta must" in marked(drawn, "role")["alert"]
    accepted = draw(PAGES, "explore", link, Change("action", "accept-link", ""))
    assert accepted == frame(epochs=20)


def test_a_link_with_half_a_character_can_be_sent_back():
    drawn = draw(PAGES, "explore", "epochs=\ud800")
    assert "epochs must" in marked(drawn, "role")["alert"]
    assert b"ud800" in json.dumps(drawn, ensure_ascii=False).encode()


@pytest.mark.parametrize("position", ["", "1.5", "9" * 5000], ids=len)
def test_a_sliders_position_is_a_short_whole_number(position):
    with pytest.raises(ValueError, match=r"^The slider for epochs has no position .{,40}$"):
        frame(("slider", "epochs", position))


def test_pinning_makes_the_run_the_baseline():
    pinned = after("action", "pin", "", noise_multiplier=3)
    assert pinned.baseline_mechanism == pinned.mechanism == Scenario(noise_multiplier=3).mechanism


def test_each_example_shows_what_it_claims():
    shown = {name: Answers(after("action", name, "", delta=0.1)) for name in EXAMPLES}
    assert shown["strong"].epsilon < 0.5
    assert shown["weak"].epsilon > 15
    assert shown["weak"].quoted_tpr > 0.4
    assert shown["weak"].floor.relative_error > 0.3
    assert shown["generalization"].record.risk < 0.125
    same = shown["same-epsilon"]
    assert [same.epsilon, same.baseline_epsilon] == pytest.approx([8, 8], rel=2e-3)
    assert same.run_gap.size > 0.12


@pytest.mark.parametrize("parameter", SLIDERS, ids=lambda parameter: parameter.name)
def test_every_slider_stop_is_a_new_value_that_maps_back(parameter):
    positions = range(slider.last_position(parameter) + 1)
    values = [slider.value_at(parameter, position) for position in positions]
    assert (values[0], values[-1]) == parameter.slider
    assert values == sorted(set(values))
    assert [slider.position_of(parameter, value) for value in values] == list(positions)


@pytest.mark.parametrize("axes", ["linear", "log"])
def test_every_corner_of_the_sliders_draws_valid_figures(axes):
    for corner in itertools.product(*(parameter.slider for parameter in SLIDERS)):
        settings = {parameter.name: value for parameter, value in zip(SLIDERS, corner, strict=True)}
        tree = json.loads(json.dumps(frame(axes=axes, **settings)["tree"], allow_nan=False))
        tradeoff, gap = (go.Figure(node["figure"]) for node in nodes(tree) if "figure" in node)
        guessing, tight, implied = (trace.y for trace in tradeoff.data[:3])
        assert all(g <= t <= i + 1e-6 for g, t, i in zip(guessing, tight, implied, strict=True))
        assert (tradeoff.layout.xaxis.type == "log") == (axes == "log")
        low, high = gap.layout.yaxis.range
        assert all(low < value < high for trace in gap.data for value in trace.y)


def test_every_answer_follows_the_assumptions():
    def figures(**settings):
        found = marked(frame(**settings), "data-testid")
        return [found[name] for name in ("epsilon", "reconstruction", "generalization", "tradeoff")]

    assert figures(sampling="fixed", noise_multiplier=20) == figures(
        sampling_rate=1, noise_multiplier=20
    )
    assert figures(runs=3, sampling_rate=0.01, epochs=5) == figures(sampling_rate=0.01, epochs=15)
    assert figures(neighbours="replace")[:3] == ["4.23", "87.4%", "38.9%"]
    assert figures(group_size=2)[:3] == ["5.27", "Not covered", "Not covered"]
    shown = text(frame(sampling="fixed", group_size=2, runs=3)["tree"])
    assert "Each record once an epoch, 2 records zeroed, 3 training runs" in shown


def test_the_baseline_follows_the_assumptions_too():
    pinned = after("action", "pin", "").changed(sampling="fixed", group_size=2, runs=3)
    assert pinned.baseline_mechanism == pinned.mechanism


def test_the_baseline_may_be_any_mechanism():
    assert "Baseline: Laplace (b = 2), ε ≤ 0.500" in text(frame(baseline="laplace:2")["tree"])


def test_a_loose_epsilon_says_so():
    drawn = frame(sampling_rate=0.004, noise_multiplier=0.02, epochs=17_600)
    assert (
        "may be over 0.2% too high: the true ε is at least 2.25e7" in marked(drawn, "role")["alert"]
    )


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "A moderate guarantee for each record: an attacker who tests which records"),
        ({"noise_multiplier": 3}, "A strong guarantee for each record"),
        ({"noise_multiplier": 3, "delta": 1e-3}, "A doubtful guarantee, as δ is large"),
        ({"sampling": "shuffled"}, "A weak guarantee"),
        ({"noise_multiplier": 0}, "may find them all"),
        ({"group_size": 2}, "for each person with up to 2 records"),
        ({"unit": "client"}, "for each client: an attacker who tests which clients"),
    ],
)
def test_the_verdict_follows_the_run(settings, words):
    found = (
        n for n in nodes(frame(**settings)["tree"]) if n["attributes"].get("class") == "dp-verdict"
    )
    assert words in text(next(found))


def test_no_drag_from_the_opening_run_passes_through_an_example_with_a_lesson():
    opening, taught = EXAMPLES["opening"].scenario, [x for x in EXAMPLES.values() if x.lesson]
    for each in SLIDERS:
        for position in range(slider.last_position(each) + 1):
            moved = opening.changed(**{each.name: slider.value_at(each, position)})
            assert not any(example.is_shown_by(moved) for example in taught)
