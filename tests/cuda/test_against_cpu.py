"""Every batched feature gives on CUDA what it gives on the CPU. `make gpu` runs these."""

import numpy as np
import pytest
import torch

import dpscope
from tests.cases import MAPS, sweep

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
    cuda, cpu = (sweep(device)[-1] for device in ("cuda", "cpu"))
    np.testing.assert_allclose(cuda[:3], cpu[:3], rtol=2e-3, atol=2e-4)


def test_cuda_is_the_default():
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.max_memory_allocated()
    dpscope.advantage_map(**MAPS["ordinary"][0])
    assert torch.cuda.max_memory_allocated() > before
