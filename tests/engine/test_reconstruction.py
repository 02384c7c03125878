import json
import math

import numpy as np
import pytest
from scipy.special import softmax

from dpscope import Gaussian, load_profile, profile_source, reconstruction_floor
from dpscope.reconstruction.pair_bound import mean_upper_limit
from dpscope_assets import ASSETS
from tests.cases import SAMPLES


def leaking(nats):
    return Gaussian(1 / math.sqrt(2 * nats))


@pytest.fixture(scope="module")
def images():
    with np.load(ASSETS / "fashion-mnist" / "sample.npz") as sample:
        assert np.bincount(sample["labels"]).tolist() == pytest.approx([1200] * 10, abs=120)
        return sample["images"]


def test_the_bundled_profile_is_what_the_engine_makes_of_the_bundled_images(images):
    fresh, bundled = profile_source(images), load_profile("fashion-mnist")
    assert images.shape == (12_000, 28, 28)
    assert bundled.variance == pytest.approx((images / 255).var(axis=0, ddof=1).sum())
    np.testing.assert_allclose(fresh.pair_rows, bundled.pair_rows, rtol=1e-9)


def test_fashion_mnist_matches_an_independent_trial():
    trial = {0.048: 0.925, 0.169: 0.874, 0.570: 0.780, 1.785: 0.615, 5.042: 0.340, 13.15: 0}
    for bits, expected in trial.items():
        floor = reconstruction_floor(leaking(bits * math.log(2)), load_profile("fashion-mnist"))
        assert floor.relative_error == pytest.approx(expected, abs=0.01)
        assert floor.rmse**2 * 784 == pytest.approx(floor.squared_error)


def test_a_real_attack_stays_above_the_floor(images):
    """The gradient is the record's top principal score, and the attacker weighs a pool by it."""
    pixels, sigma = images.reshape(len(images), -1) / 255, 0.5
    centred = pixels - pixels[:4000].mean(axis=0)
    scores = centred @ np.linalg.svd(centred[:500], full_matrices=False)[2][0]
    gradients = np.clip(scores / scores.std(), -1, 1)
    seen = gradients[-1000:] + np.random.default_rng(0).normal(0, sigma, 1000)
    posterior = softmax(-((seen[:, None] - gradients[:4000]) ** 2) / (2 * sigma**2), axis=1)
    error = ((posterior @ pixels[:4000] - pixels[-1000:]) ** 2).sum(axis=1).mean()
    profile = load_profile("fashion-mnist")
    assert (
        0 < reconstruction_floor(Gaussian(sigma), profile).squared_error < error < profile.variance
    )


@pytest.mark.parametrize("dimension", [1, 3, 20, 100])
def test_never_above_the_exact_limit_of_a_gaussian_source(dimension):
    profile = profile_source(np.random.default_rng(dimension).normal(7, 3, (8000, dimension)))
    for nats in (0.001, 0.1, 1, 4):
        exact = 9 * dimension * math.exp(-2 * nats / dimension)
        assert reconstruction_floor(leaking(nats), profile).squared_error <= exact
    assert reconstruction_floor(leaking(0.001), profile).relative_error > 0.85


def test_a_few_points_have_no_floor_once_their_entropy_leaks():
    generator = np.random.default_rng(0)
    profile = profile_source(generator.normal(size=(4, 10))[generator.integers(0, 4, 5000)])
    assert reconstruction_floor(leaking(math.log(4)), profile).squared_error == 0
    assert reconstruction_floor(leaking(0.2), profile).squared_error > 0


def test_constant_data_has_no_floor(tmp_path):
    profile_source(np.full((500, 3), 0.1)).save(tmp_path / "p.json")
    floor = reconstruction_floor(leaking(1e-6), load_profile(tmp_path / "p.json"))
    assert floor.squared_error == floor.relative_error == 0


def test_no_noise_gives_no_floor():
    assert reconstruction_floor(Gaussian(0), load_profile("fashion-mnist")).squared_error == 0


def test_bytes_are_scaled_and_order_does_not_matter(images):
    def floor(records):
        return reconstruction_floor(leaking(0.3), profile_source(records)).rmse

    sample = images[:4000]
    assert floor(sample) == pytest.approx(floor(sample / 255))
    assert floor(sample.astype(float)) == pytest.approx(255 * floor(sample))
    assert floor(sample[np.argsort(sample.sum(axis=(1, 2)))]) == pytest.approx(
        floor(sample), rel=0.02
    )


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


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"version": 2}, "newer dpscope"),
        ({"format": "other"}, "format"),
        ({"variance": math.nan}, "variance"),
        ({"pair_rows": [{"rate": 0, "entropy": 1}]}, "rate"),
        ({"pair_rows": [[1, 1]]}, "pair_rows"),
        ({"space": ["pixel"]}, "space"),
        ({"padding": "x" * 2**20}, "larger than"),
    ],
)
def test_a_damaged_profile_is_refused_with_its_cause(damage, cause, tmp_path):
    document = json.loads((SAMPLES / "profile-v1.json").read_bytes())
    (tmp_path / "p.json").write_text(json.dumps(document | damage))
    with pytest.raises(ValueError, match=f"p.json.*{cause}"):
        load_profile(tmp_path / "p.json")


def test_an_unknown_profile_lists_the_bundled_ones():
    with pytest.raises(ValueError, match=r"fashion-mnist.*'faces'"):
        load_profile("faces")
