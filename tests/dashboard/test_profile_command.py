import json
from unittest import mock

import numpy as np
import pytest
from click.testing import CliRunner

import dpscope
from dpscope_dashboard.commands.main import command
from tests.cases import bundled

DIGITS = bundled("mnist", 200)


@pytest.fixture(autouse=True)
def digits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("digits.npz", images=DIGITS.values, labels=DIGITS.labels)


def run(words):
    return CliRunner().invoke(command, words.split())


def test_from_records_to_a_report(tmp_path):
    output = run("profile digits.npz").stdout
    assert "Read 200 grey images" in output
    assert "Warning: 200 records are a small sample" in output
    profile = dpscope.load_profile("digits-profile.json")
    assert profile == dpscope.profile_source(DIGITS)
    assert (tmp_path / "digits-profile.json").stat().st_size < 10_000
    found = json.loads(run("report --profile digits-profile.json --format json").stdout)
    floor = dpscope.reconstruction_floor(dpscope.DPSGD(256 / 60_000, 1.1, 14_063), profile)
    assert found["reconstruction"]["squared_error"] == floor.squared_error
    assert "away in LPIPS" in " ".join(run("report --profile paper-celeba-lpips").stdout.split())


def test_options_reach_the_profile_and_nothing_is_overwritten_unasked():
    assert run("profile digits.npz -o p.json --region 0:0:50:25 --confidence 99%").exit_code == 0
    assert "p.json exists" in run("profile digits.npz -o p.json").stderr
    profile = dpscope.load_profile("p.json")
    assert (profile.space, profile.dimension, profile.confidence) == ("region", 98, 0.99)
    assert run("profile digits.npz -o p.json --space labels --force").exit_code == 0
    assert dpscope.load_profile("p.json").space == "labels"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Name a file or a folder"),
        ("none.csv", "no such file"),
        ("digits.npz -o nowhere/p.json", "writable folder"),
        ("digits.npz --region 9", "region must be"),
        ("digits.npz --space lpips", "--download-weights"),
    ],
)
def test_bad_input_gets_a_message(words, message):
    result = run(f"profile {words}")
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_failed_save_leaves_the_old_profile_whole(tmp_path, monkeypatch):
    profile, path, link = dpscope.load_profile("mnist"), tmp_path / "old.json", tmp_path / "link"
    path.write_text("the old one")
    path.chmod(0o600)
    link.symlink_to(path)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", mock.Mock(side_effect=OSError("No space left on device")))
        with pytest.raises(OSError, match="No space"):
            profile.save(link)
    assert (path.read_text(), list(tmp_path.glob(".*"))) == ("the old one", [])
    profile.save(link)
    assert (dpscope.load_profile(path), path.stat().st_mode & 0o777) == (profile, 0o600)
