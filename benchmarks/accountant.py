"""A cold ε against dp-accounting's default PLD accountant: python -m benchmarks.accountant"""

import statistics
import sys
import time

from dp_accounting import pld

import dpscope
from dpscope.cache import CACHE
from tests.cases import event_of, reference, run_of

TARGET = 30
REPEATS = 5


def ours(case):
    CACHE.clear()
    return dpscope.epsilon(run_of(case), delta=case["delta"])


def theirs(case):
    return pld.PLDAccountant().compose(event_of(run_of(case))).get_epsilon(case["delta"])


def measure(accountant, case):
    """The median time in seconds, and the relative error of ε."""
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        epsilon = accountant(case)
        times.append(time.perf_counter() - start)
    return statistics.median(times), epsilon / case["epsilon"] - 1


def main():
    print("| q | σ | Steps | δ | dpscope | Error | dp-accounting | Error | Ratio |")
    print("|---:" * 9 + "|")
    ratios = []
    for case in reference("accounting")["benchmark"]:
        (fast, our_error), (slow, their_error) = measure(ours, case), measure(theirs, case)
        ratios.append(slow / fast)
        print(
            f"| {case['sampling_rate']:.3g} | {case['noise_multiplier']} | {case['steps']:,} "
            f"| {case['delta']:g} | {1000 * fast:.1f} ms | {our_error:+.3%} "
            f"| {1000 * slow:,.0f} ms | {their_error:+.3%} | {ratios[-1]:,.0f} |"
        )
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean: {mean:.0f} times as fast (target: {TARGET})")
    return mean >= TARGET


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
