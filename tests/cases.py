"""Reference values, and seeded random runs."""

import json
import math
from pathlib import Path

import numpy as np
from dp_accounting import dp_event

from dpscope import DPSGD

SAMPLES = Path(__file__).parent / "samples"


def reference(name):
    path = Path(__file__).parent / "reference" / f"{name}.json"
    return json.loads(path.read_text(encoding="utf-8"))


def run_of(case):
    return DPSGD(case["sampling_rate"], case["noise_multiplier"], case["steps"])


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
