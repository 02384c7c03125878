"""A cold ε against three other accountants: python -m benchmarks.accountant"""

import math
import statistics
import sys
import time
import warnings

import opacus.accountants
import prv_accountant
from dp_accounting import pld

import dpscope
from dpscope.core.cache import CACHE
from tests.cases import event_of, reference, run_of

TARGET = 100
REPEATS = 5
PRV_ERROR = 0.01
"""Opacus's default for the error in ε. prv-accountant has no default, and is given the same."""


def ours(run, delta):
    CACHE.clear()
    return dpscope.epsilon(run, delta=delta)


def by_dp_accounting(run, delta):
    return pld.PLDAccountant().compose(event_of(run)).get_epsilon(delta)


def by_opacus(run, delta):
    accountant = opacus.accountants.PRVAccountant()
    accountant.history = [(run.noise_multiplier, run.sampling_rate, run.steps)]
    return accountant.get_epsilon(delta)


def by_prv_accountant(run, delta):
    step = prv_accountant.PoissonSubsampledGaussianMechanism(
        sampling_probability=run.sampling_rate, noise_multiplier=run.noise_multiplier
    )
    accountant = prv_accountant.PRVAccountant(
        step, eps_error=PRV_ERROR, delta_error=delta / 1000, max_self_compositions=run.steps
    )
    return accountant.compute_epsilon(delta, run.steps)[2]


ACCOUNTANTS = {
    "dpscope": ours,
    "dp-accounting": by_dp_accounting,
    "Opacus": by_opacus,
    "prv-accountant": by_prv_accountant,
}


def measure(accountant, case):
    """The median time in seconds, and the relative error of ε. Both are NaN for a failure."""
    times = []
    while len(times) < REPEATS and sum(times) < 10:
        start = time.perf_counter()
        try:
            with warnings.catch_warnings(action="ignore"):
                epsilon = accountant(run_of(case), case["delta"])
        except (ValueError, RuntimeError, MemoryError):
            return math.nan, math.nan
        times.append(time.perf_counter() - start)
    return statistics.median(times), epsilon / case["epsilon"] - 1


def cell(seconds, error):
    if math.isnan(seconds):
        return "fails |"
    return f"{1000 * seconds:,.{1 if seconds < 0.01 else 0}f} ms, {error:+.3%} |"


def main():
    print("| q | σ | Steps | δ |", *(f"{name} |" for name in ACCOUNTANTS))
    print("|---:" * (4 + len(ACCOUNTANTS)) + "|")
    rows = []
    for case in reference("accounting")["benchmark"]:
        rows.append([measure(accountant, case) for accountant in ACCOUNTANTS.values()])
        print(
            f"| {case['sampling_rate']:.3g} | {case['noise_multiplier']} | {case['steps']:,} "
            f"| {case['delta']:g} |",
            *(cell(*each) for each in rows[-1]),
            flush=True,
        )
    ratios = [
        statistics.geometric_mean(
            row[place][0] / row[0][0] for row in rows if not math.isnan(row[place][0])
        )
        for place in range(len(ACCOUNTANTS))
    ]
    print("| | | | Ratio |", *(f"{ratio:,.0f} |" for ratio in ratios))
    print(f"\nThe target is {TARGET} times as fast as dp-accounting, and at most 0.2% too high")
    return ratios[1] >= TARGET and all(0 <= row[0][1] <= 2e-3 for row in rows)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
