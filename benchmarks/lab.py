"""The training lab on Fashion-MNIST: python -m benchmarks.lab [FOLDER]

The folder holds the four IDX files. Debian's package dataset-fashion-mnist has them.
"""

import sys
import time
from pathlib import Path

import dpscope
from dpscope.generalization.lab import run_lab
from dpscope.generalization.lab_plan import MODEL, Plan, Split, split, suggested_runs
from dpscope.reconstruction.catalogue import bundled_records
from dpscope_dashboard.text.rounding import up

FOLDER = "/usr/share/datasets/fashion-mnist"
TARGETS = {10_000: 0.4, 60_000: 0.28}
"""For the linear model's own certificate."""


def main(folder):
    splits = [split(bundled_records("fashion-mnist"), 0)]
    if folder.is_dir():
        names = (f"{part}-images-idx3-ubyte.gz" for part in ("train", "t10k"))
        splits.append(Split(*(dpscope.load_records(folder / name) for name in names)))
    else:
        print(f"There is no {folder}, so all 60,000 images were not measured.\n")
    print("| Records | Model | The model itself | DP-SGD prior | Data-independent prior | Time |")
    print("|---:|---|---:|---:|---:|---:|")
    met = True
    for data in splits:
        size = len(data.training.values)
        for model, label in MODEL.options.items():
            start = time.perf_counter()
            outcome = run_lab(data, Plan(suggested_runs(size), model))
            seconds = time.perf_counter() - start
            found = outcome.model, outcome.from_dpsgd, outcome.from_nothing
            cells = (f"{up(each.bound)} ({each.held_out_error:.3f}) |" for each in found)
            print(f"| {size:,} | {label} |", *cells, f"{seconds:.1f} s |")
            met &= all(each.held_out_error < each.bound for each in found)
            met &= model != "linear" or outcome.model.bound <= TARGETS[size]
    return met


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1] if len(sys.argv) > 1 else FOLDER)) else 1)
