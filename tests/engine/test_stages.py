"""Large samples: a first floor, stages that refine it, and stopping when they no longer do."""

import io
import math
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest
from PIL import Image

import dpscope
from dpscope.reconstruction import block_estimator, source, stages
from dpscope.reconstruction.floor import floor_at
from dpscope.reconstruction.profile import parse_profile, profile_text
from dpscope_dashboard.session import upload
from dpscope_dashboard.session.session import Session
from tests.cases import PATIENCE
from tests.frames import follow, frame, marked, send, text


@pytest.fixture(autouse=True)
def small_stages(monkeypatch, few_draws):
    monkeypatch.setattr(stages, "MAX_WEIGHTED_RECORDS", 500)
    monkeypatch.setattr(stages, "FIRST_RECORDS", 300)
    for module in (stages, source, upload):
        monkeypatch.setattr(module, "STAGED_ABOVE", 1000)


def test_each_stage_is_under_the_true_floor_and_none_falls():
    records, found = np.random.default_rng(0).normal(size=(6000, 8)), []
    last = dpscope.profile_source(records, on_stage=found.append)
    assert [each.sample_size for each in found] == [300, 1100, 2600, 6000]
    assert last == found[-1] == dpscope.profile_source(records)
    for leakage in (0, 0.3, 2, 5):
        floors = [floor_at(each, leakage).squared_error for each in found]
        assert max(floors) <= 8 * math.exp(-2 * leakage / 8)  # Shannon's, which is exact here.
        assert floors[1:] == sorted(floors[1:])
    assert floor_at(found[0], 0).squared_error > 3


def test_all_stages_together_spend_the_chance_of_failure_once(monkeypatch):
    spent = []

    def spending(place):
        return lambda *given: spent.append(given[place]) or ()

    monkeypatch.setattr(stages, "pair_rows", spending(2))
    monkeypatch.setattr(stages, "_weighted_rows", spending(5))
    monkeypatch.setattr(block_estimator, "block_rows", spending(2))
    monkeypatch.setattr(stages, "LEAST_GAIN", -1)
    records = np.random.default_rng(0).normal(size=(6000, 2))
    dpscope.profile_source(records, confidence=0.9, on_stage=lambda _: None)
    assert (len(spent), sum(spent)) == (8, pytest.approx(0.1))


def test_it_stops_where_more_records_no_longer_help_and_says_how_many_it_used(monkeypatch):
    monkeypatch.setattr(stages, "LEAST_GAIN", 0.1)
    profile = dpscope.profile_source(np.random.default_rng(0).integers(2, size=(200_000, 1)))
    assert profile.sample_size < 50_000
    assert profile.sample_size + profile.unused_records == 200_000
    assert parse_profile(profile_text(profile).encode()) == profile


def test_the_first_floor_has_its_warnings_and_waits_for_no_torch():
    script = """
import sys, numpy, dpscope
def first(profile):
    sys.exit("torch" in sys.modules or "duplicate" not in profile.warnings[0])
dpscope.profile_source(numpy.arange(30_000)[:, None] % 500, on_stage=first)
sys.exit(2)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_large_zip_shows_a_floor_from_a_few_images_and_then_from_all(monkeypatch):
    monkeypatch.setattr(upload, "FIRST_RECORDS", 200)
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as folder:
        for number, image in enumerate(np.random.default_rng(0).integers(256, size=(1200, 3, 3))):
            Image.fromarray(image.astype(np.uint8)).save(file := io.BytesIO(), "PNG")
            folder.writestr(f"{number}.png", file.getvalue())
    session = Session()
    assert send(session, ("images.zip", archive.getvalue())) is None
    drawn, said = frame("explore", ("action", "uploaded", ""), session), ""
    end = time.monotonic() + PATIENCE
    while (marked(drawn, "data-draft") or marked(drawn, "aria-busy")) and time.monotonic() < end:
        said += text(drawn["tree"])
        time.sleep(0.02)
        drawn = follow("explore", drawn, None, session)
    assert "So far from 200 records" in said
    assert "So far from 300" not in said
    assert "So far" not in text(drawn["tree"])
    (read,) = session.uploads.values()
    assert (read.profiles["pixel"].sample_size, read.parts) == (1200, None)
