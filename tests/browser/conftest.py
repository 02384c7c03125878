from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import harness
from tests.cases import PATIENCE

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="session")
def profile_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("chromium")


@pytest.fixture(scope="module")
def window(profile_folder, address):
    """A browser that keeps its compiled scripts, which halves the time to open a page.

    They are on disk, and in the one process that all tabs share. The first tab keeps that alive.
    """
    options = harness.launch_options()
    options["args"].append("--process-per-site")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch_persistent_context(profile_folder, **options) as context,
    ):
        context.pages[0].goto(f"{address}/_stcore/health")
        yield context


@pytest.fixture(scope="module")
def browser(window):
    return window.browser


@pytest.fixture
def visit(window, browser, address):
    """Opens pages, each as a new viewer. None may throw an error or call on another host."""
    first_tab, hosts, faults = window.pages[0], set(), []

    def watch(target):
        asked = urlsplit(target.url)
        if asked.scheme not in ("data", "blob") and asked.netloc not in hosts:
            faults.append(target.url)

    def open_page(url=address, *, charts=2, viewport=harness.SCREEN, color_scheme=None, **options):
        hosts.add(urlsplit(url).netloc)
        context = browser.new_context(**options) if options else window
        if options:
            context.on("request", watch)
        context.set_default_timeout(1000 * PATIENCE)
        page = context.new_page()
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=color_scheme)
        page.on("websocket", watch)
        page.on("pageerror", faults.append)
        page.goto(url)
        harness.wait_for_answers(page, charts)
        return page

    window.on("request", watch)
    yield open_page
    window.remove_listener("request", watch)
    for context in browser.contexts:
        for each in context.pages[1:] if context is window else [context]:
            each.close()
    for host in hosts:
        stored = {"origin": f"http://{host}", "storageTypes": "cookies,local_storage"}
        window.new_cdp_session(first_tab).send("Storage.clearDataForOrigin", stored)
    assert faults == []
