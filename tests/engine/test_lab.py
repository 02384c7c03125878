import math

import numpy as np
import pytest

from dpscope import DPSGD, Records, max_information
from dpscope.core.binary_kl import binary_kl
from dpscope.generalization import certificates
from dpscope.generalization.certificates import Certifier
from dpscope.generalization.lab import run_lab
from dpscope.generalization.lab_plan import Plan, Split, check_work, split, suggested_runs
from dpscope.reconstruction.catalogue import bundled_records


def table(labels, width=5, signal=0):
    values = np.random.default_rng(0).normal(size=(len(labels), width))
    values[:, 0] += signal * (np.asarray(labels) == labels[0])
    return Records(values=values, labels=np.asarray(labels), notes=())


def three(outcome):
    return outcome.model, outcome.from_dpsgd, outcome.from_nothing


def test_the_default_run_certifies_fashion_mnist():
    outcome = run_lab(split(bundled_records("fashion-mnist"), 0), Plan(suggested_runs(10_000)))
    assert (outcome.training_size, outcome.held_out_size) == (10_000, 2000)
    assert outcome.model.bound <= 0.4
    assert all(found.held_out_error < found.bound < 0.5 for found in three(outcome))
    assert outcome.model.bound == min(found.bound for found in outcome.tried.values())

    # Three runs share 0.04, half of it for β. The independent prior has 0.005.
    kappa = max_information(outcome.run, dataset_size=10_000, beta=0.04 / 6)
    for found, paid, failure in zip(
        three(outcome), (kappa, kappa, 0), (0.04 / 6, 0.04 / 6, 0.005), strict=True
    ):
        spent = 10_000 * binary_kl(found.training_error, found.bound)
        assert spent == pytest.approx(found.kl + paid + math.log(200 / failure))


def test_memorising_random_labels_earns_no_certificate():
    """True error is exactly one half. With little noise, the training error is far below it."""
    labels = np.random.default_rng(1).integers(0, 2, 240)
    outcome = run_lab(split(table(labels, width=150), 0), Plan((DPSGD(1, 0.05, 200),), "mlp"))
    assert outcome.model.training_error < 0.1
    assert all(found.bound > 0.5 for found in three(outcome))


def test_text_labels_a_class_unseen_in_the_held_out_part_and_no_noise(monkeypatch):
    monkeypatch.setattr("dpscope.training.stochastic.STEPS", 150)
    training, held_out = (table(["cat", "dog"] * 300, signal=9) for _ in range(2))
    training.labels[-60:] = "emu"
    outcome = run_lab(Split(training, held_out), Plan((DPSGD(0.5, 0, 40, sampling="fixed"),)))
    assert 0.1 <= outcome.model.training_error < 0.2  # Every emu counts as a mistake.
    assert outcome.model.bound == outcome.from_dpsgd.bound == 1
    assert outcome.from_nothing.bound < 0.35


def test_the_shares_of_failure_add_up_and_tries_divide_them():
    shares = certificates.PRIVATE_SHARE, certificates.INDEPENDENT_SHARE
    assert sum(shares) + 2 * certificates.SAMPLING_SHARE == pytest.approx(1)
    certifier = Certifier(Plan(suggested_runs(1000), tries=4), 1000)
    assert certifier.beta == pytest.approx(0.04 / 24)
    assert 500 * binary_kl(0.2, certifier.sampled_limit(0.2, 500)) == pytest.approx(math.log(1600))


def test_it_can_be_cancelled():
    def cancel(share):
        if share > 0.1:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        run_lab(split(table([0, 1] * 50), 0), Plan(suggested_runs(100)), progress=cancel)


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        (Records(values=np.ones((99, 3)), labels=None, notes=()), "have no labels"),
        (table(["cat"] * 99), "All 99 records are of a single class"),
        (table(range(101)), "at most 100 classes"),
        (table([0, 1] * 10), "at least 60 records"),
        (table([0, 1] * 30, width=5000), "at most 4,096 features"),
    ],
)
def test_records_that_cannot_be_learned(records, cause):
    with pytest.raises(ValueError, match=cause):
        split(records, 0)


def test_too_much_work_is_refused():
    with pytest.raises(ValueError, match="at most 100,000 steps"):
        check_work(Plan((DPSGD(1e-4, 1, 10**6),)), 100)
    with pytest.raises(ValueError, match="at most 500 epochs"):
        check_work(Plan((DPSGD(1, 1, 501),)), 100_000)
