"""The Assumptions tab, and how its choices reach links, words, files and flags."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

import dpscope
from dpscope.planning.people import Population, ways
from dpscope_dashboard.commands.main import command
from dpscope_dashboard.pages.privacy.real_run import capping
from dpscope_dashboard.scenario.mechanism_spec import MechanismSpec, Part
from dpscope_dashboard.scenario.schedule import for_columns
from dpscope_dashboard.scenario.schedule_columns import Columns
from dpscope_dashboard.session.session import Session
from tests.frames import (
    after,
    chosen,
    downloads,
    figures,
    finished,
    follow,
    frame,
    loader_figures,
    marked,
    read_link,
    state_of,
    text,
)

TAB = {"privacy_tab": "assumptions"}
PLAIN_BASELINE = chosen().defaults["baseline"]
"""That of a command with no flag for one."""
EVERYTHING = {
    "sampling": "without_replacement",
    "neighbours": "zero_out",
    "unit": "client",
    "microbatching": "yes",
    "schedule": "noise:stepped:0.8:3",
    "tuning": "geometric",
    "runs": 4,
    "spent": "sampled_laplace:2:0.1,rho:0.01",
    "epochs": 2,
    "noise_multiplier": 8,
}


def topic(name, **settings):
    return text(frame("privacy", **TAB, assumptions_tab=name, **settings)["tree"])


def run(*arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


def test_one_chart_has_every_loader():
    (chart,) = figures(frame("privacy", **TAB, max_batch=288))
    shown = loader_figures(chart)
    assert shown["Poisson sampling"] == "ε ≤ 2.39"
    assert shown["Poisson sampling with a cap"] == "ε ≤ 4.53"
    assert shown["Balls-in-bins, new bins each epoch"] == "ε ≤ 2.35"
    assert shown["Balls-in-bins, the same bins each epoch"] in ("ε ≤ 48.6", "ε ≤ 48.7")
    assert shown["A fresh batch of fixed size"] == "ε ≤ 14.8"
    assert shown["Shuffled each epoch"] == "10.8 to 54.1"


def test_the_question_names_the_usual_loaders():
    shown = topic("batches")
    for name in ("Opacus", "PyTorch", "Hugging Face", "jax_privacy", "federated server"):
        assert name in shown


def test_each_assumption_shows_its_cost():
    assert re.search("Replaceε ≤ 4.23.*Microbatch meansε ≤ 14.8", topic("neighbours"))
    assert "ReplaceNot covered" in topic("neighbours", group_size=9)
    assert "2 recordsε ≤ 5.27" in topic("people")
    assert re.search("searchε ≤ 8.93.*logarithmicε ≤ 3.49", topic("tuning"))
    assert "stays secret" in topic("tuning")


def test_a_shuffle_is_quoted_as_an_interval_with_one_guarantee():
    shown = frame("explore", sampling="shuffled")
    assert marked(shown, "data-testid")["epsilon"] == "54.1"
    assert "The true ε is at least 10.8. Quote only the upper end." in text(shown["tree"])
    files = downloads(frame("brief", brief_tab="export", sampling="shuffled"))
    assert "Reached by an attack | ε ≥ 10.8" in files["privacy-statement.md"]


@pytest.mark.parametrize("sampling", ["poisson", "fixed", "balls_in_bins", "min_separation"])
@pytest.mark.parametrize("steps", [1, 100, 234, 235, 14_040, 14_063])
def test_typed_steps_are_kept_or_rounded_up(sampling, steps):
    found = after("explore", "text", "steps", f"{steps:,}", sampling=sampling).steps
    assert found == steps or (sampling == "fixed" and found == -(-steps // 234) * 234)


def test_a_drag_may_be_coarse_and_is_refined_at_rest():
    dragged = frame("explore", ("slider", "noise_multiplier", "60"), sampling="balls_in_bins")
    rested = follow("explore", dragged)
    assert [bool(marked(each, "data-draft")) for each in (dragged, rested)] == [True, False]
    coarse, fine = (float(marked(each, "data-testid")["epsilon"]) for each in (dragged, rested))
    assert fine <= coarse < 1.05 * fine
    assert not marked(frame("explore", ("slider", "noise_multiplier", "60")), "data-draft")


def test_federated_rounds_read_in_their_own_words():
    shown = text(frame("explore", unit="client", sampling="without_replacement")["tree"])
    for words in ("Rounds", "Clients", "Cohort size", "one client added or removed"):
        assert words in shown
    assert "Batch size" not in shown


def test_a_sampled_person_costs_the_same_however_many_records_they_have():
    one, many = (state_of("explore", unit="person", group_size=k).answers for k in (1, 5000))
    assert one.epsilon == many.epsilon
    assert many.floor is not None


def test_a_long_tail_keeps_what_a_geometric_law_does():
    chances = [0.25 * 0.75 ** (count - 1) for count in range(1, 200)]
    kept = sum(chance * min(count, 5) for count, chance in enumerate(chances, 1))
    records, people = ways(Population(1000, 4000, "geometric"), 5, gradients=200)
    assert records.dataset_size == round(1000 * kept)
    assert people.batch_size == round(200 / kept)


@pytest.mark.parametrize("way", ["records", "people"])
def test_a_cap_that_is_used_meets_the_target_for_a_person(way):
    settings = {"people": 5000, "all_records": 15_000, "spread": "even", "epochs": 2}
    session = Session()
    shown = finished("privacy", **TAB, assumptions_tab="people", session=session, **settings)
    used = follow("privacy", shown, ("action", f"cap-2-{way}", ""), session)
    scenario = read_link(used["link"]).choices.scenario
    size, group = {"records": (15_000, 3), "people": (5000, 1)}[way]
    assert (scenario.dataset_size, scenario.steps) == (size, 469)
    alone = dpscope.DPSGD(scenario.sampling_rate, scenario.noise_multiplier, 469, group_size=group)
    assert 0.99 < dpscope.epsilon(alone, delta=1e-5) <= 1
    again = capping.ways_of(state_of("privacy", **settings).with_scenario(scenario))
    assert again[2][0].batch_size == pytest.approx(256, abs=2)


def test_fewer_records_than_people_are_named():
    assert "at least one record a person" in topic("people", people=10, all_records=5)


def test_what_is_left_after_an_earlier_run():
    earlier, rest = dpscope.DPSGD(0.01, 1, 1000), {"sampling_rate": 0.01, "steps": 2000}
    noise = dpscope.calibrate_noise(**rest, epsilon=3, delta=1e-5, spent=earlier)
    by_hand = 3 - dpscope.epsilon(earlier, delta=1e-5)
    assert noise == pytest.approx(1.053, abs=1e-3)
    assert dpscope.calibrate_noise(**rest, epsilon=by_hand, delta=1e-5) == pytest.approx(
        1.638, 2e-3
    )
    flags = "--epsilon=3 --sampling-rate=0.01 --steps=2000 --spent=dpsgd:0.01:1:10 --format=json"
    assert json.loads(run("calibrate", *flags.split()).stdout)["noise_multiplier"] == noise


@pytest.mark.parametrize("solved", ["epochs", "batch_size"])
def test_epochs_and_batch_are_solved_for_what_is_left(solved):
    asked = {"privacy_tab": "solve", "solve_for": solved, "target_epsilon": 3}
    found = after("privacy", "action", "apply", "", spent="laplace:1,gaussian:5", **asked)
    now = dpscope.DPSGD(found.sampling_rate, found.noise_multiplier, found.steps)
    both = dpscope.compose(dpscope.Laplace(1), dpscope.Gaussian(5), now)
    assert 2.98 < dpscope.epsilon(both, delta=1e-5) <= 3


def test_a_budget_that_is_gone_says_so():
    shown = frame("privacy", privacy_tab="solve", spent="laplace:0.5")
    assert "the earlier releases alone give about 2" in text(shown["tree"])


def test_a_release_is_added_and_removed():
    added = frame("privacy", ("action", "spent.add", ""), **TAB, assumptions_tab="spent")
    assert read_link(added["link"]).choices.scenario.spent.parts == (Part.of("dpsgd"),)
    removed = follow("privacy", added, ("action", "spent.0.remove", ""))
    assert read_link(removed["link"]).choices.scenario == chosen().scenario


def test_every_assumption_survives_a_link_a_file_a_brief_and_the_flags(tmp_path):
    shown = frame("brief", brief_tab="export", baseline=PLAIN_BASELINE, **EVERYTHING)
    scenario = chosen(baseline=PLAIN_BASELINE, **EVERYTHING).scenario
    assert read_link(shown["link"]).choices.scenario == scenario
    kept = read_link(frame("brief", kept=(scenario.run_settings,))["link"]).choices
    assert kept["kept"] == (scenario.run_settings,)
    files = downloads(shown)
    for words in ("Schedule", "microbatch", "geometric", "zCDP, assumed Gaussian", "One client"):
        assert words in files["privacy-statement.md"]
    (saved := tmp_path / "scenario.json").write_text(files[saved.name], encoding="utf-8")
    flags = (f"--{name.replace('_', '-')}={value}" for name, value in EVERYTHING.items())
    from_file, from_flags = (
        json.loads(run("report", "--format=json", *each).stdout)
        for each in ([f"--scenario={saved}"], flags)
    )
    assert from_file == from_flags
    assert from_file["epsilon"] == state_of("brief", **EVERYTHING).answers.epsilon


@pytest.mark.parametrize(
    "settings",
    [EVERYTHING, {"sampling": "min_separation", "strategy": "blt"}, {"sampling": "zcdp"}],
    ids=["everything", "correlated", "rho"],
)
def test_a_pinned_run_is_its_own_baseline(settings):
    pinned = state_of("explore").with_scenario(after("explore", "action", "pin", "", **settings))
    assert pinned.answers.baseline_epsilon == pytest.approx(pinned.answers.epsilon, rel=2e-3)


def test_a_baseline_of_plain_dpsgd_takes_no_schedule_and_no_correlated_noise():
    plain = {"sampling": "fixed", "baseline": MechanismSpec.of("dpsgd", 0.01, 2, 3)}
    correlated = state_of("explore", **plain, strategy="tree").answers
    assert correlated.baseline_epsilon == state_of("explore", **plain).answers.baseline_epsilon
    plain["sampling"] = "poisson"
    scheduled = state_of("explore", **plain, schedule="noise:linear:0.5").answers
    assert scheduled.baseline_epsilon == state_of("explore", **plain).answers.baseline_epsilon
    assumed = chosen(sampling="zcdp", baseline=PLAIN_BASELINE).scenario
    assert "known only by its ρ" in assumed.baseline_problem


def test_a_rho_is_labelled_as_an_assumption():
    found = json.loads(run("report", "--rho=0.125", "--format=json").stdout)
    assert found["epsilon"] == pytest.approx(dpscope.epsilon(dpscope.Gaussian(2), delta=1e-5))
    assert "assumed Gaussian" in found["covers"]
    assert "not both" in run("report", "--rho=1", "--noise-multiplier=2").stderr


def test_phases_by_flag_are_the_run_unless_another_flag_scales_them():
    def epsilon(*flags):
        phases = "--schedule=phases:600:2:100,1200:1:50"
        return json.loads(run("report", phases, *flags, "--format=json").stdout)["epsilon"]

    for flags, factor in (([], 1), (["--noise-multiplier=4"], 2)):
        both = dpscope.DPSGD(0.01, 2 * factor, 100), dpscope.DPSGD(0.02, factor, 50)
        expected = dpscope.epsilon(dpscope.compose(*both), delta=1e-5)
        assert epsilon(*flags) == pytest.approx(expected, rel=1e-6)


def test_correlated_noise_on_the_same_bins_takes_their_credit_from_an_earlier_run():
    settings = {"spent": "dpsgd:0.004266666666666667:4:1", "strategy": "tree", "epochs": 1}
    found = state_of("explore", sampling="same_bins", noise_multiplier=1000, **settings).answers
    assert found.epsilon >= dpscope.epsilon(dpscope.Gaussian(4), delta=1e-5)


@pytest.mark.parametrize("change", [("sampling", "poisson"), ("microbatching", "no")])
def test_a_change_to_this_run_leaves_an_earlier_one_as_it_was(change):
    settings = {"sampling": "shuffled", "microbatching": "yes", "spent": "dpsgd:0.01:4:10"}
    before, now = chosen(**settings).scenario, after("privacy", "text", *change, **settings)
    assert getattr(now, change[0]) == change[1]
    assert now.assumptions.spent == before.assumptions.spent


def test_earlier_releases_about_records_never_pass_for_ones_about_people():
    settings = {"group_size": 5, "spent": "dpsgd:0.01:2:10"}
    assert after("privacy", "text", "unit", "person", **settings).unit == "record"
    assert "this table does not cover them" in topic("people", **settings)


def test_one_pasted_column_never_drops_the_other():
    scenario = chosen(schedule="batch:linear:8").scenario
    with pytest.raises(ValueError, match="batch size changes during this run too"):
        for_columns(Columns(None, np.array([1.2, 1.0]), True), scenario)
    assert for_columns(Columns(np.array([256.0, 512]), None, True), scenario)["steps"] == 2
