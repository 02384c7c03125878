"""What would leave a GPU idle during a map: python -m benchmarks.syncs

It counts torch's operations, the times that Python waits for a value, and the different FFT
plans. The CPU stands in for the GPU, with a GPU's size of stack, so the counts need none.
"""

import itertools
import sys

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from dpscope.mechanisms import Assumptions, loss_of
from dpscope.pld.stacked import epsilon_at, measure_all
from tests.cases import cpu_as_gpu

SIZE = 32
MOST_SYNCS, MOST_PLANS = 80, 12
WAITS = {"__bool__", "__int__", "__float__", "item", "tolist", "cpu", "as_tensor", "tensor"}
"""The last two copy from the host, which also waits for the device."""


class Counts(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.operations, self.syncs, self.plans = 0, 0, set()

    def __torch_function__(self, function, types, arguments=(), options=None):
        result, name = function(*arguments, **options or {}), function.__name__
        by_list = name == "__getitem__" and isinstance(arguments[1], list)
        self.syncs += name in WAITS or by_list
        self.operations += isinstance(result, torch.Tensor)
        if name.startswith("fft_"):
            self.plans.add(
                (name, *arguments[0].shape[:-1], max(arguments[0].shape[-1], result.shape[-1]))
            )
        return result


def counted(size=SIZE):
    cells = itertools.product(np.geomspace(1e-3, 0.1, size), np.geomspace(0.7, 5, size))
    losses = [loss_of(Assumptions().for_epochs(q, noise, 20)) for q, noise in cells]
    with cpu_as_gpu() as xp, Counts() as counts:
        list(measure_all(losses, epsilon_at(1e-5), xp))
    return counts


def main():
    counts = counted()
    print("| ε map | Operations | Host syncs | FFT plans |\n|---|---:|---:|---:|")
    print(f"| {SIZE}×{SIZE} | {counts.operations:,} | {counts.syncs} | {len(counts.plans)} |")
    print(f"\nAllowed: {MOST_SYNCS} syncs and {MOST_PLANS} plans")
    return counts.syncs <= MOST_SYNCS and len(counts.plans) <= MOST_PLANS


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
