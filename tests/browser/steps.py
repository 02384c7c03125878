"""What a viewer does and checks on any page."""

import re
import time
from urllib.parse import urlsplit

from playwright.sync_api import expect

import dpscope
from dpscope_dashboard.pages.registry import PAGES
from dpscope_dashboard.text.rounding import up
from tests.cases import PATIENCE
from tests.frames import read_link


def box(page, name):
    return page.get_by_role("textbox", name=name)


def enter(page, name, value):
    box(page, name).fill(value)
    box(page, name).press("Enter")


def scenario_of(page):
    return read_link(urlsplit(page.url).query).choices.scenario


def expect_in_url(page, part):
    expect(page).to_have_url(re.compile(f"[?&]{re.escape(part)}(&|$)"))


def expect_frame_with(page, text):
    """For a state that passes so soon that an `expect`, which polls, could miss it."""
    return page.expect_response(lambda reply: "/frame/" in reply.url and text in reply.text())


def wait_until(page, holds):
    """For a state of the test itself. Playwright runs a test's handlers only while it waits."""
    end = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < end
        page.evaluate("new Promise(requestAnimationFrame)")


def top_link(page, name):
    """A page's link in the top bar, with its group's menu opened."""
    if group := next(each.group for each in PAGES.values() if each.title == name):
        page.get_by_test_id("stTopNavSection").filter(has_text=group, visible=True).first.click()
    return page.locator(":is(a[data-testid]):visible").filter(has_text=name).first


def go_to(page, name):
    """Follow a link in the top bar, and wait for its page."""
    heading = page.locator(".dp-live h1")
    title = heading.text_content()
    top_link(page, name).click()
    expect(heading).not_to_have_text(title)


def click_on_map(page, across, down):
    """Plotly takes a click for the cell that it last saw the pointer over, so wait for that."""
    plot = page.locator(".nsewdrag").bounding_box()
    x, y = plot["x"] + across * plot["width"], plot["y"] + down * plot["height"]

    def is_labelled():
        page.mouse.move(x + 1, y)
        page.mouse.move(x, y)
        return page.locator(".hovertext").count()

    wait_until(page, is_labelled)
    page.mouse.click(x, y)


def saved(page, target, folder):
    with page.expect_download() as download:
        target.click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def expect_epsilon_to_match_the_url(page):
    scenario = scenario_of(page)
    epsilon = dpscope.epsilon(scenario.mechanism, delta=scenario.delta)
    expect(page.get_by_test_id("epsilon")).to_have_text(up(epsilon))


def sweep_and_release(page, move):
    """Carry a slider that is held from one end to the other."""
    for step in range(21):
        move(step / 20)
        page.evaluate("new Promise(requestAnimationFrame)")
    page.mouse.up()
