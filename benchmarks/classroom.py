"""A class of viewers on one server: python -m benchmarks.classroom [SECONDS]

Each opens the page, and moves a slider once a second. Then they do it again, while one of them has
their own records profiled, over and over.
"""

import asyncio
import io
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.viewer import Viewer
from dpscope.measures.epsilon import upper_epsilon
from dpscope.reconstruction.catalogue import bundled_records
from dpscope_dashboard.text.rounding import up
from dpscope_dashboard.ui import slider
from dpscope_dashboard.ui.controls import SLIDERS, UPLOADED
from tests import harness
from tests.frames import marked, read_link, text

VIEWERS, SECONDS = 30, 120
TARGET = 0.5
PRIVATE = "private-scans.npy"


def check(holds, fault):
    if not holds:
        raise RuntimeError(fault)


async def pupil(address, number, seconds, shown):
    """The dataset size marks this viewer's state as theirs."""
    generator, size = random.Random(number), 50_000 + number
    await asyncio.sleep(generator.random())
    async with Viewer.at(address) as viewer:
        viewer.link, start = f"dataset_size={size}", time.perf_counter()
        for second in range(seconds):
            parameter = generator.choice(SLIDERS)
            position = generator.randint(0, slider.last_position(parameter))
            drawn = await viewer.frame("explore", "slider", parameter.name, str(position))
            check(f"&dataset_size={size}&" in viewer.link, "A frame had another's settings.")
            check(PRIVATE not in text(drawn["tree"]), "A frame had another's data.")
            await asyncio.sleep(start + second + 1 - time.perf_counter())
        shown[viewer.link] = marked(drawn, "data-testid")["epsilon"]
        return viewer


async def profiler(address, finished):
    content = io.BytesIO()
    np.save(content, bundled_records("fashion-mnist").values)
    async with Viewer.at(address) as owner, Viewer.at(address) as other:
        while True:
            ticket = await owner.upload(PRIVATE, content.getvalue())
            drawn = await owner.frame("reconstruction", "action", UPLOADED, ticket)
            while marked(drawn, "aria-busy"):
                await asyncio.sleep(0.25)
                drawn = await owner.frame("reconstruction")
            check("%" in marked(drawn, "data-testid")["reconstruction"], "The profile failed.")
            other.link = owner.link
            copied = text((await other.frame("reconstruction"))["tree"])
            check(PRIVATE not in copied and "not here" in copied, "A link gave its data away.")
            finished.append(owner.link)


async def lesson(address, seconds, profiling):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(VIEWERS + 2))
    shown, finished = {}, []
    async with asyncio.TaskGroup() as group:
        background = group.create_task(profiler(address, finished)) if profiling else None
        pupils = (pupil(address, number, seconds, shown) for number in range(VIEWERS))
        viewers = await asyncio.gather(*pupils)
        if background:
            background.cancel()
    for link, figure in shown.items():
        scenario = read_link(link).choices.scenario
        check(figure == up(upper_epsilon(scenario.mechanism, delta=scenario.delta)), "A wrong ε.")
    return viewers, len(finished)


def main(seconds):
    print("| Meanwhile | Response | Count | Median | 95th percentile | Slowest |")
    print("|---|---|---:|---:|---:|---:|")
    met = True
    for profiling in (False, True):
        with harness.dashboard("--allow-host", "class.invalid") as address:
            viewers, profiles = asyncio.run(lesson(address, seconds, profiling))
        label = f"{profiles} profiles of 12,000 images" if profiling else "Nothing"
        for name, kind in (("Live update", "frames"), ("Opening the page", "openings")):
            times = [each for viewer in viewers for each in getattr(viewer, kind)]
            levels = np.percentile(times, [50, 95, 100])
            print(
                f"| {label} | {name} | {len(times):,} |", *(f"{1000 * t:,.0f} ms |" for t in levels)
            )
            met &= levels[1] < TARGET
    print(f"\nNo error, and no state or data crossed over. The 95th percentile may be {TARGET} s")
    return met


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if sys.argv[1:] else SECONDS) else 1)
