"""From the command to its first answer: python -m benchmarks.start"""

import statistics
import subprocess
import sys
import time

from tests import harness

REPEATS = 5
REPORT = ("report", "--sampling-rate", "0.01", "--noise-multiplier", "1.1", "--epochs", "60")


def dashboard(browser):
    """Each time with a new server and an empty browser cache, in a browser that is already open."""
    with browser.new_page(viewport=harness.SCREEN) as page:
        start = time.perf_counter()
        with harness.dashboard() as address:
            page.goto(address, wait_until="commit")
            page.get_by_test_id("epsilon").wait_for()
            answered = time.perf_counter() - start
            harness.wait_for_answers(page)
            return answered, time.perf_counter() - start


def report(env=None):
    start = time.perf_counter()
    subprocess.run([*harness.DPSCOPE, *REPORT], env=env, check=True, capture_output=True)
    return time.perf_counter() - start


def main():
    with harness.chromium() as browser:
        answers, charts = zip(*(dashboard(browser) for _ in range(REPEATS)), strict=True)
    rows = [
        ("`dpscope`, to the first painted answer", answers, 6),
        ("The same, to both charts", charts, None),
        ("`dpscope report`", [report() for _ in range(REPEATS)], 2),
    ]
    print("| Command | Median | Slowest | Allowed |\n|---|---:|---:|---:|")
    for name, times, allowed in rows:
        limit = f"{allowed} s" if allowed else ""
        print(f"| {name} | {statistics.median(times):.1f} s | {max(times):.1f} s | {limit} |")
    return all(statistics.median(times) <= allowed for _, times, allowed in rows if allowed)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
