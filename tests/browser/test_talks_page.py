import re

from playwright.sync_api import expect

from dpscope_dashboard.pages.talks.own_talk import shipped
from tests import harness
from tests.browser.steps import box, top_link
from tests.browser.test_every_page import PROJECTOR, accessibility_faults

NOTES = '<img src=x onerror="alert(1)"> & </p>\nsecond line'
FITS = """view => {
  const text = view.querySelector(".dp-takeaway p, .dp-task, .dp-verdict");
  const scale = view.getBoundingClientRect().width / view.offsetWidth;
  const isSeen = (part) => part.getBoundingClientRect().bottom <= innerHeight + 1;
  return {
    type: parseFloat(getComputedStyle(text).fontSize) * scale >= 22,
    seen: [...view.querySelectorAll(".dp-chart, .dp-figure, .dp-slider")].every(isSeen),
  };
}"""


def test_the_lecture_by_keyboard_on_a_projector(visit, address):
    page = visit(f"{address}/talks?epochs=7", charts=0, viewport=PROJECTOR)
    page.get_by_role("button", name="Present", exact=True).press("Enter")
    stage, view = page.get_by_role("dialog"), page.locator(".dp-step-view")
    steps, said = shipped("lecture").steps, ""
    for number, step in enumerate(steps, 1):
        expect(stage.get_by_role("heading", level=1)).to_have_text(step.title)
        expect(page.get_by_test_id("position")).to_have_text(f"{number} of {len(steps)}")
        lead = view.locator(".dp-takeaway > p, .dp-task, .dp-verdict")
        expect(lead).not_to_have_text(said)
        said = lead.text_content()
        expect(view.locator(".dp-chart:not(:has(.trace))")).to_have_count(0)
        assert view.evaluate(FITS) == {"type": True, "seen": True}, step.title
        if number < len(steps):
            page.keyboard.press("ArrowRight" if number % 2 else "PageDown")
    assert page.evaluate("document.fullscreenElement !== null")

    page.keyboard.press("n")
    expect(stage.get_by_text("Read the sentence at the top aloud")).to_be_in_viewport()
    assert accessibility_faults(page) == []
    for key in ("Tab", "Tab", "End"):  # To the sampling rate's slider, whose keys these now are.
        page.keyboard.press(key)
    expect(lead).not_to_have_text(said)
    page.keyboard.press("PageUp")
    expect(page.get_by_test_id("position")).to_have_text(f"{len(steps) - 1} of {len(steps)}")
    page.keyboard.press("Escape")
    expect(stage).to_have_count(0)
    expect(page).to_have_url(re.compile("epochs=7&"))


def test_a_talk_is_collected_outlives_the_server_and_is_handed_out_as_text(visit, tmp_path):
    port = harness.free_port()
    with harness.dashboard(port=port) as address:
        page = visit(f"{address}/talks?talk_tab=own", charts=0)
        page.get_by_role("button", name="Add views").click()
        top_link(page, "Explore").click()
        box(page, "Epochs").fill("7")
        page.get_by_role("textbox", name="Notes").fill(NOTES)
        page.get_by_role("button", name="Add this view").dblclick()
        expect(page.get_by_test_id("collected")).to_have_text("Your talk has 1 step")
        epsilon = page.get_by_test_id("epsilon").text_content()
    with harness.dashboard(port=port):
        page.get_by_role("button", name="Add this view").click()
        expect(page.get_by_test_id("collected")).to_have_text("Your talk has 2 steps")
        page.goto(f"{address}/talks?talk_tab=own")
        page.get_by_role("textbox", name="Title", exact=True).fill("</title><b>First")
        with page.expect_download() as download:
            page.get_by_role("button", name="Make a handout").click()
        download.value.save_as(path := tmp_path / "handout.html")
    page.set_content(path.read_text(encoding="utf-8"))
    expect(page.get_by_role("heading", name="1. </title><b>First")).to_be_visible()
    assert page.locator(".dp-written").first.inner_text() == NOTES
    expect(page.get_by_test_id("epsilon")).to_have_text([epsilon] * 2)
    expect(page.locator(".dp-chart:has(.trace path)")).to_have_count(4)
    expect(page.locator("script, input, img:not([src^='data:'])")).to_have_count(0)
