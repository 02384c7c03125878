"""What a saved profile says of its sample reaches every page, file and export."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import dpscope
from dpscope.reconstruction.attacks.trial import run_attacks
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.answers.data import sample_for
from dpscope_dashboard.commands.main import command
from dpscope_dashboard.commands.report import FORMATS
from dpscope_dashboard.pages.reconstruction import attacks
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.session.scenario_file import scenario_text
from dpscope_dashboard.session.session import Session
from tests import frames
from tests.cases import SAMPLES
from tests.frames import (
    after,
    chosen,
    finished,
    send,
    state_of,
    text,
)

REGION = "columns 5 to 14 and rows 8 to 21 of a 28×28 image"


def run(*words):
    result = CliRunner().invoke(command, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return " ".join(result.stdout.split())


@pytest.fixture(scope="module")
def repeated(tmp_path_factory):
    """The saved profile of a table that has each row four times."""
    folder, rows = tmp_path_factory.mktemp("repeated"), np.random.default_rng(0).random((300, 2))
    lines = (f"{i},Oslo,{u},{v}" for i, (u, v) in enumerate(np.repeat(rows, 4, axis=0)))
    (folder / "t.csv").write_text("\n".join(["patient_id,<b>town,u,v", *lines]))
    run("profile", folder / "t.csv", "-o", folder / "p.json")
    return folder / "p.json"


def uploaded(content, name="p.json"):
    send(session := Session(waits=True), (name, content))
    scenario = after("explore", "action", "uploaded", "", session=session)
    return {"session": session, "profile": scenario.data, "space": scenario.space}


def answers_of(settings):
    return state_of("explore", **settings).answers


def saved_and_opened(settings):
    return uploaded(scenario_text(chosen(**settings), settings["session"]).encode())


@pytest.mark.parametrize("form", FORMATS)
def test_every_report_and_export(repeated, form):
    output = run("report", "--profile", repeated, "--format", form).replace("\\", "")
    for words in ("900 exact duplicates", "1 column of text", "patient_id"):
        assert words in output
    assert "Warning: Warning" not in output
    assert form != "html" or "<b>town" not in output
    assert REGION in run(
        "report", "--profile", SAMPLES / "profile-v3.json", "--format", form
    ).replace("\\u00d7", "×")


def test_a_calibration_that_rests_on_the_profile(repeated):
    def solved(*target):
        return json.loads(run("calibrate", *target, "--profile", repeated, "--format", "json"))

    found = solved("--relative-error", 0.3)
    assert "900 exact duplicates" in found["warnings"][0]
    assert found["left_out"] == ["'patient_id'", "'<b>town'"]
    assert "900 exact duplicates" in run(
        "calibrate", "--relative-error", 0.3, "--profile", repeated
    )
    assert solved("--advantage", 0.3)["warnings"] == []


@pytest.mark.parametrize("view", ["explore", "reconstruction", "brief"])
def test_every_page(repeated, view):
    shown = text(finished(view, **uploaded(repeated.read_bytes()))["tree"])
    assert "900 exact duplicates" in shown
    assert "'patient_id'" in shown
    assert ("1 more warning" if view == "explore" else "1 column of text") in shown


@pytest.mark.parametrize("view", ["explore", "reconstruction", "brief"])
def test_a_profile_names_its_own_region_and_not_the_scenarios(view):
    document = json.loads((SAMPLES / "profile-v3.json").read_bytes())
    for version, words in [(3, REGION), (2, "The marked region is unknown")]:
        own = uploaded(json.dumps(document | {"version": version}).encode())
        assert words in text(finished(view, **own, region="0:0:9:9")["tree"])


def test_a_scenario_file_keeps_them(repeated):
    again = saved_and_opened(uploaded(repeated.read_bytes()))
    assert answers_of(again).profile.result == dpscope.load_profile(repeated)
    assert "900 exact duplicates" in answers_of(again).data_warnings[0]


def test_an_older_scenario_file_keeps_the_warnings_beside_its_profile():
    document = json.loads((SAMPLES / "scenario-v1.json").read_bytes())
    document["data"]["warnings"] = ["Warning: found 9 exact duplicates."]
    own = uploaded(json.dumps(document).encode())
    for each in (own, saved_and_opened(own)):
        kept, unknown = answers_of(each).profile.result.warnings
        assert kept == "Warning: found 9 exact duplicates."
        assert "warnings are unknown" in unknown


@pytest.mark.usefixtures("few_draws")
def test_the_balanced_sample_warns_in_every_space():
    for space in ("pixel", "labels"):
        answers = Answers(Scenario(data="mnist", space=space), Session(waits=True))
        assert "500 of each digit" in FORMATS["markdown"](answers, frames.chosen())


def test_attacks_are_said_to_stay_above_the_floor_only_if_they_do():
    own = uploaded("\n".join(map(str, np.random.default_rng(0).random(300))).encode(), "t.csv")
    answers = answers_of(own | {"noise_multiplier": 9})
    scenario, profile = answers.scenario, answers.profile.result
    sample = sample_for(scenario, answers.session, "cpu")
    trial = run_attacks(sample, scenario.mechanism, [9], lambda _: None)
    assert attacks._verdict(scenario, trial, profile) == "Attacks stay above the floor"
    outcomes = trial.by_noise[9]
    outcomes["inversion"] = outcomes["inversion"]._replace(relative_error=0.01)
    assert "below the floor" in attacks._verdict(scenario, trial, profile)
