"""The working tree's speed against a release: python -m benchmarks.against_release [REVISION]

The two take turns, each time in new processes, so that both meet the same load on the machine.
They share this environment's libraries, and this tree's cases and browser driver. Each is reached
only by `python -m dpscope_dashboard`, a link, the frame route, the page in a browser and the public
API. The one shim is in cold_epsilon.py, and says where the cache is.
"""

import argparse
import io
import json
import math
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

from benchmarks import drag, pointer, start
from tests import harness
from tests.cases import reference
from tests.frames import nodes

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "24deeef"
PACKAGES = ("engine", "dashboard", "assets")
ROUNDS = 3
RUN = "sampling_rate=0.004&noise_multiplier=1.1&epochs=60"
"""Where each sweep starts, whatever run the tree opens with."""
BASELINE = "baseline=dpsgd:0.004:0.6265:1"


class Row(NamedTuple):
    measure: str
    of: str


COLD, FRAME, DRAG, COMMAND = "A cold ε", "A frame", "A drag", "A command"
TAB, SLOWEST, MAP = "Another page", "The slowest tab", "A map"
ALLOWED = {COLD: 1, DRAG: 1 / 1.5, SLOWEST: 1 / 2, MAP: 1 / 2}
"""The most that each may take, as a multiple of 24deeef's time."""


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
    charted = [each for each in drag.DRAGS if each[3]]
    with harness.dashboard(env=environment(tree)) as address:
        rates = pointer.rates(
            (f"{address}/{name.removeprefix('explore')}?{RUN}&{BASELINE}&{link}", slider.label)
            for _, name, link, _, slider in charted
        )
    for (label, name, _, _, slider), rate in zip(charted, rates, strict=True):
        if not rate:
            raise RuntimeError(f"Dragging {slider.label} changed nothing on {label} in {tree}.")
        yield Row(DRAG if name == "explore" else TAB, f"{label}: {slider.label}"), 1 / rate
    yield Row(SLOWEST, "Of the drags above"), 1 / min(rates)


def maps(tree):
    command = [sys.executable, "-P", Path(__file__).with_name("cold_map.py")]
    yield (
        Row(MAP, "100×100, on the CPU"),
        float(subprocess.check_output(command, env=environment(tree))),
    )


def report(tree):
    """The first run in an unpacked tree compiles it, so the least of three counts."""
    yield Row(COMMAND, "`dpscope report`"), min(start.report(environment(tree)) for _ in range(3))


def measure(trees, rounds):
    """For each row, the seconds of each tree in every round."""
    times = defaultdict(lambda: {tree: [] for tree in trees})
    for benchmark in (cold_epsilons, maps, frames, drags, report):
        for number in range(rounds):
            for tree in reversed(trees) if number % 2 else trees:
                for row, seconds in benchmark(tree):
                    times[row][tree].append(seconds)
    return times


def cell(row, seconds):
    return (
        f"{1 / seconds:.1f} a second |"
        if row.measure in (DRAG, TAB, SLOWEST)
        else f"{1000 * seconds:,.2f} ms |"
    )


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
        if now / then > ALLOWED.get(row.measure, math.inf):
            slower.append(f"{row.measure} ({row.of})")
    verdict = f"MISSED by: {'; '.join(slower)}" if slower else "met"
    print(f"\nA ratio above 1 is slower. The targets are {verdict}")
    return not slower


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
