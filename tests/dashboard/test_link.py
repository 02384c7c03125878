import json
from urllib.parse import parse_qs

import numpy as np
import pytest

from dpscope import DPSGD, RandomizedResponse, compose
from dpscope_dashboard.state.link import read_link, write_link
from dpscope_dashboard.state.recipes import Part, Recipe
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.settings import SETTINGS
from dpscope_dashboard.state.stored_keys import FILE_KEYS, LINK_KEYS
from tests.cases import SAMPLES, log_uniform, random_runs


def test_version_1_opens_whole():
    scenario, problems = read_link((SAMPLES / "link-v1.txt").read_text().strip())
    assert problems == []
    assert scenario.run == DPSGD(16_384 / 1_281_167, 2.5, 978)
    assert scenario.baseline_mechanism == DPSGD(0.01, 0.5415, 500)
    assert (scenario.batch_size, scenario.epochs, scenario.delta) == (16_384, 12.5, 8e-7)
    assert (scenario.training_error, scenario.profile, scenario.axes) == (
        0.25,
        "fashion-mnist",
        "log",
    )
    assert scenario.mechanism == scenario.run
    assert (scenario.fpr, scenario.blind_guess) == (0.01, 0.001)


def test_version_2_opens_whole():
    link = (SAMPLES / "link-v2.txt").read_text().strip()
    scenario, problems = read_link(link)
    assert problems == []
    assumed = {"sampling": "fixed", "neighbours": "replace"}
    runs = compose(DPSGD(0.02, 2.5, 625, **assumed), repeat=4)
    assert scenario.mechanism == runs
    assert str(scenario.baseline) == "gaussian:2,worst:0.5:1e-09,repeat:3"
    responses = scenario.assumptions.applied_to(RandomizedResponse(0.1))
    assert scenario.built(scenario.candidate) == compose(runs, responses)
    assert [entry.accuracy for entry in scenario.shortlist] == [None, 96.5]
    assert (scenario.profile, scenario.space, scenario.region) == (
        "mnist",
        "region",
        (0, 10, 50, 60),
    )
    assert (scenario.title, scenario.kept_scenarios[0].title) == ("Plan B: v2.0", "A: first")
    assert read_link(write_link(scenario)) == (scenario, [])
    assert scenario.training_error_source == "entered"


def test_version_3_opens_whole():
    link = (SAMPLES / "link-v3.txt").read_text().strip()
    scenario, problems = read_link(link)
    assert problems == []
    assert (scenario.posterior_kl, scenario.lab_model, scenario.lab_tries) == (750.5, "mlp", 7)
    assert (str(scenario.lesson), scenario.audited) == ("budget:2:50:7", "table-0123456789ab")
    assert (scenario.query, scenario.query_records, scenario.min_entropy) == ("majority", 5, 4.25)
    assert read_link(write_link(scenario)) == (scenario, [])
    assert scenario.training_error_source == "entered"


def test_each_version_has_a_sample_with_exactly_its_keys():
    """A new setting fails this until it has new versions, with samples of their own."""
    for version, keys in LINK_KEYS.items():
        entries = parse_qs((SAMPLES / f"link-v{version}.txt").read_text(), keep_blank_values=True)
        assert entries.keys() == {"v", *keys}
    for version, keys in FILE_KEYS.items():
        saved = json.loads((SAMPLES / f"scenario-v{version}.json").read_bytes())
        assert saved["settings"].keys() == set(keys)


def test_every_scenario_comes_back_exactly():
    generator = np.random.default_rng(0)
    for run in random_runs(200, seed=1):
        scenario = Scenario(
            dataset_size=int(log_uniform(generator, 1, 1e12)),
            delta=log_uniform(generator, 1e-20, 0.9),
            training_error=generator.random(),
        ).changed(
            sampling_rate=run.sampling_rate, noise_multiplier=run.noise_multiplier, steps=run.steps
        )
        scenario = scenario.changed(baseline=Recipe((scenario.as_part,)))
        assert scenario.run == scenario.baseline_mechanism == run
        assert read_link(write_link(scenario)) == (scenario, [])


def test_a_link_cut_off_anywhere_is_noticed():
    link = write_link(Scenario(epochs=25, axes="log"))
    assert all(read_link(link[:length]).problems for length in range(1, len(link)))


def test_a_short_link_by_hand_and_a_mail_programs_tag():
    assert read_link("epochs=5&utm_source=mail") == (Scenario(epochs=5), [])


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("sampling_rate=2", "sampling_rate must be a number from 1e-6 to 1, got '2'"),
        ("delta=nan", "delta must"),
        ("baseline_steps=-3", "baseline_steps must"),
        ("epochs=", "epochs must"),
        ("epochs=1&epochs=2", "epochs has more than one value"),
        ("epochs=1e8", "steps must"),
        ("sampling=shuffled", "sampling must be poisson or fixed"),
        ("runs=1e6", "steps must"),
        ("baseline=run", "baseline must describe a mechanism: kind must be dpsgd or"),
        ("candidate=laplace:1:2", "write laplace:scale once"),
        ("candidate=laplace:-1", "scale must be"),
        ("candidate=repeat:2", "it takes 1 to 4 parts, got 0"),
        ("shortlist=" + "~".join(["laplace:1"] * 7), "at most 6 entries"),
        ("region=50:0:50:100", "region must be left:top:right:bottom"),
        ("sigma=2", "'sigma' is not a setting"),
        ("profile=../../etc/passwd", "profile must be fashion-mnist"),
    ],
)
def test_a_fault_is_named_and_the_rest_is_kept(fault, named):
    scenario, (problem,) = read_link(f"noise_multiplier=3&{fault}")
    assert named in problem
    assert scenario == Scenario(noise_multiplier=3)


@pytest.mark.parametrize(("link", "named"), [("v=99&epochs=3", "newer"), ("x" * 9001, "longer")])
def test_a_link_that_cannot_be_read_at_all(link, named):
    assert named in read_link(link).problems[0]


def test_of_two_settings_that_clash_the_first_is_kept():
    scenario, (problem,) = read_link("group_size=3&neighbours=replace&epochs=5")
    assert "not covered" in problem
    assert scenario == Scenario(neighbours="replace", epochs=5)


def test_the_fullest_scenario_fits_in_a_link():
    long = 0.012345678901234567
    recipe = Recipe(
        (Part("dpsgd", (long / 7, long, long / 7e3)),) * 4, repeat=12_345, accuracy=long
    )
    numbers = {
        name: long for name, rule in SETTINGS.items() if getattr(rule, "whole", None) is False
    }
    scenario = Scenario(
        **numbers,
        baseline=recipe,
        candidate=recipe,
        shortlist=(recipe,) * 6,
        title="😀" * 80,
        kept=(
            ("😀" * 80, long, long, long, 10**12, long, long, "poisson", "add_remove", 100, 10**6),
        )
        * 2,
    )
    assert read_link(write_link(scenario)) == (scenario, [])
