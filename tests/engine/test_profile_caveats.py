"""Warnings, the columns left out and the marked region stay with a profile."""

import json

import numpy as np
import pytest

from dpscope import load_profile, profile_source
from dpscope.reconstruction.catalogue import BUNDLED_PROFILES
from dpscope.reconstruction.profile import parse_profile, profile_text
from dpscope.records import read_records
from tests.cases import SAMPLES

ROWS = np.random.default_rng(0).random((1000, 2))
SAMPLE = json.loads((SAMPLES / "profile-v3.json").read_bytes())


def reopened(profile):
    return parse_profile(profile_text(profile).encode())


def opened(**changes):
    return parse_profile(json.dumps(SAMPLE | changes).encode())


def table(header, row):
    lines = [header, *(row.format(i, *ROWS[i // 4]) for i in range(1000))]
    return read_records([("t.csv", "\n".join(lines).encode())])


def test_a_table_keeps_its_warnings_and_every_column_left_out():
    records = table("id,town,u,v,blank,count,target", "{0},Oslo,{1},{2},,{0},{1}")
    profile = reopened(profile_source(records))
    assert "750 exact duplicates" in profile.warnings[0]
    assert set(profile.warnings) == {note for note in records.notes if "Warning" in note}
    assert profile.left_out == ("'id'", "'town'", "'blank'", "'count'", "'target'")


def test_a_flood_of_warnings_is_counted_and_does_not_bury_the_duplicates():
    names = ",".join(f"empty{i}" for i in range(150))
    profile = profile_source(table(f"u,{names},v", "{1}" + "," * 151 + "{2}"))
    assert "duplicates" in profile.warnings[0]
    assert (len(profile.warnings), len(profile.left_out)) == (20, 100)
    assert ("132 more" in profile.warnings[-1], profile.left_out[-1]) == (True, "51 more")
    assert reopened(profile) == profile


@pytest.mark.usefixtures("few_draws")
def test_a_bare_array_is_checked_too():
    assert profile_source(ROWS).warnings == ()
    assert "3,000 exact duplicates" in profile_source(np.repeat(ROWS, 4, axis=0)).warnings[0]
    assert profile_source(ROWS[:, 0] > 0.5, space="labels").warnings == ()


def test_a_region_of_any_shape_says_where_it_lies():
    mask = np.zeros((4, 6), bool)
    mask[1, 2] = mask[2, 4] = True
    profile = reopened(profile_source(np.random.default_rng(0).random((30, 4, 6)), region=mask))
    assert str(profile.region) == "2 of the pixels in columns 3 to 5 and rows 2 to 3 of a 6×4 image"


def test_version_3_opens_whole():
    profile = load_profile(SAMPLES / "profile-v3.json")
    assert str(profile.region) == "columns 5 to 14 and rows 8 to 21 of a 28×28 image"
    assert "150 exact duplicates" in profile.warnings[0]
    assert json.loads(profile_text(profile)) == SAMPLE


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_profile_says_that_its_warnings_are_unknown_even_when_saved_again(version):
    (warning,) = reopened(load_profile(SAMPLES / f"profile-v{version}.json")).warnings
    assert "its warnings are unknown" in warning


@pytest.mark.parametrize("name", BUNDLED_PROFILES)
def test_a_bundled_profile_warns_only_of_what_is_known_of_its_records(name):
    dependent = BUNDLED_PROFILES[name][0] in ("mnist", "paper-cifar10", "paper-celeba")
    assert ["independent" in each for each in load_profile(name).warnings] == [True] * dependent


def test_a_files_text_is_bounded_and_kept_on_one_line():
    profile = opened(warnings=["a\nb\x1b[2J\ud800", "c" * 9000], left_out=["d\r" * 9000])
    assert profile.warnings[0] == "a b [2J"
    assert len(profile.warnings[1]) == 600
    assert len(profile.left_out[0]) <= 80
    assert profile.left_out[0].isprintable()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"warnings": None}, "warnings must be a list"),
        ({"warnings": "text"}, "warnings must be a list"),
        ({"left_out": [1]}, "left_out must be a list"),
        ({"region": [1, 2]}, "region must be an object"),
        ({"space": "pixel"}, "null in any other"),
        ({"region": {"left": 1}}, "top"),
        ({"region": SAMPLE["region"] | {"right": 29}}, "inside the image"),
        ({"region": SAMPLE["region"] | {"pixels": 141}}, "holds its marked pixels"),
    ],
)
def test_damaged_caveats_are_refused(damage, cause):
    with pytest.raises(ValueError, match=cause):
        opened(**damage)
