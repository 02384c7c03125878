"""How many viewers one server carries, beside a release: python -m benchmarks.capacity [REVISION]

Each viewer moves one of Explore's sliders to a random stop once a second, so next to nothing comes
from a cache. The viewers run in this process, on the server's own cores. The two servers take
turns, because a shared machine's speed drifts.
"""

import asyncio
import contextlib
import io
import json
import math
import random
import re
import secrets
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from benchmarks.against_release import RELEASE, ROOT, RUN, environment, unpack
from benchmarks.viewer import Viewer
from dpscope_dashboard.ui import slider
from dpscope_dashboard.ui.controls import SLIDERS, UPLOADED
from tests import harness
from tests.cases import bundled
from tests.frames import marked

NOW, ROUNDS = "Working tree", 3
SECONDS, SETTLING = 10, 2
LONGEST_REPLY = 0.5
"""For the 95th percentile."""
WANTED_RATIO, OVERLOAD, WANTED_SHARE = 3, 4, 0.8
OVERLOAD_SECONDS, JOB_RECORDS = 40, 2000


async def pupil(address, page, link, start, end):
    """When each reply came, and how long it took. It costs far less than a real client."""
    place, generator, replies = urlsplit(address), random.Random(), []
    head = f"Host: {place.netloc}\r\nX-Dpscope-Viewer: {secrets.token_hex(16)}"
    due = start + generator.random()
    await asyncio.sleep(due - time.perf_counter())
    reader, writer = await asyncio.open_connection(place.hostname, place.port)
    with contextlib.closing(writer):
        while (sent := time.perf_counter()) < end:
            parameter = generator.choice(SLIDERS)
            stop = generator.randint(0, slider.last_position(parameter))
            change = {"kind": "slider", "name": parameter.name, "value": str(stop)}
            body = json.dumps({"link": link, "change": change})
            lines = f"POST /dpscope/frame/{page} HTTP/1.1", head, f"Content-Length: {len(body)}"
            writer.write("\r\n".join([*lines, "", body]).encode())
            headers = await reader.readuntil(b"\r\n\r\n")
            reply = await reader.readexactly(int(re.search(rb"length: (\d+)", headers)[1]))
            link = re.search(rb'"link": ?"([^"]*)"', reply)[1].decode()
            replies.append((now := time.perf_counter(), now - sent))
            due = max(due + 1, now)
            await asyncio.sleep(due - now)
    return replies


async def load(address, viewers, seconds=SECONDS, page="explore", link=RUN):
    """The 95th percentile of the replies' times, and the frames a second."""
    start = time.perf_counter()
    pupils = (pupil(address, page, link, start, start + seconds) for _ in range(viewers))
    ends, times = np.concatenate([each for each in await asyncio.gather(*pupils) if each]).T
    counted = (ends > start + SETTLING) & (ends <= start + seconds)
    return np.percentile(times[ends > start + SETTLING], 95), counted.sum() / (seconds - SETTLING)


async def capacity(address):
    """The most viewers that were served in time, and the most frames a second on the way."""
    _, peak = await load(address, 300, 6)
    viewers = math.ceil(1.1 * peak)
    while True:
        slowest, rate = await load(address, viewers)
        peak = max(peak, rate)
        if slowest < LONGEST_REPLY:
            return viewers, peak
        viewers = math.floor(0.96 * viewers)


async def profiles(address, finished):
    np.save(content := io.BytesIO(), bundled("fashion-mnist", JOB_RECORDS).values)
    while owner := Viewer(address):
        ticket = await owner.upload("records.npy", content.getvalue())
        drawn = await owner.frame("reconstruction", "action", UPLOADED, ticket)
        while marked(drawn, "aria-busy"):
            await asyncio.sleep(0.25)
            drawn = await owner.frame("reconstruction")
        finished.append(ticket)


async def overloaded(address, viewers):
    """The share of the peak that is kept, and how many jobs end. The peak is timed either side."""
    _, before = await load(address, math.ceil(1.5 * viewers))
    job = asyncio.create_task(profiles(address, finished := []))
    _, rate = await load(address, OVERLOAD * viewers, OVERLOAD_SECONDS)
    job.cancel()
    await asyncio.sleep(5)  # The server drops a job that nobody asks for.
    _, after = await load(address, math.ceil(1.5 * viewers))
    return rate / statistics.mean([before, after]), len(finished)


def measures(address):
    link = f"{RUN}&compare_tab=composition&delta={random.uniform(9e-6, 1e-5)}"  # In no cache.
    return *asyncio.run(capacity(address)), asyncio.run(load(address, 30, 6, "compare", link))[1]


def main(revision):
    print("| Tree | Viewers in time | Most frames a second | On Composition, with 30 viewers |")
    print("|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as servers:
        unpack(revision, folder)
        urls = {
            name: servers.enter_context(
                harness.dashboard("--allow-host", "class.invalid", env=environment(tree))
            )
            for name, tree in ((revision, Path(folder).resolve()), (NOW, ROOT))
        }
        served = {name: [] for name in urls}
        for name in ROUNDS * list(urls):
            viewers, peak, slow = measures(urls[name])
            print(f"| {name} | {viewers} | {peak:.0f} | {slow:.0f} a second |", flush=True)
            served[name].append(viewers)
        then, now = map(statistics.median_low, served.values())
        share, jobs = asyncio.run(overloaded(urls[NOW], now))
    print(f"\nViewers: {now / then:.1f} times as many, by the medians (target: {WANTED_RATIO})")
    print(
        f"With {OVERLOAD * now} viewers: {share:.0%} of the most frames (target: "
        f"{WANTED_SHARE:.0%}). In {OVERLOAD_SECONDS} s, {jobs} profiles ended"
    )
    return now >= WANTED_RATIO * then and share >= WANTED_SHARE and jobs > 0


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1] if sys.argv[1:] else RELEASE) else 1)
