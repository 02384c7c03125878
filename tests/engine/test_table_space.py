"""Whole rows on a common scale, a table's saved profile, and the lab on a table."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

from dpscope import DPSGD, Gaussian, load_profile, load_records, profile_source
from dpscope.generalization.lab import run_lab
from dpscope.generalization.lab_plan import Plan, split, suggested_runs, training_size
from dpscope.reconstruction import source
from dpscope.reconstruction.catalogue import PATIENTS, PATIENTS_FILE, bundled_table
from dpscope.reconstruction.column_risks import column_estimates, column_risks
from dpscope.reconstruction.columns.summarising import summarise
from dpscope.reconstruction.floor import reconstruction_floor
from dpscope.reconstruction.profile import parse_profile, profile_text
from dpscope.reconstruction.spaces import sample_of
from dpscope.records import load_table
from dpscope.records.common_scale import CommonScale
from dpscope.records.table_cells import one_row_each
from dpscope.records.table_records import records_of
from scripts.make_patients import patients

RUN = DPSGD(0.01, 1, 1000, group_size=3)
FRAME = patients(600, seed=1)
SAVED = json.loads(profile_text(load_profile(PATIENTS)))


@pytest.fixture
def pairs_only(monkeypatch):
    """The block bound takes most of a profile's time, and knows nothing of tables."""
    monkeypatch.setattr("dpscope.reconstruction.block_estimator.block_rows", lambda *_: ())


def points_of(frame, **options):
    sample = sample_of(load_table(frame, **options), device="cpu")
    return sample.inputs(np.arange(sample.size)).numpy()


def test_the_bundled_table_and_profile_are_what_the_script_makes():
    assert PATIENTS_FILE.read_text() == patients().to_csv(index=False, lineterminator="\n")
    profile, table = load_profile(PATIENTS), bundled_table()
    assert profile.table == summarise(table).with_sensitive(["diagnosis", "hiv"])
    assert profile.variance == pytest.approx(points_of(table.frame).var(axis=0, ddof=1).sum())
    assert (profile.space, profile.dimension, profile.warnings) == ("table", 9, ())
    assert [share for _, share in profile.shares] == pytest.approx([1 / 9] * 9, abs=0.02)
    assert (table.roles["patient_id"], table.roles["admission_date"]) == ("id", "date")


def test_the_scale_follows_its_definition():
    frame = pd.DataFrame(
        {
            "number": [1, 3, 1, 3, 2.5, 1e300, None],
            "kind": ["a", "a", "b", "b", "new", "other", None],
            "same": [7, 7, 7, 7, 7, 8, 6],
        }
    )
    table = load_table(frame, roles={"number": "number", "kind": "category", "same": "number"})
    root = math.sqrt(2)
    np.testing.assert_allclose(
        CommonScale(table, list(frame), np.arange(4))(np.arange(3, 7)),
        [
            [1, 0, 0, root, 0, 0, 0, 0],
            [0.5, 0, 0, 0, root, 0, 0, 0],
            [4, 0, 0, 0, root, 0, 4, 0],
            [0, root, 0, 0, 0, root, -4, 0],
        ],
    )


def test_units_do_not_matter_and_many_values_take_few_coordinates():
    frame = FRAME.assign(street=[f"street {each % 250}" for each in range(600)])
    points = points_of(frame, roles={"street": "category"})
    assert points.shape[1] == points_of(FRAME).shape[1] + 32
    assert points[:, -32:].var(axis=0).sum() == pytest.approx(1, abs=0.1)
    scaled = frame.assign(bmi=frame.bmi * 1e6 + 5)
    np.testing.assert_allclose(points_of(scaled, roles={"street": "category"}), points, atol=1e-9)


def test_no_profiled_row_moves_another():
    changed, place = FRAME.copy(), one_row_each(load_table(FRAME), 0).places[-1]
    changed.loc[place, ["age", "sex", "postcode_area"]] = 10**6, "a new value", None
    moved = (points_of(changed) != points_of(FRAME)).any(axis=1)
    assert moved.tolist() == [False] * 479 + [True]


def test_the_best_attack_on_whole_rows_stays_above_the_floor(pairs_only):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.choice(["x", "y"], 5000), "b": random.choice([0, 1e6], 5000)})
    floor = reconstruction_floor(Gaussian(2), profile_source(load_table(frame)))
    signs = random.choice([-1, 1], (20_000, 2))  # Each column is ±1, to within sampling error.
    seen = signs / math.sqrt(2) + random.normal(0, 2, signs.shape)
    error = ((np.tanh(seen / math.sqrt(2) / 4) - signs) ** 2).sum(axis=1).mean()
    assert 0.5 * error < floor.squared_error < error


def test_features_keep_their_values_and_warn_of_one_large_column(pairs_only, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"flag": random.normal(size=50), "wage": random.normal(0, 1e4, 50)})
    frame.to_csv(tmp_path / "pay.csv", index=False)
    bare = profile_source(frame.to_numpy(), space="features")
    assert "'feature 2' is over 99% of the distance" in bare.warnings[0]
    assert bare.variance == pytest.approx(frame.var().sum())
    for named in (
        profile_source(load_records(tmp_path / "pay.csv")),
        profile_source(load_table(frame), space="features"),
    ):
        assert (named.space, named.variance) == ("features", pytest.approx(bare.variance))
        assert "'wage' is over 99% of the distance" in named.warnings[0]
        assert named.table.people == 50
    for even in (profile_source(load_table(frame)), profile_source(frame / frame.std() * [1, 1.3])):
        assert not any("distance" in warning for warning in even.warnings)


def test_a_saved_profile_answers_as_its_table_does(pairs_only, tmp_path):
    frame = FRAME.loc[FRAME.index.repeat(1 + FRAME.index % 3)]
    table = load_table(frame, roles={"patient_id": "person"})
    profile = profile_source(table, sensitive="hiv", seed=3)
    assert (profile.sample_size, profile.warnings[0]) == (480, source.SEVERAL_ROWS)
    profile.save(tmp_path / "profile.json")
    opened = load_profile(tmp_path / "profile.json")
    assert (opened, opened.table.sensitive) == (profile, ("hiv",))
    options = {"tolerances": {"age": 7.5, "admission_date": 3}}
    for run in (RUN, DPSGD(0.1, 20, 10, sampling="fixed", group_size=3)):
        expected = column_risks(run, table, **options, seed=3)
        pd.testing.assert_frame_equal(column_risks(run, opened, **options), expected)
    with pytest.raises(ValueError, match="needs the rows themselves"):
        column_estimates(RUN, opened)


def test_a_stored_profile_of_a_table_keeps_its_meaning():
    """Its 40 people have 1 or 2 rows. Their doses are 0 to 39, and 30 of them are well."""
    path = Path(__file__).parents[1] / "samples" / "profile-v3-table.json"
    profile = load_profile(path)
    assert json.loads(profile_text(profile)) == json.loads(path.read_text())
    risks = column_risks(RUN, profile, tolerances={"dose": 4})
    limits = beta.ppf([1 - 0.05 / 2 / 40, 1 - 0.05 / 2], [9 + 1, 30 + 1], [40 - 9, 40 - 30])
    assert risks.blind_guess.tolist() == pytest.approx(limits)


def test_a_summary_does_not_tell_where_values_lie():
    shifted = FRAME.assign(age=FRAME.age + 1000, diagnosis=FRAME.diagnosis.str.upper())
    assert summarise(load_table(shifted)) == summarise(load_table(FRAME))


def test_a_profile_that_cannot_keep_the_columns_says_so(pairs_only):
    frame = FRAME.rename(columns={"age": "x" * 200 + "a" + "x" * 200, "bmi": "x" * 401})
    profile = profile_source(load_table(frame))
    assert "cannot answer column by column" in profile.warnings[0]
    with pytest.raises(ValueError, match="holds nothing about columns"):
        column_risks(RUN, profile)


@pytest.mark.parametrize(
    ("records", "options", "cause"),
    [
        (np.eye(9), {"space": "table"}, "must come from load_table"),
        (np.eye(9), {"sensitive": ["a"]}, "must come from load_table"),
        (FRAME, {"sensitive": ["height"]}, "'height' is not a number, category or date"),
        (FRAME, {"space": "lpips"}, "must be images"),
        (FRAME[:7], {}, "at least 8 people"),
    ],
)
def test_bad_input_is_named(records, options, cause):
    with pytest.raises(ValueError, match=cause):
        profile_source(
            records if isinstance(records, np.ndarray) else load_table(records), **options
        )


def with_column(place, **changes):
    columns = [dict(column) for column in SAVED["table"]["columns"]]
    columns[place] |= changes
    return {"table": SAVED["table"] | {"columns": columns}}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"shares": [{"name": "a", "share": 2}]}, "share must be"),
        ({"shares": [1]}, "shares must be a list of objects"),
        ({"table": []}, "table must be an object"),
        ({"table": SAVED["table"] | {"columns": []}}, "columns must be a list"),
        ({"table": SAVED["table"] | {"columns": [3]}}, "an object with a name"),
        ({"table": SAVED["table"] | {"people": 0}}, "people must be"),
        ({"table": SAVED["table"] | {"rungs": 10**9}}, "rungs must be"),
        (with_column(0, hits=[2, 1]), "'age', hits must be in rising order"),
        (with_column(0, hits=[0] * 256), "a list of at most"),
        (with_column(0, hits=[math.nan]), "each reach must be"),
        (with_column(0, hits=3), "hits must be a list"),
        (with_column(0, tolerance=None), "tolerance must be"),
        (with_column(0, kind="id"), "kind must be"),
        (with_column(0, name="sex"), "the same name"),
        (with_column(1, hits=4001), "hits must be a whole number from 1 to 4,000"),
        (with_column(1, hits_given_rows=3000), "in every column or in none"),
        (with_column(1, rare_value=1), "rare_value must be a string"),
        (with_column(1, sensitive=1), "sensitive must be True or False"),
    ],
)
def test_a_damaged_summary_is_refused(damage, cause):
    with pytest.raises(ValueError, match=cause):
        parse_profile(json.dumps(SAVED | damage).encode())


def test_a_summary_too_large_to_save_again_is_refused():
    columns = [SAVED["table"]["columns"][0] | {"name": str(each)} for each in range(300)]
    with pytest.raises(ValueError, match="300 columns take over"):
        parse_profile(json.dumps(SAVED | {"table": SAVED["table"] | {"columns": columns}}).encode())


def test_the_lab_learns_from_a_table_and_its_certificates_hold(monkeypatch):
    monkeypatch.setattr("dpscope.generalization.lab.DRAWS", 50_000)
    table = bundled_table()
    outcome = run_lab(split(table, 0), Plan(suggested_runs(training_size(table))[:1]), device="cpu")
    blind_error = 1 - table.frame.diagnosis.value_counts(normalize=True).max()
    assert outcome.training_size == training_size(table) == 3333
    assert outcome.held_out_size == 334  # The other 333 fixed the scale, and test nothing.
    for certificate in (outcome.model, outcome.from_dpsgd, outcome.from_nothing):
        assert certificate.held_out_error < certificate.bound < blind_error


def test_the_lab_takes_one_labelled_row_a_person_and_scales_by_the_held_out_rows():
    frame = FRAME.loc[FRAME.index.repeat(3)].reset_index(drop=True)
    frame.loc[:181, "diagnosis"] = None  # All rows of 60 people, and two of the next one's three.
    options = {"roles": {"patient_id": "person"}, "label_column": "diagnosis"}
    training, held_out, used_up = split(load_table(frame, **options), 0)
    assert (len(training.values), len(held_out.values), used_up) == (450, 90, 45)
    assert len(np.unique(np.concatenate([training.values, held_out.values]), axis=0)) == 540
    from_records = split(records_of(load_table(frame, **options)), 0)
    assert np.array_equal(from_records.training.values, training.values)
    ages = held_out.values[:used_up, 0]
    assert (ages.mean(), ages.std()) == pytest.approx((0, 1), abs=1e-6)
    with pytest.raises(ValueError, match="no label"):
        training_size(load_table(frame).with_label(None))
    with pytest.raises(ValueError, match="nothing to learn from"):
        training_size(load_table(frame[["diagnosis"]].dropna(), label_column="diagnosis"))
