"""What a viewer does and checks on any page."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

import dpscope
from dpscope_dashboard.state.link import read_link
from dpscope_dashboard.wording.rounding import up


def box(page, name):
    return page.get_by_role("textbox", name=name)


def enter(page, name, value):
    box(page, name).fill(value)
    box(page, name).press("Enter")


def scenario_of(page):
    return read_link(urlsplit(page.url).query).scenario


def expect_in_url(page, part):
    expect(page).to_have_url(re.compile(f"[?&]{re.escape(part)}(&|$)"))


def expect_epsilon_to_match_the_url(page):
    scenario = scenario_of(page)
    epsilon = dpscope.epsilon(scenario.mechanism, delta=scenario.delta)
    expect(page.get_by_test_id("epsilon")).to_have_text(up(epsilon))


def sweep_and_release(page, move):
    """Carry a slider that is held from one end to the other."""
    for step in range(21):
        move(step / 20)
        page.wait_for_timeout(30)
    page.mouse.up()
