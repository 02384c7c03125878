import re

import pytest
from playwright.sync_api import expect

from tests.browser.steps import (
    box,
    click_on_map,
    enter,
    expect_epsilon_to_match_the_url,
    expect_frame_with,
    expect_in_url,
    scenario_of,
    sweep_and_release,
    top_link,
)
from tests.harness import WATCH_FOR_FLICKER, grab


def open_tab(page, name):
    tab = page.get_by_role("tab", name=name)
    tab.click()
    expect(tab).to_have_attribute("aria-selected", "true")


def test_an_assumption_chosen_here_holds_on_explore(visit):
    page = visit()
    enter(page, "Epochs", "20")
    expect_in_url(page, "epochs=20")
    top_link(page, "Privacy").click()
    open_tab(page, "Assumptions")
    expect(box(page, "Epochs")).to_have_value("20")
    open_tab(page, "Neighbours and clipping")
    page.get_by_role("button", name="Replace").click()
    open_tab(page, "People")
    enter(page, "Records a person", "3")
    expect(page.get_by_role("alert")).to_contain_text("not covered. It stays at 1.")
    open_tab(page, "Batches")
    page.get_by_role("button", name="Each record once an epoch").click()
    open_tab(page, "People")
    enter(page, "Records a person", "3")
    expect_in_url(page, "group_size=3")
    page.get_by_role("link", name="Explore").click()
    expect(page.get_by_test_id("reconstruction")).to_have_text("Not covered")
    expect_in_url(page, "sampling=fixed")
    expect_epsilon_to_match_the_url(page)


def test_a_coarse_bound_is_refined_while_the_slider_rests(visit, address):
    page = visit(f"{address}/?sampling=balls_in_bins")
    with expect_frame_with(page, "data-draft"):
        grab(page, "Noise multiplier")(0.3)
    page.mouse.up()
    expect(page).to_have_url(re.compile("&noise_multiplier="))
    expect(page.locator("[data-draft]")).to_have_count(0)
    expect_epsilon_to_match_the_url(page)


@pytest.mark.parametrize(("tab", "charts"), [("accountants", 1), ("attacks", 3)])
def test_a_tab_follows_a_drag_without_flicker(visit, address, tab, charts):
    page = visit(f"{address}/privacy?privacy_tab={tab}", charts=charts)
    page.evaluate(WATCH_FOR_FLICKER)
    move = grab(page, "Noise multiplier")
    move(0.3)
    expect(page.get_by_test_id("epsilon")).not_to_have_text("2.39")
    sweep_and_release(page, move)
    expect_in_url(page, "noise_multiplier=100")
    assert page.evaluate("[...flickers]") == []


def test_the_map_is_coarse_first_names_its_device_and_takes_a_click(visit, address):
    page = visit(f"{address}/privacy?epochs=17", charts=1)
    with expect_frame_with(page, "A coarse map"):
        open_tab(page, "What-if map")
    status = page.get_by_test_id("map-status")
    expect(status).to_contain_text(re.compile("32 × 32.*computed on (the CPU|CUDA)"))
    expect(page.locator(".contourlabels text").first).to_be_visible()
    click_on_map(page, 0.8, 0.5)
    expect(page).to_have_url(re.compile("&noise_multiplier="))
    chosen = scenario_of(page)
    assert chosen.sampling_rate == pytest.approx(0.1, rel=0.25)
    assert chosen.noise_multiplier == pytest.approx(5.5, rel=0.15)
    expect_epsilon_to_match_the_url(page)


def test_a_preset_loads_and_its_code_copies(visit, address):
    permissions = ["clipboard-read", "clipboard-write"]
    page = visit(f"{address}/privacy?privacy_tab=presets", charts=0, permissions=permissions)
    page.get_by_role("button", name="TAN ImageNet").click()
    expect(page.get_by_test_id("steps")).to_have_value("18,000")
    open_tab(page, "Code")
    page.get_by_role("button", name="Copy").last.click()
    page.wait_for_function("getSelection().toString().includes('accountant')")
    assert "accountant.compose(step, 18000)" in page.evaluate("navigator.clipboard.readText()")
