"""The server's memory over 10,000 distinct settings: python -m benchmarks.memory"""

import asyncio
import math
import random
import sys

import psutil

from benchmarks.viewer import Viewer
from tests import harness

SETTINGS, CHECKS = 10_000, 10
SETTINGS_A_VIEWER = 50
ALLOWED_GROWTH = 0.05
"""Over the second half."""
PAGES = ("explore", "privacy", "generalization", "compare", "brief")


async def wander(address, server):
    """Viewers come and go, so that our sessions and Streamlit's must be cleared too."""
    generator, sizes = random.Random(0), []
    for first in range(0, SETTINGS, SETTINGS_A_VIEWER):
        async with Viewer.at(address) as viewer:
            for _ in range(SETTINGS_A_VIEWER):
                rate, noise, epochs = (
                    math.exp(generator.uniform(math.log(low), math.log(high)))
                    for low, high in ((1e-4, 0.5), (0.5, 20), (1, 300))
                )
                viewer.link = f"sampling_rate={rate}&noise_multiplier={noise}&epochs={epochs}"
                await viewer.frame(generator.choice(PAGES))
        if (first + SETTINGS_A_VIEWER) % (SETTINGS // CHECKS) == 0:
            sizes.append(server.memory_info().rss / 1e6)
    return sizes


def main():
    with harness.dashboard() as address:
        (server,) = psutil.Process().children()
        sizes = asyncio.run(wander(address, server))
    print("| Settings |", *(f"{(n + 1) * SETTINGS // CHECKS:,} |" for n in range(CHECKS)))
    print("|---|" + "---:|" * CHECKS)
    print("| Memory, MB |", *(f"{size:.0f} |" for size in sizes))
    growth = sizes[-1] / sizes[CHECKS // 2 - 1] - 1
    print(f"\nThe second half added {growth:.1%} (allowed: {ALLOWED_GROWTH:.0%})")
    return growth <= ALLOWED_GROWTH


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
