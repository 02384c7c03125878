from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests import harness
from tests.cases import PATIENCE

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def browser():
    with harness.chromium() as running:
        yield running


@pytest.fixture
def visit(browser, address):
    """Opens pages, each as a new viewer. None may throw an error or call on another host."""
    contexts, faults = [], []

    def open_page(url=address, *, charts=2, **options):
        def watch(target):
            asked = urlsplit(target.url)
            if asked.scheme not in ("data", "blob") and asked.netloc != urlsplit(url).netloc:
                faults.append(target.url)

        contexts.append(browser.new_context(**{"viewport": harness.SCREEN, **options}))
        contexts[-1].on("request", watch)
        contexts[-1].set_default_timeout(1000 * PATIENCE)
        page = contexts[-1].new_page()
        page.on("websocket", watch)
        page.on("pageerror", faults.append)
        page.goto(url)
        harness.wait_for_answers(page, charts)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
