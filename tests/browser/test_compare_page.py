import re

from playwright.sync_api import expect

from tests.browser.steps import box, enter, expect_frame_with, expect_in_url, sweep_and_release
from tests.harness import WATCH_FOR_FLICKER, grab


def test_both_sides_are_live(visit, address):
    page = visit(f"{address}/compare", charts=3)
    figure = page.get_by_test_id("delta-divergence")
    page.get_by_role("button", name="Another mechanism").click()
    page.get_by_role("combobox", name="Baseline Kind").select_option("Gaussian")
    page.get_by_role("combobox", name="Candidate Kind").select_option("Laplace")
    expect(figure).to_have_text("0.0053")
    page.evaluate(WATCH_FOR_FLICKER)
    move = grab(page, "Candidate b")
    move(0.2)
    expect(figure).not_to_have_text("0.0053")
    sweep_and_release(page, move)
    expect_in_url(page, "candidate=laplace:100")
    assert page.evaluate("[...flickers]") == []

    page.get_by_role("button", name="σ = 2 against").click()
    expect(page.get_by_role("combobox", name="Candidate Kind")).to_have_value("run")
    enter(page, "Common ε", "3")
    page.get_by_role("button", name="Calibrate both").click()
    for side in ("baseline", "candidate"):
        expect(page.get_by_test_id(f"{side}-epsilon")).to_have_text("ε ≤ 3.00")


def test_a_shortlist_survives_a_reload(visit, address):
    page = visit(f"{address}/compare?baseline=dpsgd:0.01:0.6:1", charts=3)
    for pin in page.get_by_role("button", name="Pin to shortlist").all():
        pin.click()
    enter(page, "A Accuracy", "91")
    enter(page, "B Accuracy", "96.6%")
    expect(page).to_have_url(re.compile("accuracy:96.6"))
    page.reload()
    expect(box(page, "B Accuracy")).to_have_value("96.6")
    expect(page.get_by_test_id("pareto-B")).to_have_text("Efficient")
    expect(page.locator(".dp-chart .point")).to_have_count(2)


def test_the_sweep_shows_progress_and_then_its_maps(visit, address):
    page = visit(f"{address}/compare", charts=3, viewport={"width": 390, "height": 844})
    with expect_frame_with(page, "Calibrating every run") as waiting:
        page.get_by_role("button", name="The (8, 1e-5) sweep").click()
    assert re.search(r'"tag":"progress"[^}]*"aria-label":"Progress"', waiting.value.text())
    expect(page.get_by_text("runs from 0.0000 to 0.128")).to_be_visible()
    expect(page.locator(".heatmaplayer image")).to_have_count(2)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
