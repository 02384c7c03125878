import itertools
import math

import numpy as np
import pytest
import torch
from scipy.stats import kstest, norm

from dpscope import DPSGD
from dpscope.training import stochastic
from dpscope.training.descent import descend
from dpscope.training.features import Examples, features_of, places_of
from dpscope.training.network import clipped_gradient_sum, logits


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def problem(widths, count=40, models=()):
    generator = seeded()
    weights = [
        torch.randn(*models, *shape, generator=generator) for shape in itertools.pairwise(widths)
    ]
    features = torch.randn(count, widths[0], generator=generator)
    return weights, features, torch.randint(widths[-1], (count,), generator=generator)


def by_autograd(weights, features, labels, clip):
    total, clipped = [torch.zeros_like(layer) for layer in weights], 0
    for record, label in zip(features, labels, strict=True):
        leaves = [layer.clone().requires_grad_() for layer in weights]
        output = record
        for layer in leaves[:-1]:
            output = torch.relu(output @ layer)
        loss = torch.nn.functional.cross_entropy(output @ leaves[-1], label)
        gradients = torch.autograd.grad(loss, leaves)
        length = math.sqrt(sum(float(each.square().sum()) for each in gradients))
        clipped += length > clip
        total = [t + g * clip / max(length, clip) for t, g in zip(total, gradients, strict=True)]
    assert 0 < clipped < len(labels)
    return total


@pytest.mark.parametrize("widths", [(7, 3), (7, 5, 3), (7, 5, 4, 3)])
def test_clipped_gradients_equal_a_loop_over_records(widths):
    weights, features, labels = problem(widths)
    included = torch.arange(40) % 4 > 0
    found = clipped_gradient_sum(weights, features, labels, clip=2, included=included)
    expected = by_autograd(weights, features[included], labels[included], 2)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("models", [(), (2,)])
def test_a_step_is_the_clipped_batch_plus_noise_of_the_stated_scale(models):
    weights, features, labels = problem((60, 30, 5), count=200, models=models)
    run, noises = DPSGD(0.3, 1.7, 10), []
    steps = descend(weights, features, labels, run, clip=2, learning_rate=0.1, generator=seeded(1))
    for step in steps:
        clipped = clipped_gradient_sum(weights, features, labels, clip=2, included=step.included)
        for before, after, total in zip(weights, step.weights, clipped, strict=True):
            noises.append(((before - after) * 60 / 0.1 - total).flatten())
        weights = step.weights
    noise = torch.cat(noises).numpy()
    assert noise.std() == pytest.approx(1.7 * 2, rel=0.02)
    assert kstest(noise, norm(0, 1.7 * 2).cdf).pvalue > 0.001


def batches(run, count):
    steps = descend(*problem((3, 2), count), run, clip=1, learning_rate=1, generator=seeded())
    return torch.stack([step.included for step in steps]).numpy()


def test_poisson_batches_vary_as_they_should_and_may_be_empty():
    sizes = batches(DPSGD(0.02, 1, 1500), 100).sum(axis=1)
    assert (sizes.mean(), sizes.var()) == pytest.approx((2, 1.96), rel=0.1)
    assert sizes.min() == 0


def test_fixed_batches_use_a_record_once_a_pass():
    included = batches(DPSGD(0.3, 1, 7, sampling="fixed"), 25)
    assert included.sum(axis=1).tolist() == [7] * 7
    assert [included[start : start + 3].sum(axis=0).max() for start in (0, 3, 6)] == [1, 1, 1]


@pytest.mark.parametrize("shape", [(9,), (28, 28), (40, 8, 3)])
def test_a_records_features_depend_on_it_alone(shape):
    values = np.random.default_rng(0).random((10, *shape)) * 1e30
    values[0] = 0
    together = features_of(values)
    torch.testing.assert_close(together, torch.cat([features_of(each[None]) for each in values]))
    assert together.isfinite().all()


def test_an_unknown_label_matches_no_class():
    found = places_of(np.array(["b", "a", "z", "c", "d"]), np.array(["b", "d"]))
    assert found.tolist() == [0, -1, -1, -1, 1]


def test_the_kl_is_that_of_the_best_listed_prior():
    means, *_ = problem((6, 4, 3))
    centre, spreads = [0.9 * layer for layer in means], [0.1 + layer.abs() for layer in means]
    gaussian, expected = torch.distributions.Normal, 0
    for mean, spread, middle in zip(means, spreads, centre, strict=True):
        each = [
            torch.distributions.kl_divergence(gaussian(mean, spread), gaussian(middle, prior)).sum()
            for prior in stochastic.SPREADS
        ]
        expected += float(min(each)) + math.log(len(each))
    assert stochastic.divergence(means, spreads, centre) == pytest.approx(expected, rel=1e-5)


def test_sampled_error_is_that_of_networks_drawn_whole():
    means, features, _ = problem((6, 4, 3))
    labels, spreads = logits(means, features).argmax(-1), [layer.abs() / 2 for layer in means]
    generator = seeded(2)
    drawn = [
        mean + spread * torch.randn(20_000, *mean.shape, generator=generator)
        for mean, spread in zip(means, spreads, strict=True)
    ]
    expected = float((logits(drawn, features).argmax(-1) != labels).float().mean())
    many = Examples(features.repeat(500, 1), labels.repeat(500))
    posterior = stochastic.Posterior(means, spreads, 0)
    found = stochastic.sampled_error(posterior, many, passes=10, generator=generator)
    assert 0.1 < expected < 0.6
    assert found == pytest.approx(expected, abs=0.006)
