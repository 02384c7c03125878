"""Pointer to paint on Explore, against plain Streamlit: python -m benchmarks.latency"""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.drag import POINTER_HERTZ, SECONDS
from dpscope.core.parameters import NOISE_MULTIPLIER
from dpscope_dashboard.text.rounding import setting
from dpscope_dashboard.ui import slider
from tests import harness

TARGET = 0.25
MOVES = 15

# `cause` gives the time of the pointer event behind what the page shows. Its delay ends when the
# next animation frame is over, once both charts have followed. Checking at every animation frame
# instead would keep the browser's clock running, and make each input wait for its next tick.
WATCH = """(cause) => {
  const curves = () => [...document.querySelectorAll(".js-plotly-plot")].map((chart) =>
    [...chart.querySelectorAll(".js-line")].map((line) => line.getAttribute("d")).join());
  let [drawn, shown, waiting] = [curves(), cause(), []];
  window.delays = [];
  const check = () => {
    const [now, event] = [curves(), cause()];
    if (event !== shown) waiting.push({ event, charts: new Set([0, 1]) });
    for (const chart of [0, 1].filter((chart) => now[chart] && now[chart] !== drawn[chart])) {
      drawn[chart] = now[chart];
      for (const each of waiting) each.charts.delete(chart);
    }
    const done = waiting.filter((each) => each.charts.size === 0);
    [shown, waiting] = [event, waiting.filter((each) => each.charts.size > 0)];
    const end = () => delays.push(...done.map((each) => performance.now() - each.event));
    if (done.length) requestAnimationFrame(() => setTimeout(end));
  };
  const changes = { subtree: true, childList: true, attributeFilter: ["d", "aria-valuetext"] };
  new MutationObserver(check).observe(document.body, changes);
}"""
DURING_A_DRAG = f"""(values) => {{
  const [slider, times] = [document.querySelector('[aria-label="Noise multiplier"]'), {{}}];
  let pointer;
  addEventListener("pointermove", (event) => {{ pointer = event.timeStamp; }}, true);
  slider.addEventListener("input", () => {{ times[values[slider.value]] ??= pointer; }});
  ({WATCH})(() => times[slider.getAttribute("aria-valuetext")]);
}}"""
FROM_A_RELEASE = f"""() => {{
  let release;
  addEventListener("pointerup", (event) => {{ release = event.timeStamp; }}, true);
  ({WATCH})(() => release);
}}"""


def live(browser):
    """For single moves of a held thumb, and for a sweep, in which each waits for the one before."""
    stops = range(slider.last_position(NOISE_MULTIPLIER) + 1)
    with harness.dashboard() as address, browser.new_page(viewport=harness.SCREEN) as page:
        page.goto(address)
        harness.wait_for_answers(page)
        move = harness.grab(page, NOISE_MULTIPLIER.label)
        move(0.14)
        page.wait_for_timeout(2000)
        page.evaluate(DURING_A_DRAG, [setting(slider.value_at(NOISE_MULTIPLIER, p)) for p in stops])
        for count in range(1, MOVES + 1):
            move(0.14 + count / 50)
            page.wait_for_function(f"delays.length >= {count}", polling=100)
            page.wait_for_timeout(700)
        single, start = page.evaluate("delays.splice(0)"), time.perf_counter()
        while (elapsed := time.perf_counter() - start) < SECONDS:
            move(0.45 + 0.5 * elapsed / SECONDS)
            time.sleep(max(0, start + elapsed + 1 / POINTER_HERTZ - time.perf_counter()))
        return single, page.evaluate("delays")


@contextlib.contextmanager
def plain_streamlit():
    """Its only changed settings keep it off the network."""
    port, script = harness.free_port(), Path(__file__).with_name("plain_streamlit.py")
    flags = ["--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"]
    command = [sys.executable, "-u", "-m", "streamlit", "run", script, *flags]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [*command, "--browser.gatherUsageStats=false"],
            cwd=folder,
            stdout=subprocess.PIPE,
            text=True,
        ) as server,
    ):
        try:
            next(line for line in server.stdout if str(port) in line)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def plain(browser):
    with plain_streamlit() as address, browser.new_page(viewport=harness.SCREEN) as page:
        page.goto(address)
        page.locator(".js-plotly-plot").nth(1).locator(".js-line").first.wait_for(state="attached")
        page.wait_for_timeout(2000)
        page.evaluate(FROM_A_RELEASE)
        thumb = page.get_by_role("slider", name=NOISE_MULTIPLIER.label).locator("../..")
        for count in range(1, MOVES + 1):
            box = thumb.bounding_box()
            x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
            page.mouse.move(x, y)
            page.mouse.down()
            page.mouse.move(x + 12, y, steps=2)
            page.mouse.up()
            page.wait_for_function(f"delays.length >= {count}", polling=100)
            page.wait_for_timeout(700)
        return page.evaluate("delays")


def main():
    with harness.chromium() as browser:
        (single, swept), theirs = live(browser), plain(browser)
    rows = {
        "Explore | One move of a held thumb": single,
        "Explore | A move within a sweep": swept,
        "The same with `st.slider` and `st.plotly_chart` | The release": theirs,
    }
    print("| Page | From | To paint, median | Ratio | Updates timed |\n|---|---|---:|---:|---:|")
    ratios = [statistics.median(delays) / statistics.median(theirs) for delays in rows.values()]
    for (row, delays), ratio in zip(rows.items(), ratios, strict=True):
        print(f"| {row} | {statistics.median(delays):.0f} ms | {ratio:.2f} | {len(delays)} |")
    print(f"\nThe target for both ratios is {TARGET}")
    return max(ratios[:2]) <= TARGET


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
