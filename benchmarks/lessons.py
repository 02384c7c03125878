"""How soon each lesson answers a control: python -m benchmarks.lessons

A lesson either answers within its frame, or shows progress in that frame and answers later.
"""

import json
import statistics
import sys
import time

from dpscope.core.cache import CACHE
from dpscope.core.parameters import Parameter
from dpscope_dashboard.pages.learn.course import LESSONS
from dpscope_dashboard.pages.learn.settings import Place
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.text.glossary import GLOSSARY
from tests.frames import frame, marked

REPEATS = 3
ALLOWED = 1.0


def seconds(place, *, waits):
    times = []
    for _ in range(REPEATS):
        CACHE.clear()
        start = time.perf_counter()
        json.dumps(frame("learn", lesson=place, session=Session(waits=waits)))
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def places(name):
    """The opening values, and every slider at its top, where there is the most to do."""
    rules = (rule for rule, _ in LESSONS[name].controls.values())
    tops = {rule.name: rule.high for rule in rules if isinstance(rule, Parameter)}
    return Place.parse(name), Place.parse(name).changed(**tops)


def main():
    print("| Lesson | Slowest frame | Result, after progress |\n|---|---:|---:|")
    slowest = 0
    for name in [name for name in LESSONS if name != GLOSSARY]:
        first = max(seconds(place, waits=False) for place in places(name))
        later = ""
        if marked(frame("learn", lesson=name), "aria-busy"):
            later = f"{max(seconds(place, waits=True) for place in places(name)):.1f} s"
        print(f"| {LESSONS[name].title} | {1000 * first:.0f} ms | {later} |")
        slowest = max(slowest, first)
    print(f"\nThe slowest frame: {slowest:.2f} s (target: {ALLOWED:.0f})")
    return slowest <= ALLOWED


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
