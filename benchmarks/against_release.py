"""The working tree's speed against a release: python -m benchmarks.against_release [REVISION]

The two take turns, each time in new processes, so that both meet the same load on the machine.
They share this environment's libraries, and this tree's cases and browser driver. Each is reached
only by `python -m dpscope_dashboard`, a link, the frame route, the page in a browser and the public
API. The one shim is in cold_epsilon.py, and says where the cache is.
"""

import argparse
import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks import drag, start
from tests import harness
from tests.cases import reference
from tests.frames import nodes

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "24deeef"
PACKAGES = ("engine", "dashboard", "assets")
ROUNDS = 6
ALLOWED = 1.05
"""The most that a cold ε or a drag may take, as a multiple of the release's time."""
RUN = "sampling_rate=0.004&noise_multiplier=1.1&epochs=60"
"""Where each sweep starts, whatever run the tree opens with."""


class Row(NamedTuple):
    measure: str
    of: str


COLD, FRAME, DRAG, COMMAND = "A cold ε", "A frame", "A drag", "A command"


def unpack(revision, folder):
    command = ["git", "archive", "--format=zip", "--end-of-options", revision, *PACKAGES]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        sys.exit(f"Cannot unpack {revision}: {archive.stderr.decode().strip()}")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)


def environment(tree):
    return os.environ | {"PYTHONPATH": os.pathsep.join(str(tree / name) for name in PACKAGES)}


def cold_epsilons(tree):
    cases = reference("accounting")["benchmark"]
    command = [sys.executable, "-P", Path(__file__).with_name("cold_epsilon.py")]
    output = subprocess.check_output(
        command, input=json.dumps(cases).encode(), env=environment(tree)
    )
    timed = json.loads(output)
    if not Path(timed["source"]).is_relative_to(tree):
        raise RuntimeError(f"Python loaded {timed['source']}, which is not in {tree}.")
    for case, seconds in zip(cases, timed["seconds"], strict=True):
        run = "q = {sampling_rate:.3g}, σ = {noise_multiplier}, {steps:,} steps, δ = {delta:g}"
        yield Row(COLD, run.format(**case)), seconds


def frame(address, change=None):
    """The seconds until the reply has arrived, and the frame."""
    body, begun = json.dumps({"link": RUN, "change": change}), time.perf_counter()
    status, reply = harness.request(address, "/dpscope/frame/explore", body)
    seconds = time.perf_counter() - begun
    if status != 200:
        raise RuntimeError(f"The frame route gave {status}: {reply[:200]}")
    return seconds, json.loads(reply)


def frames(tree):
    """The median over every third stop of each slider that the first frame has."""
    with harness.dashboard(env=environment(tree)) as address:
        parts = [node["attributes"] for node in nodes(frame(address)[1]["tree"])]
        for slider in (part for part in parts if part.get("type") == "range"):
            times = [
                frame(address, {"kind": "slider", "name": slider["data-name"], "value": str(at)})[0]
                for at in range(0, int(slider["max"]) + 1, 3)
            ]
            yield Row(FRAME, slider["aria-label"]), statistics.median(times)


def drags(tree):
    """Seconds between updates. The server is new, so that `frames` has cached nothing in it."""
    with harness.dashboard(env=environment(tree)) as address, harness.chromium() as browser:
        for slider in drag.SLIDERS:
            with drag.opened(browser, f"{address}/?{RUN}", charts=2) as page:
                rate = min(drag.sweep(page, slider.label).values())
            if not rate:
                raise RuntimeError(f"Dragging {slider.label} changed nothing in {tree}.")
            yield Row(DRAG, slider.label), 1 / rate


def report(tree):
    """The first run in an unpacked tree compiles it, so the least of three counts."""
    yield Row(COMMAND, "`dpscope report`"), min(start.report(environment(tree)) for _ in range(3))


def measure(trees, rounds):
    """For each row, the seconds of each tree in every round."""
    times = defaultdict(lambda: {tree: [] for tree in trees})
    for benchmark in (cold_epsilons, frames, drags, report):
        for number in range(rounds):
            for tree in reversed(trees) if number % 2 else trees:
                for row, seconds in benchmark(tree):
                    times[row][tree].append(seconds)
    return times


def cell(row, seconds):
    return f"{1 / seconds:.1f} a second |" if row.measure == DRAG else f"{1000 * seconds:,.2f} ms |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("revision", nargs="?", default=RELEASE)
    parser.add_argument("--rounds", type=int, default=ROUNDS, choices=range(1, 101), metavar="N")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        unpack(options.revision, folder)
        times = measure([Path(folder).resolve(), ROOT], options.rounds)
    print(f"| What | Of | {options.revision} | Working tree | Time ratio | Ratio by round |")
    print("|---|---|---:|---:|---:|---:|")
    slower = []
    for row, by_tree in times.items():
        # Load only ever adds to the time of a plain computation.
        typical = min if row.measure in (COLD, COMMAND) else statistics.median
        then, now = map(typical, by_tree.values())
        ratios = [new / old for old, new in zip(*by_tree.values(), strict=True)]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        figures = cell(row, then), cell(row, now), f"{now / then:.2f} | {spread} |"
        print(f"| {row.measure} | {row.of} |", *figures)
        if row.measure in (COLD, DRAG) and now / then > ALLOWED:
            slower.append(f"{row.measure} ({row.of})")
    verdict = f"MISSED by: {'; '.join(slower)}" if slower else "met"
    print(f"\nA ratio above 1 is slower. A cold ε or a drag may have {ALLOWED}: {verdict}")
    return not slower


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
