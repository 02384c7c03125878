import dataclasses
import json
import math

import numpy as np
import pytest
import torch
from scipy.optimize import brentq

from dpscope import Gaussian, load_profile, profile_source, reconstruction_floor
from dpscope.reconstruction.catalogue import bundled_records
from dpscope.reconstruction.confidence import mean_upper_limit
from dpscope.reconstruction.floor import each_bound
from dpscope.reconstruction.pair_bound import RELATIVE_RATES
from dpscope.reconstruction.profile import rows_of
from dpscope_assets import ASSETS
from tests.cases import SAMPLES, leaking, reference


@pytest.fixture(scope="module")
def images():
    with np.load(ASSETS / "fashion-mnist" / "sample.npz") as sample:
        assert np.bincount(sample["labels"]).tolist() == pytest.approx([1200] * 10, abs=120)
        return sample["images"]


@pytest.mark.parametrize(("name", "count"), [("fashion-mnist", 12_000), ("mnist", 5000)])
def test_a_bundled_profile_is_what_the_engine_makes_of_the_bundled_images(name, count, monkeypatch):
    images, bundled = bundled_records(name).values, load_profile(name)
    assert images.shape == (count, 28, 28)
    assert bundled.variance == pytest.approx((images / 255).var(axis=0, ddof=1).sum())
    expected = bundled.pair_rows
    if name == "fashion-mnist":  # Its weighted rows are slow, and have a reference of their own.
        monkeypatch.setattr("dpscope.reconstruction.stages._weighted_rows", lambda *_: ())
        expected = expected[: len(RELATIVE_RATES)]
    fresh = profile_source(bundled_records(name))
    assert fresh.warnings == bundled.warnings
    np.testing.assert_allclose(fresh.pair_rows, expected, rtol=1e-9)
    np.testing.assert_allclose(fresh.block_rows, bundled.block_rows, rtol=1e-4)


def test_fashion_mnist_matches_an_independent_trial():
    bits = [0.048, 0.169, 0.570, 1.785, 5.042, 13.15]
    profile = load_profile("fashion-mnist")
    unweighted = profile.pair_rows[: len(RELATIVE_RATES)]
    bounds = each_bound(dataclasses.replace(profile, pair_rows=unweighted))
    pairs, blocks = (
        [reconstruction_floor(leaking(b * math.log(2)), bounds[name]).relative_error for b in bits]
        for name in ("Pairs", "Blocks")
    )
    assert pairs == pytest.approx([0.925, 0.874, 0.780, 0.615, 0.340, 0], abs=0.01)
    # The trial had fewer images, and other dithers.
    assert blocks == pytest.approx([0.807, 0.777, 0.720, 0.602, 0.399, 0], abs=0.03)


def test_own_units():
    floor = reconstruction_floor(leaking(0.5), load_profile("mnist"))
    assert floor.rmse**2 * 784 == pytest.approx(floor.squared_error)
    assert floor.psnr == pytest.approx(-10 * math.log10(floor.squared_error / 784))
    assert reconstruction_floor(leaking(0.5), load_profile("paper-mnist-lpips")).psnr is None


@pytest.mark.parametrize(("name", "table"), reference("published_floors").items())
def test_published_profiles_give_the_papers_table(name, table):
    runs = [leaking(bits * math.log(2)) for bits in table["leakage_bits"]]
    floors = [reconstruction_floor(run, load_profile(name)).relative_error for run in runs]
    assert floors == pytest.approx(table["published_rho"], abs=0.001)


def water_filled(variances, nats):
    """The least squared error of a normal source, after `nats` of information about it."""

    def rate(log_level):
        return np.maximum(np.log(variances) - log_level, 0).sum() / 2 - nats

    return np.minimum(variances, math.exp(brentq(rate, -100, 100))).sum()


@pytest.mark.parametrize(
    ("dimension", "decay"),
    [(1, 0), *((size, decay) for size in (2, 5, 20, 100) for decay in (0, 2))],
)
def test_never_above_the_exact_limit_of_a_gaussian_source(dimension, decay, monkeypatch):
    if dimension > 2:  # Floors come closest in the fewest dimensions, which keep all their draws.
        monkeypatch.setattr("dpscope.reconstruction.block_estimator.DRAWS", 6000)
    monkeypatch.setattr("dpscope.reconstruction.stages.MAX_WEIGHTED_RECORDS", 1500)
    variances = 9 / np.arange(1, dimension + 1) ** decay
    profile = profile_source(
        np.random.default_rng(dimension).normal(7, variances**0.5, (8000, dimension))
    )
    for nats in (0.001, 0.1, 0.5, 1, 2, 4, 6):
        assert max(row.floor(nats) for row in rows_of(profile)) <= water_filled(variances, nats)
    assert reconstruction_floor(leaking(0.001), profile).relative_error > 0.85
    assert reconstruction_floor(leaking(2), each_bound(profile)["Blocks"]).squared_error > 0


@pytest.mark.parametrize("dimension", [1, 64])
def test_a_normal_block_carries_what_the_closed_form_says(dimension):
    profile = profile_source(np.random.default_rng(0).normal(0, 5, (4000, dimension)))
    for row in profile.block_rows:
        exact = row.size / 2 * math.log1p(25 * dimension / row.scale / row.dither)
        assert row.entropy < min(exact, row.estimate - 0.3)
        if exact < 3:  # Far below ln n, where a sample can show it all.
            assert row.estimate == pytest.approx(exact, abs=0.08)


def test_fair_bits_certify_at_most_one_bit_under_any_precision_setting():
    bits = np.random.default_rng(0).integers(0, 2, 3000)
    plain = profile_source(bits)
    with torch.autocast("cpu"):
        lowered = profile_source(bits)
    assert 0.5 < lowered.entropy == pytest.approx(plain.entropy, abs=1e-3)
    assert plain.entropy < math.log(2)


def test_a_few_points_have_no_floor_once_their_entropy_leaks():
    generator = np.random.default_rng(0)
    profile = profile_source(generator.normal(size=(4, 10))[generator.integers(0, 4, 2000)])
    assert reconstruction_floor(leaking(math.log(4)), profile).squared_error == 0
    assert reconstruction_floor(leaking(0.2), profile).squared_error > 0


def test_constant_data_has_no_floor(tmp_path):
    profile_source(np.full((500, 3), 0.1)).save(tmp_path / "p.json")
    floor = reconstruction_floor(leaking(1e-6), load_profile(tmp_path / "p.json"))
    assert floor.squared_error == floor.relative_error == 0


def test_no_noise_gives_no_floor():
    assert reconstruction_floor(Gaussian(0), load_profile("fashion-mnist")).squared_error == 0


def test_bytes_are_scaled_and_order_does_not_matter(images, monkeypatch):
    monkeypatch.setattr("dpscope.reconstruction.block_estimator.DRAWS", 6000)

    def floor(records):
        return reconstruction_floor(leaking(0.3), profile_source(records)).rmse

    sample = images[:1500]
    plain = floor(sample)
    assert plain == pytest.approx(floor(sample / 255))
    assert floor(sample.astype(float)) == pytest.approx(255 * plain)
    assert floor(sample[np.argsort(sample.sum(axis=(1, 2)))]) == pytest.approx(plain, rel=0.02)


@pytest.mark.parametrize("mean", [0.02, 0.5])
def test_the_confidence_limit_holds_as_often_as_it_says(mean):
    samples = (np.random.default_rng(0).random((1000, 200)) < mean).astype(float)
    assert np.mean([mean_upper_limit(sample, 0.1) < mean for sample in samples]) <= 0.1


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([[1.0, math.nan]] * 10, "finite.*nan"),
        ([[1.0, -math.inf]] * 10, "finite.*inf"),
        (np.zeros((5, 2)), "at least 6"),
        (np.zeros((50, 0)), "non-empty"),
        ([[1, 2], [3]] * 5, "same shape"),
        ("images.npz", "real numbers"),
    ],
)
def test_bad_records(records, cause):
    with pytest.raises(ValueError, match=f"records.*{cause}"):
        profile_source(records)


def test_a_saved_profile_reopens_exactly(tmp_path):
    profile = profile_source(np.random.default_rng(0).random((300, 4)), confidence=0.99, seed=3)
    profile.save(tmp_path / "profile.json")
    assert load_profile(tmp_path / "profile.json") == profile


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_opens_however_an_editor_saved_it(encoding, tmp_path):
    text = (SAMPLES / "profile-v1.json").read_text(encoding="utf-8")
    (tmp_path / "p.json").write_text(text, encoding=encoding, newline="\r\n")
    profile = load_profile(tmp_path / "p.json")
    assert (profile.sample_size, profile.dimension, len(profile.pair_rows)) == (12_000, 784, 32)
    floor = reconstruction_floor(leaking(0.57 * math.log(2)), profile)
    assert floor.squared_error == pytest.approx(41.207864)


def test_version_2_opens_whole():
    profile = load_profile(SAMPLES / "profile-v2.json")
    assert (profile.space, profile.peak, len(profile.pair_rows), len(profile.block_rows)) == (
        "pixel",
        1,
        32,
        15,
    )
    assert all(row.estimate >= row.entropy for row in rows_of(profile))
    assert reconstruction_floor(leaking(3.5), profile).relative_error == pytest.approx(
        0.48, abs=0.01
    )


def test_progress_rises_and_can_cancel(images):
    profile_source(images[:300], progress=(shares := []).append)
    assert shares == sorted(shares)
    assert shares[0] < 0.2 < shares[-1] == pytest.approx(1)
    with pytest.raises(ZeroDivisionError):
        profile_source(images, progress=lambda share: 1 / 0)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"version": 4}, "newer dpscope"),
        ({"format": "other"}, "format"),
        ({"variance": math.nan}, "variance"),
        ({"pair_rows": [{"rate": 0, "entropy": 1}]}, "rate"),
        ({"pair_rows": [[1, 1]]}, "pair_rows"),
        ({"pair_rows": [{"rate": 1, "entropy": 1}] * 20_000}, "at most 1,000 rows"),
        ({"version": 2}, "block_rows"),
        ({"version": 2, "block_rows": [{"size": 0}]}, "size"),
        ({"space": ["pixel"]}, "space"),
        ({"padding": "x" * 2**20}, "larger than"),
    ],
)
def test_a_damaged_profile_is_refused_with_its_cause(damage, cause, tmp_path):
    document = json.loads((SAMPLES / "profile-v1.json").read_bytes())
    (tmp_path / "p.json").write_text(json.dumps(document | damage))
    with pytest.raises(ValueError, match=f"p.json.*{cause}"):
        load_profile(tmp_path / "p.json")


def test_the_psnr_holds_where_peak_over_error_underflows(tmp_path):
    document = json.loads((SAMPLES / "profile-v1.json").read_bytes())
    ends = {"peak": 1e-300, "variance": 1e200, "pair_rows": [{"rate": 1e-300, "entropy": 9}]}
    (tmp_path / "p.json").write_text(json.dumps(document | ends | {"dimension": 1}))
    floor = reconstruction_floor(leaking(1), load_profile(tmp_path / "p.json"))
    assert floor.psnr == pytest.approx(20 * (-300 - 100))


def test_an_unknown_profile_lists_the_bundled_ones():
    with pytest.raises(ValueError, match=r"fashion-mnist.*'faces'"):
        load_profile("faces")
