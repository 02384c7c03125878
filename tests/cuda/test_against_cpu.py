"""Every batched feature gives on CUDA what it gives on the CPU. `make gpu` runs these."""

import numpy as np
import pytest
import torch

import dpscope
from dpscope.progress import unwatched
from dpscope.reconstruction.attacks.trial import run_attacks
from dpscope.reconstruction.spaces import sample_of
from tests.cases import MAPS, bundled, sweep

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.filterwarnings("ignore::dpscope.LooseBoundWarning")
@pytest.mark.parametrize(("settings", "delta"), MAPS.values(), ids=MAPS)
def test_epsilon_map(settings, delta):
    cuda, cpu = (dpscope.epsilon_map(**settings, delta=delta, device=d) for d in ("cuda", "cpu"))
    np.testing.assert_allclose(cuda, cpu, rtol=1e-3)


@pytest.mark.parametrize("settings", [settings for settings, _ in MAPS.values()], ids=MAPS)
def test_advantage_map(settings):
    cuda, cpu = (dpscope.advantage_map(**settings, device=device) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(cuda, cpu, rtol=1e-3)


def test_same_epsilon_sweep():
    cuda, cpu = (sweep(device) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(cuda, cpu, rtol=2e-3, atol=2e-4)


@pytest.mark.parametrize("space", ["pixel", "lpips", "labels"])
def test_profiles_and_attacks(space, weights):
    records, options = bundled("mnist", 600), {"space": space, "lpips_weights": weights}
    cuda, cpu = (dpscope.profile_source(records, **options, device=d) for d in ("cuda", "cpu"))
    assert cuda.variance == pytest.approx(cpu.variance, rel=2e-3)
    for ours, theirs in zip(cuda.rows, cpu.rows, strict=True):
        assert ours.entropy == pytest.approx(theirs.entropy, abs=0.02)
    run = dpscope.DPSGD(0.01, 0.5, 1000)
    cuda, cpu = (
        run_attacks(sample_of(records, **options, device=device), run, 1, [0.5], unwatched)
        for device in ("cuda", "cpu")
    )
    for name, theirs in cpu.by_noise[0.5].items():
        allowed = (
            4 * theirs.relative_error_se + 0.01
        )  # Principal axes may flip, and noise with them.
        assert cuda.by_noise[0.5][name].relative_error == pytest.approx(
            theirs.relative_error, abs=allowed
        )


def test_cuda_is_the_default():
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.max_memory_allocated()
    dpscope.advantage_map(**MAPS["ordinary"][0])
    assert torch.cuda.max_memory_allocated() > before
