"""From an upload of 100,000 records to a floor: python -m benchmarks.first_floor [REVISION]

Each tree gets a new server, as a lone user starts it, so loading torch counts.
"""

import asyncio
import io
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.against_release import RELEASE, ROOT, environment, unpack
from benchmarks.viewer import Viewer
from dpscope.reconstruction.catalogue import bundled_records
from dpscope_dashboard.ui.controls import UPLOADED
from tests import harness
from tests.frames import marked

RECORDS, WANTED_RATIO = 100_000, 10


def uploads():
    """The images are the bundled ones at half size, each with noise of its own."""
    random = np.random.default_rng(0)
    small = bundled_records("fashion-mnist").values[:, ::2, ::2] // 2
    images = small[random.integers(len(small), size=RECORDS)]
    images += random.integers(128, size=images.shape, dtype=np.uint8)
    np.save(array := io.BytesIO(), images)
    yield "images.npy", array.getvalue()

    header = ",".join(f"measure {column}" for column in range(30))
    rows = random.normal(size=(RECORDS, 30))
    np.savetxt(table := io.BytesIO(), rows, "%.3f", ",", header=header, comments="")
    yield "table.csv", table.getvalue()

    with zipfile.ZipFile(archive := io.BytesIO(), "w") as folder:
        for number, image in enumerate(images):
            Image.fromarray(image).save(file := io.BytesIO(), "PNG")
            folder.writestr(f"{number}.png", file.getvalue())
    yield "images.zip", archive.getvalue()


async def floors(address, name, content):
    """The seconds to the first floor and to the last, each with its figure."""
    viewer, first = Viewer(address), None
    await viewer.frame("explore")
    start = time.perf_counter()
    await viewer.frame("reconstruction", "action", UPLOADED, await viewer.upload(name, content))
    while True:
        drawn = await viewer.frame("explore")
        found = time.perf_counter() - start, marked(drawn, "data-testid")["reconstruction"]
        first = first or (found if "%" in found[1] else None)
        if first and not marked(drawn, "data-draft"):
            return first, found
        await asyncio.sleep(0.25)


def main(revision):
    print(
        f"| Upload | {revision} | First floor | Sooner by | Last floor |\n|---|---:|---:|---:|---:|"
    )
    met = True
    with tempfile.TemporaryDirectory() as folder:
        unpack(revision, folder)
        for name, content in uploads():
            found = []
            for tree in (Path(folder).resolve(), ROOT):
                with harness.dashboard(env=environment(tree)) as address:
                    found.append(asyncio.run(floors(address, name, content)))
            (then, _), (first, last) = found
            then_cell, first_cell, last_cell = (
                f"{s:.1f} s, {floor}" for s, floor in (then, first, last)
            )
            ratio = then[0] / first[0]
            print(
                f"| {name} | {then_cell} | {first_cell} | {ratio:.1f} | {last_cell} |", flush=True
            )
            met &= ratio >= WANTED_RATIO
    print(f"\nA first floor {WANTED_RATIO} times as soon: {'met' if met else 'MISSED'}")
    return met


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1] if sys.argv[1:] else RELEASE) else 1)
