"""Every page, report and export says what its figures cover, and claims no more."""

import re

import numpy as np
import pytest
from click.testing import CliRunner

import dpscope
from dpscope_dashboard.commands.main import command
from dpscope_dashboard.commands.report import FORMATS
from tests.cases import SAMPLES
from tests.frames import figures, frame, text

ONCE = {"sampling": "fixed", "dataset_size": 1000, "sampling_rate": 0.1, "epochs": 1}
ONCE |= {"noise_multiplier": 1, "profile": "paper-mnist"}
FLAGS = [word for name, value in ONCE.items() for word in (f"--{name.replace('_', '-')}", value)]
REMOVAL = re.compile(r"add(ed|ing)? or remov", re.IGNORECASE)


def printed(*words):
    result = CliRunner().invoke(command, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return " ".join(result.stdout.split())


def caught(shift):
    """The share of members that the best attack finds at 1% false alarms, by simulation."""
    noise = np.random.default_rng(0).normal(size=(2, 100_000, len(shift)))
    outsiders, members = noise[0] @ shift, (noise[1] + shift) @ shift
    return np.mean(members > np.quantile(outsiders, 0.99))


def test_the_bound_for_each_record_once_an_epoch_covers_zeroing_and_not_removal():
    gradients = np.where(np.arange(1001) // 100 % 2, 1.0, -1.0)

    def sums(values):
        return values[:1000].reshape(10, 100).sum(axis=1)

    bound = 1 - dpscope.tradeoff(dpscope.DPSGD(0.1, 1, 10, sampling="fixed"), fpr=0.01)
    zeroed = caught(sums(gradients) - sums(np.append(0, gradients[1:])))
    assert zeroed == pytest.approx(bound, abs=0.005)
    assert caught(sums(gradients) - sums(gradients[1:])) > 2 * bound


@pytest.mark.parametrize(
    ("view", "settings"),
    [
        *((view, {}) for view in ("explore", "reconstruction", "generalization", "compare")),
        *(("privacy", {"privacy_tab": tab}) for tab in ("assumptions", "attacks", "solve")),
        *(("brief", {"brief_tab": tab}) for tab in ("present", "export")),
    ],
)
def test_pages_say_zeroed(view, settings):
    shown = text(frame(view, **ONCE, **settings)["tree"])
    assert "record once an epoch" in shown
    assert "zeroed" in shown
    assert not REMOVAL.search(shown)


@pytest.mark.parametrize(
    "words",
    [
        *(["report", *FLAGS, "--format", form] for form in FORMATS),
        ["calibrate", "--sampling", "fixed", "--epsilon", 3],
        ["calibrate", "--sampling", "fixed", "--epsilon", 3, "--format", "json"],
    ],
    ids=lambda words: f"{words[0]} {words[-1]}",
)
def test_the_command_says_zeroed_and_names_what_is_not_covered(words):
    shown = printed(*words)
    for part in ("zeroed", "drawn afresh each round, as in federated learning", "icrobatching"):
        assert part in shown
    assert not REMOVAL.search(shown)


def test_the_report_says_what_microbatching_costs():
    halved = dpscope.epsilon(dpscope.DPSGD(256 / 60_000, 0.55, 14_063), delta=1e-5)
    assert "halves the effective noise, and gives ε ≤ 14.8 if each record’s" in printed("report")
    assert f'"microbatched_epsilon": {halved},' in printed("report", "--format", "json")
    assert "less noise than dpscope covers" in printed("report", "--noise-multiplier", 0.01)


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_calibration_warns_of_a_large_delta(form):
    assert "is not below 1/n" in printed(
        "calibrate", "--epsilon", 1, "--delta", 0.01, "--format", form
    )


def test_a_calibration_names_what_it_rests_on():
    assert "On 60,000 records" in printed("calibrate", "batch-size", "--epsilon", 3)
    assert "percentage is an estimate" in printed("calibrate", "--relative-error", 0.9)


def test_a_baseline_that_was_saved_under_other_assumptions_says_so():
    result = CliRunner().invoke(
        command, ["report", "--baseline", str(SAMPLES / "scenario-v1.json")]
    )
    assert "and not its file’s (Each record once an epoch, one record replaced" in result.stderr


def test_a_brief_names_the_conditions_of_its_counts():
    statement = printed("report", "--runs", 3, "--format", "markdown")
    for condition in (
        "outsiders just like them",
        "none may have less noise",
        "The exact number of records can show",
    ):
        assert condition in statement


def test_an_epoch_that_is_begun_is_drawn_in_full():
    drawn = frame("privacy", privacy_tab="attacks", **ONCE)
    assert figures(drawn)[0]["data"][0]["line"]["shape"] == "vh"
