"""Every torch feature gives on CUDA what it gives on the CPU. `make gpu` runs these."""

import subprocess
import sys

import numpy as np
import pytest
import torch

import dpscope
from dpscope.core.progress import unwatched
from dpscope.generalization.lab import run_lab
from dpscope.generalization.lab_plan import plan_for, split
from dpscope.mechanisms import as_run
from dpscope.reconstruction.attacks.trial import run_attacks
from dpscope.reconstruction.pair_bound import RELATIVE_RATES
from dpscope.reconstruction.profile import rows_of
from dpscope.reconstruction.spaces import sample_of
from dpscope.reconstruction.weighted_pairs import FAR, NEAR
from dpscope.training.edges import edges_of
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
    for ours, theirs in zip(rows_of(cuda), rows_of(cpu), strict=True):
        assert ours.entropy == pytest.approx(theirs.entropy, abs=0.02)
    run = dpscope.DPSGD(0.01, 0.5, 1000)
    cuda, cpu = (
        run_attacks(sample_of(records, **options, device=device), as_run(run), [0.5], unwatched)
        for device in ("cuda", "cpu")
    )
    for name, theirs in cpu.by_noise[0.5].items():
        allowed = (
            4 * theirs.relative_error_se + 0.01
        )  # Principal axes may flip, and noise with them.
        assert cuda.by_noise[0.5][name].relative_error == pytest.approx(
            theirs.relative_error, abs=allowed
        )


def test_weighted_pair_rows():
    """With enough records for several tiles on either device. Both work in double precision."""
    records = bundled("fashion-mnist", 12_000)
    cuda, cpu = (dpscope.profile_source(records, device=d).pair_rows for d in ("cuda", "cpu"))
    assert len(cpu) == len(RELATIVE_RATES) + len(NEAR) + len(FAR)
    np.testing.assert_allclose(cuda, cpu, rtol=1e-6)


@pytest.mark.parametrize("model", ["linear", "mlp"])
@pytest.mark.parametrize("run", [None, dpscope.DPSGD(0.2, 32, 60)], ids=["edges", "pixels"])
def test_training_lab(model, run):
    """The devices draw different noise, so they agree only as two seeds do."""
    records = bundled("fashion-mnist", 12_000)
    data, plan = split(records, 0), plan_for(records, model, run=run)
    cuda, cpu = (run_lab(data, plan, device=device) for device in ("cuda", "cpu"))
    for name in ("model", "from_dpsgd", "from_nothing"):
        assert getattr(cuda, name).bound == pytest.approx(getattr(cpu, name).bound, abs=0.04)


def test_edge_features():
    """A square root makes much of the rounding where an image is flat."""
    images = bundled("fashion-mnist", 300).values
    for each in (images, np.stack([images, images[::-1], 255 - images], -1)[:, :20]):
        cuda, cpu = (edges_of(each, torch.device(device)).cpu() for device in ("cuda", "cpu"))
        np.testing.assert_allclose(cuda, cpu, atol=5e-3)


def test_cuda_is_the_default():
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.max_memory_allocated()
    dpscope.advantage_map(**MAPS["ordinary"][0])
    assert torch.cuda.max_memory_allocated() > before


def test_a_map_survives_a_nearly_full_gpu():
    settings, delta = MAPS["ordinary"]
    expected = dpscope.epsilon_map(**settings, delta=delta, device="cpu")
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-6)
    try:
        found = dpscope.epsilon_map(**settings, delta=delta, device="cuda")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_the_first_solvers_of_a_process_may_come_from_several_threads():
    script = """
from concurrent.futures import ThreadPoolExecutor
from dpscope.core.progress import unwatched
from dpscope.lessons.gradient_inversion import invert_gradients
with ThreadPoolExecutor(4) as pool:
    list(pool.map(lambda seed: invert_gradients(1, seed, unwatched, "cuda"), range(4)))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (result.returncode, b"CPU" in result.stderr) == (0, False)
