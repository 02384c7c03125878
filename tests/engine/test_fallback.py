"""A device that runs out of memory is played by the CPU, under the name of a GPU."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import dpscope
from dpscope.core.backends import torch_backend
from dpscope.core.backends.fallback import within_memory
from dpscope.core.backends.numpy_backend import NUMPY
from dpscope.generalization.lab import run_lab
from dpscope.generalization.lab_plan import Plan, split
from dpscope.lessons.gradient_inversion import invert_gradients
from dpscope.lessons.membership import infer_membership
from dpscope.lessons.training_steps import watch_training
from dpscope.pld import fitted_grid
from tests.cases import bundled

GRID = {"sampling_rates": [0.01, 0.02, 0.05], "noise_multipliers": range(1, 9), "epochs": 5}


class FullDevice(torch_backend.TorchBackend):
    name, is_gpu = "a full GPU", True

    def array(self, values):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB.")


@pytest.fixture
def full_gpu(monkeypatch):
    backends = {**torch_backend._backends(), "cuda": FullDevice(torch.device("cpu"))}
    monkeypatch.setattr(torch_backend, "_backends", lambda: backends)
    yield backends
    torch_backend._works.cache_clear()


@pytest.mark.parametrize("code", ["CUFFT_ALLOC_FAILED", "CUFFT_INTERNAL_ERROR"])
def test_stacks_shrink_until_they_fit(monkeypatch, code):
    expected, real, sizes = dpscope.epsilon_map(**GRID, delta=1e-5), fitted_grid.upper_epsilon, []

    def cramped(parts, *rest):
        sizes.append(len(parts[0].steps))
        if sizes[-1] > 10:
            raise RuntimeError(f"cuFFT error: {code}")
        return real(parts, *rest)

    monkeypatch.setattr(fitted_grid, "upper_epsilon", cramped)
    found = dpscope.epsilon_map(**GRID, delta=1e-5, device="cpu")
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    assert sizes[0] == 24
    assert 1 < sizes[-2] <= 10
    assert NUMPY.capacity == NUMPY.usual_capacity


@pytest.mark.usefixtures("full_gpu")
def test_then_the_cpu_takes_over():
    np.testing.assert_array_equal(
        dpscope.advantage_map(**GRID), dpscope.advantage_map(**GRID, device="cpu")
    )
    records = bundled("mnist", 100)
    assert dpscope.profile_source(records) == dpscope.profile_source(records, device="cpu")


def test_the_lab_moves_to_the_cpu_too(monkeypatch):
    real, asked = torch_backend.backend_on, []

    def only_the_cpu(device):
        asked.append(device)
        if device != "cpu":
            raise RuntimeError("CUDA error: out of memory")
        return real(device)

    monkeypatch.setattr("dpscope.generalization.lab.backend_on", only_the_cpu)
    monkeypatch.setattr("dpscope.training.stochastic.STEPS", 5)
    outcome = run_lab(split(bundled("mnist", 100), 0), Plan((dpscope.DPSGD(1, 9, 2),)))
    assert (outcome.device, asked[0], asked[-1]) == ("the CPU", None, "cpu")


@pytest.mark.parametrize(
    ("lesson", "settings"),
    [(watch_training, (1,)), (infer_membership, (1, "marked")), (invert_gradients, (1,))],
)
def test_the_lessons_move_to_the_cpu_too(monkeypatch, lesson, settings):
    def only_the_cpu(device):
        if device != "cpu":
            raise RuntimeError("CUDA error: out of memory")
        return torch_backend.backend_on(device)

    def cancel(_):
        raise InterruptedError

    monkeypatch.setattr("dpscope.lessons.images.backend_on", only_the_cpu)
    with pytest.raises(InterruptedError):  # It got as far as training.
        lesson(*settings, 0, cancel)


def test_other_errors_are_not_tried_again():
    faults = [RuntimeError("a later fault"), RuntimeError("shapes differ")]

    def work(_):
        raise faults.pop()

    with pytest.raises(RuntimeError, match="shapes differ"):
        within_memory(work)


class OldDevice(FullDevice):
    def array(self, values):
        raise RuntimeError("CUDA error: no kernel image is available for execution\nMore advice")


def test_a_card_that_is_too_old_is_tried_once_and_the_reason_is_given(full_gpu, caplog):
    full_gpu["cuda"] = OldDevice(torch.device("cpu"))
    assert [torch_backend.backend_on(each).name for each in (None, "cuda")] == ["the CPU"] * 2
    (said,) = caplog.messages
    assert said.endswith("no kernel image is available for execution")


def test_a_gpu_that_fails_later_is_not_tried_again(caplog):
    asked = []

    def work(device):
        asked.append(device)
        if device != "cpu":
            raise RuntimeError("CUDA error: no kernel image is available")

    within_memory(work)
    assert (asked, "no kernel image" in caplog.text) == ([None, "cpu"], True)


def test_no_thread_gets_the_gpu_until_the_first_eigh_has_ended(full_gpu, monkeypatch):
    full_gpu["cuda"], real, calls = (
        torch_backend.TorchBackend(torch.device("cpu")),
        torch.linalg.eigh,
        [],
    )

    def loading(matrix):
        time.sleep(0.05)
        calls.append(matrix)
        return real(matrix)

    monkeypatch.setattr(torch.linalg, "eigh", loading)
    with ThreadPoolExecutor(4) as pool:
        loaded = pool.map(lambda _: torch_backend.backend_on(None) and len(calls), range(4))
    assert list(loaded) == [1] * 4
