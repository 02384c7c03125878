"""Reference values, and seeded random runs."""

import contextlib
import json
import math
from pathlib import Path
from unittest import mock

import numpy as np
from dp_accounting import dp_event

from dpscope import DPSGD, Gaussian, Records, WithoutReplacement
from dpscope.core.backends.dispatch import stack_backend, torch_backend
from dpscope.mechanisms import Assumptions
from dpscope.planning.same_epsilon import same_epsilon
from dpscope.reconstruction.catalogue import bundled_records

PATIENCE = 180
"""Seconds to wait for a state. It only keeps a broken test from hanging."""
SAMPLES = Path(__file__).parent / "samples"


def reference(name):
    path = Path(__file__).parent / "reference" / f"{name}.json"
    return json.loads(path.read_text(encoding="utf-8"))


def run_of(case):
    return DPSGD(case["sampling_rate"], case["noise_multiplier"], case["steps"])


def query_of(case):
    """The name of a leakage case's query."""
    kind, modulus = case["query"]["type"], case["query"].get("modulus")
    return {None: kind, 2: "parity"}.get(modulus, f"sum_mod_{modulus}")


def event_of(run):
    """The same run, as dp-accounting describes it."""
    noise = dp_event.GaussianDpEvent(run.noise_multiplier)
    step = dp_event.PoissonSampledDpEvent(run.sampling_rate, noise)
    return dp_event.SelfComposedDpEvent(step, run.steps)


def label(case):
    return f"q={case['sampling_rate']:.3g},sigma={case['noise_multiplier']:.3g},T={case['steps']}"


def log_uniform(generator, low, high):
    return math.exp(generator.uniform(math.log(low), math.log(high)))


def random_runs(count, *, seed, q=(1e-5, 1), sigma=(0.3, 100), steps=(1, 1e8)):
    generator = np.random.default_rng(seed)
    return [
        DPSGD(
            *(log_uniform(generator, *span) for span in (q, sigma)),
            int(log_uniform(generator, *steps)),
        )
        for _ in range(count)
    ]


def grid(rates, noises, epochs, **assumed):
    return {"sampling_rates": rates, "noise_multipliers": noises, "epochs": epochs, **assumed}


MAPS = {
    "ordinary": (grid(np.geomspace(1e-3, 0.1, 6), np.geomspace(0.7, 5, 6), 20), 1e-5),
    "limits": (grid([1e-6, 1e-3, 0.5, 1], [0, 0.02, 0.9, 30, 1e4], 100), 1e-20),
    "few steps": (grid([0.01, 0.3, 0.6, 0.999], [0.1, 1, 10], 0.5), 0.01),
    "replaced": (grid([0.001, 0.2], [0.5, 4], 10, neighbours="replace", runs=3), 1e-12),
    "groups": (grid([0.001, 0.2], [0.5, 4], 10, group_size=4), 1e-7),
    "fresh batches": (
        grid([0.001, 0.2], [1, 4], 10, sampling=WithoutReplacement(), neighbours="replace"),
        1e-6,
    ),
    "fixed": (grid([0.003, 0.2], [0.5, 4], 10, sampling="fixed"), 1e-5),
}
"""Settings for maps, each with a δ. Between them they take every branch of the accountant."""


def sweep(device, *, size=3, **changes):
    """A sweep over runs with ε = 8."""
    question = {
        "sampling_rates": np.geomspace(0.01, 0.9, size).tolist(),
        "steps": np.linspace(500, 1500, size).astype(int).tolist(),
        "epsilon": 8,
        "delta": 1e-5,
        "baseline": DPSGD(0.01, 0.541515, 500),
        "blind_guess": 0.01,
        "assumptions": Assumptions(),
    }
    return same_epsilon(**question | changes, xp=stack_backend(device))


@contextlib.contextmanager
def cpu_as_gpu():
    """Maps run on torch's CPU backend, with a GPU's stacks and FFT lengths."""
    from dpscope.core.backends.torch_backend import CUDA_CAPACITY

    gpu = {"name": "a GPU", "is_gpu": True, "usual_capacity": CUDA_CAPACITY}
    with mock.patch.dict(vars(xp := torch_backend("cpu")), gpu):
        yield xp


def leaking(nats):
    return Gaussian(1 / math.sqrt(2 * nats))


def bundled(name, count):
    whole = bundled_records(name)
    return Records(values=whole.values[:count], labels=whole.labels[:count], notes=())
