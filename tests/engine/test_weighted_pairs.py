"""Near and far rows, against the most that any weights can give."""

import math

import numpy as np
import pytest
import torch
from scipy.interpolate import CubicSpline
from scipy.spatial.distance import cdist

from dpscope import Records, load_profile, profile_source
from dpscope.core.backends.numpy_backend import Backend
from dpscope.core.progress import unwatched
from dpscope.reconstruction import stages
from dpscope.reconstruction.floor import floor_at
from dpscope.reconstruction.kernel_sums import Distances
from dpscope.reconstruction.pair_bound import RELATIVE_RATES
from dpscope.reconstruction.weighted_pairs import FAR, NEAR, WeightedPairs
from tests.cases import bundled, reference

pytestmark = pytest.mark.usefixtures("without_blocks")


@pytest.fixture
def without_blocks(monkeypatch):
    monkeypatch.setattr("dpscope.reconstruction.block_estimator.block_rows", lambda *_: ())


def weighted_rows(profile):
    return profile.pair_rows[len(RELATIVE_RATES) :]


class Normal:
    def __init__(self, variances):
        self.variances = np.array(variances, float)

    def draw(self, generator, count):
        return generator.normal(3, self.variances**0.5, (count, len(self.variances)))

    def entropy(self, rate):
        """The least I(Z; Z′) + λ·E‖Z − Z′‖² over couplings, which no weights exceed."""
        cost = 2 * rate * self.variances
        correlation = 2 * cost / (1 + np.sqrt(1 + 4 * cost**2))
        return (cost * (1 - correlation) - np.log1p(-(correlation**2)) / 2).sum()


class Points:
    def __init__(self, points, odds):
        self.points, self.chances = points, np.divide(odds, np.sum(odds))
        self.distances = cdist(points, points, "sqeuclidean")

    def draw(self, generator, count):
        return generator.choice(self.points, count, p=self.chances)

    def entropy(self, rate):
        """H at the best weights, which Sinkhorn's iteration finds."""
        kernel, weights = np.exp(-rate * self.distances), np.ones(len(self.points))
        for _ in range(30):
            weights = np.sqrt(weights / (kernel @ (self.chances * weights)))
        mass = self.chances * weights
        return 2 * self.chances @ np.log(weights) - math.log(mass @ kernel @ mass)


_FIXED = np.random.default_rng(0)
SOURCES = {
    "one normal": Normal([4]),
    "uneven normals": Normal(1 / np.arange(1, 21)),
    "a few points": Points(_FIXED.normal(size=(5, 6)), np.ones(5)),
    "a rare atom": Points(_FIXED.normal(size=(300, 30)), [6, *np.ones(299)]),
    "heavy tails": Points(_FIXED.standard_t(1.5, (300, 2)), np.arange(1, 301) ** -0.7),
}


@pytest.mark.parametrize("population", SOURCES.values(), ids=SOURCES)
def test_no_row_is_above_the_exact_entropy(population):
    """A low confidence leaves the thinnest margins."""
    for seed, count in enumerate((60, 300, 1200)):
        images = population.draw(np.random.default_rng(seed), count)[:, None]
        rows = weighted_rows(profile_source(images, confidence=0.5, seed=seed))
        shares = [row.entropy / population.entropy(row.rate) for row in rows]
        assert max(shares, default=0) <= 1
        assert all(row.estimate >= row.entropy > 0 for row in rows)
    assert max(shares) > 0.4  # Even where the projection cuts heavy tails off.


def test_far_rows_certify_more_than_the_logarithm_of_the_sample():
    images = np.random.default_rng(0).random((600, 8, 8))
    assert math.log(600) < profile_source(images, confidence=0.5).entropy < 2 * math.log(600)


@pytest.mark.parametrize(
    ("options", "far"),
    [
        ({}, True),
        ({"region": np.pad(np.ones((8, 8), bool), 10)}, True),
        ({"space": "lpips"}, True),
        ({"space": "features"}, False),
        ({"space": "labels"}, False),
        ({"space": lambda images: images.sum(axis=2)}, False),
    ],
    ids=["pixel", "region", "lpips", "features", "labels", "custom"],
)
def test_only_images_get_far_rows_and_all_kinds_share_the_failure(
    options, far, weights, monkeypatch
):
    shares = {}

    def noting(kind, place):
        return lambda *arguments: shares.update({kind: arguments[place]}) or ()

    monkeypatch.setattr(stages, "pair_rows", noting("pairs", 2))
    monkeypatch.setattr("dpscope.reconstruction.block_estimator.block_rows", noting("blocks", 2))
    monkeypatch.setattr(WeightedPairs, "near_rows", noting("near", 1))
    monkeypatch.setattr(WeightedPairs, "far_rows", noting("far", 1))
    profile_source(bundled("mnist", 20), **options, confidence=0.9, lpips_weights=weights)
    assert set(shares) == {"pairs", "blocks", "near"} | ({"far"} if far else set())
    assert sum(shares.values()) == pytest.approx(0.1)


def test_tables_and_bare_rows_of_numbers_get_near_rows_alone():
    rows = np.random.default_rng(0).random((600, 64))
    for profile in (
        load_profile("synthetic-patients"),
        profile_source(rows),
        profile_source(Records(values=rows, labels=None, notes=())),
    ):
        assert len(weighted_rows(profile)) == len(NEAR)
        assert profile.entropy < math.log(profile.sample_size)


@pytest.mark.parametrize(("count", "most"), [(10, 99), (90, 99), (400, 100), (400, 250)])
def test_no_record_that_fixed_the_scale_or_the_weights_estimates_a_row(count, most, monkeypatch):
    seen, real = [], WeightedPairs.__init__

    def noting(self, anchors, records, *rest):
        seen.extend((anchors, records))
        real(self, anchors, records, *rest)

    monkeypatch.setattr(WeightedPairs, "__init__", noting)
    monkeypatch.setattr(stages, "MAX_WEIGHTED_RECORDS", most)
    values = np.arange(float(count))
    profile_source(values, seed=1)
    tuning = np.random.default_rng(1).permutation(values)[: max(count // 10, 2)]
    # The rotation of one number is a sign.
    anchors, records = (each.cpu().numpy().ravel() * tuning.std(ddof=1) for each in seen)
    assert (len(anchors), len({*anchors, *records})) == (min(count, most) // 5, min(count, most))
    sign = np.sign(anchors[0] * (tuning[0] - tuning.mean()))
    assert set((sign * records + tuning.mean()).round()).isdisjoint(tuning)


def test_nine_records_are_too_few():
    assert weighted_rows(profile_source(np.eye(9)[:, None], confidence=1e-9)) == ()


def test_tiles_add_up_to_the_whole_kernel_of_the_projected_points(monkeypatch):
    monkeypatch.setattr(Backend, "usual_capacity", 7**2)
    generator = np.random.default_rng(0)
    sizes = generator.uniform(0, 6, (40, 1))
    points = torch.tensor(generator.normal(0, 1500**-0.5, (40, 1500)) * sizes).float()
    inside = points.double().numpy()
    inside *= np.minimum(4 / np.linalg.norm(inside, axis=1, keepdims=True), 1)
    rates = 2 ** (np.array(NEAR) / 2)[:, None, None]
    kernels = np.exp(-rates * cdist(inside, inside, "sqeuclidean"))
    weights = torch.tensor(generator.random((len(NEAR), 40)))
    terms = kernels * weights.numpy()[:, None]

    whole = Distances(points, points, unwatched).sums(NEAR, weights, unwatched)
    np.testing.assert_allclose(whole, terms.sum(2), rtol=1e-6)
    by_row, by_column = Distances(points[:17], points[17:], unwatched).sums_both_ways(
        NEAR, weights[:, 17:], weights[:, :17], unwatched
    )
    np.testing.assert_allclose(by_row, terms[:, :17, 17:].sum(2), rtol=1e-4)
    np.testing.assert_allclose(by_column, terms[:, 17:, :17].sum(2), rtol=1e-4)


def test_fashion_mnist_matches_an_independent_trial():
    """The trial took its scale from all 2,000 anchors, so its rates differ a little."""
    trial, profile = reference("weighted_pairs"), load_profile("fashion-mnist")
    rows = weighted_rows(profile)
    assert len(rows) == len(NEAR) + len(FAR)
    for ours, name in ((rows[: len(NEAR)], "near_rows"), (rows[len(NEAR) :], "far_rows")):
        rates, entropies, _ = np.transpose(ours)
        theirs = CubicSpline(*np.log(trial[name]).T)
        np.testing.assert_allclose(entropies, np.exp(theirs(np.log(rates))), rtol=0.002)
    floors = [floor_at(profile, nats).relative_error for nats in trial["leakage_nats"]]
    assert floors == pytest.approx(trial["relative_errors"], abs=0.002)
