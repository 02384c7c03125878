"""Time a cold ε in whichever dpscope is on the path, for `benchmarks.against_release`.

It reads a JSON list of cases, and writes the least time of each in seconds. It must run on every
release, so it imports only the public API and the cache.
"""

import json
import sys
import time

import dpscope

try:
    from dpscope.core.cache import CACHE
except ModuleNotFoundError:  # The shim: 24deeef has the cache at the top of the package.
    from dpscope.cache import CACHE

REPEATS = 30


def seconds(case):
    run = dpscope.DPSGD(case["sampling_rate"], case["noise_multiplier"], case["steps"])
    CACHE.clear()
    start = time.perf_counter()
    dpscope.epsilon(run, delta=case["delta"])
    return time.perf_counter() - start


if __name__ == "__main__":
    cases = json.load(sys.stdin)
    # Going round the cases spreads a busy moment over all of them.
    rounds = [list(map(seconds, cases)) for _ in range(REPEATS)]
    least = [min(times) for times in zip(*rounds, strict=True)]
    json.dump({"source": dpscope.__file__, "seconds": least}, sys.stdout)
