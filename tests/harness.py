"""A real dashboard and a real browser, for the tests and the benchmarks."""

import contextlib
import http.client
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from tests.cases import PATIENCE

DPSCOPE = (sys.executable, "-m", "dpscope_dashboard")
SCREEN = {"width": 1440, "height": 900}
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def dashboard(*flags, command=DPSCOPE, env=None, port=0):
    """Start the dashboard outside the checkout, and give its address."""
    port = port or free_port()
    arguments = [*command, "--no-browser", "--port", str(port), *flags]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            arguments, cwd=folder, env=env, stdout=subprocess.PIPE, text=True
        ) as server,
    ):
        try:
            greeting = server.stdout.readline()
            if f":{port}" not in greeting:
                raise RuntimeError(f"The dashboard did not start: {greeting!r}")
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def request(address, path, body=None, **headers):
    """The status and body of a GET, or of a POST if there is a body."""
    with contextlib.closing(
        http.client.HTTPConnection(urlsplit(address).netloc, timeout=PATIENCE)
    ) as link:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        link.request("GET" if body is None else "POST", path, body, named)
        response = link.getresponse()
        return response.status, response.read()


@contextlib.contextmanager
def chromium():
    """A headless browser that cannot look up any host."""
    with (
        sync_playwright() as playwright,
        contextlib.closing(playwright.chromium.launch(**launch_options())) as browser,
    ):
        yield browser


def launch_options():
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:  # Playwright's own build then serves.
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"]
    return {"executable_path": path, "args": flags}


def wait_for_answers(page, charts=2):
    page.locator(".dp-page").wait_for(timeout=1000 * PATIENCE)
    for index in range(charts):
        chart = page.locator(".dp-chart").nth(index)
        chart.locator(".trace path").first.wait_for(state="attached", timeout=1000 * PATIENCE)


def grab(page, name):
    """Press the pointer on a slider's thumb. Returns a function that moves it along the track."""
    slider = page.get_by_role("slider", name=name, exact=True)
    box, thumb = slider.bounding_box(), 16

    def move(share):
        page.mouse.move(
            box["x"] + thumb / 2 + share * (box["width"] - thumb), box["y"] + box["height"] / 2
        )

    move(float(slider.input_value()) / float(slider.get_attribute("max")))
    page.mouse.down()
    return move


WATCH_FOR_FLICKER = """() => {
  const parts = [...document.querySelectorAll(".dp-answer, .dp-slider, .dp-chart .main-svg")];
  const layout = () => [...document.querySelectorAll(".dp-card")]
    .map((card) => JSON.stringify(card.getBoundingClientRect())).join();
  const start = layout();
  window.flickers = new Set();
  const check = () => {
    if (!parts.every((part) => part.isConnected)) flickers.add("an element was replaced");
    if (layout() !== start) flickers.add("a card moved");
    for (const part of document.querySelectorAll(".dp-chart")) {
      if (!part.querySelector(".trace path")) flickers.add("a chart was blank");
    }
    for (let part = parts[0]; part; part = part.parentElement) {
      if (getComputedStyle(part).opacity !== "1") flickers.add("the page faded");
    }
    requestAnimationFrame(check);
  };
  check();
}"""
"""Checks every animation frame, and collects what it finds in `window.flickers`."""
