import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from dpscope_dashboard.pages.explore.examples import EXAMPLES
from tests.browser.steps import (
    box,
    enter,
    expect_epsilon_to_match_the_url,
    expect_in_url,
    wait_until,
)
from tests.harness import WATCH_FOR_FLICKER, grab, wait_for_answers

ANSWERS = ("epsilon", "reconstruction", "generalization", "tradeoff", "delta-divergence")
FRAMES = "**/dpscope/frame/*"


def test_all_five_answers_move_before_the_thumb_is_released(visit):
    page = visit()
    figures = {name: page.get_by_test_id(name).inner_text() for name in ANSWERS}
    curves = [
        chart.locator(".scatterlayer .js-line").last for chart in page.locator(".dp-chart").all()
    ]
    shapes = [curve.get_attribute("d") for curve in curves]
    page.evaluate(WATCH_FOR_FLICKER)

    move = grab(page, "Noise multiplier")
    move(0.3)
    for name, figure in figures.items():
        expect(page.get_by_test_id(name)).not_to_have_text(figure)
    for curve, shape in zip(curves, shapes, strict=True):
        expect(curve).not_to_have_attribute("d", shape)

    for step in range(41):
        move(step / 40)
    page.mouse.up()
    expect_in_url(page, "noise_multiplier=100")
    expect_epsilon_to_match_the_url(page)
    expect(box(page, "Noise multiplier")).to_have_value("100")
    assert page.evaluate("[...flickers]") == []


def test_a_slow_server_gets_one_request_at_a_time_and_the_last_value(visit):
    page, held = visit(), []
    page.route(FRAMES, lambda route: held.append(route))
    move = grab(page, "Epochs")
    for share in (0.1, 0.3, 0.9, 1):
        move(share)
    page.mouse.up()
    wait_until(page, lambda: held)
    assert len(held) == 1
    held[0].continue_()
    expect(box(page, "Epochs")).not_to_have_value("60")
    expect(page.get_by_role("slider", name="Epochs")).to_have_value("300")
    wait_until(page, lambda: held[1:])
    assert len(held) == 2
    held[1].continue_()
    expect_in_url(page, "epochs=1000")
    expect_epsilon_to_match_the_url(page)


# Each drag's socket is cut once it has brought two frames.
CUT_SOCKETS = """() => {
  window.cuts = 0;
  window.WebSocket = class extends WebSocket {
    #frames = 0;
    constructor(url) {
      super(url);
      this.addEventListener("message", () => ++this.#frames === 2 && (cuts++, this.close()));
    }
  };
}"""


def test_a_drag_whose_socket_is_cut_loses_nothing(visit):
    page = visit()
    page.evaluate(CUT_SOCKETS)
    grab(page, "Epochs")(0.5)
    page.evaluate(
        """async () => {
          const slider = document.querySelector(".dp-slider[data-name=epochs]");
          for (let step = 0; cuts < 2 || step % 20 !== 1; step++) {
            slider.value = 300 - (step % 20);
            slider.dispatchEvent(new Event("input", { bubbles: true }));
            await new Promise((go) => setTimeout(go));
          }
        }"""
    )
    expect(box(page, "Epochs")).to_have_value("1000")
    page.mouse.up()
    expect_in_url(page, "epochs=1000")
    expect_epsilon_to_match_the_url(page)


def test_keyboard(visit):
    page = visit()
    box(page, "Epochs").focus()
    page.keyboard.press("Tab")
    epochs = page.get_by_role("slider", name="Epochs")
    expect(epochs).to_be_focused()
    page.keyboard.press("Home")
    expect(page.get_by_test_id("steps")).to_have_value("235")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(epochs).to_have_attribute("aria-valuetext", "1.07")
    expect_in_url(page, "epochs=1.07")
    expect_epsilon_to_match_the_url(page)
    expect(epochs).to_be_focused()


def test_a_link_reopens_the_same_page(visit):
    page = visit()
    enter(page, "Batch size", "1000")
    expect(box(page, "Sampling rate")).to_have_value("0.0166667")
    box(page, "Noise multiplier").fill("0.87654321")
    page.get_by_role("button", name="Pin as baseline").click()  # Pins what was just typed.
    expect(page.get_by_test_id("delta-divergence")).to_have_text("0.000")
    enter(page, "Epochs", "7")
    enter(page, "Training error", "2%")
    page.get_by_role("button", name="Log", exact=True).click()
    expect_in_url(page, "axes=log")
    expect(page).to_have_url(re.compile(r"baseline=dpsgd:[\d.]+:0.87654321:60&"))

    def shown(viewer):
        values = [each.input_value() for each in viewer.locator(".dp-live input").all()]
        texts = viewer.locator(".dp-headline, .dp-sentence, .dp-assumptions").all_inner_texts()
        return viewer.url, values, texts

    before = shown(page)
    assert shown(visit(page.url)) == before
    page.reload()
    wait_for_answers(page)
    assert shown(page) == before
    expect(visit().get_by_test_id("epsilon")).to_have_text("2.39")  # Another viewer's is their own.


REFRESH = """async () => {
  const { tab } = await import("/dpscope/static/tab.js");
  tab.refresh();
  await new Promise((resolve) => tab.whenSettled(resolve));
}"""
"""Asks for a fresh frame, as a page that is still at work does."""


def test_bad_input_is_explained_and_the_rest_is_kept(visit):
    page = visit()
    enter(page, "Epochs", "10")
    enter(page, "Sampling rate", "1.5")
    refusal = page.get_by_role("alert").element_handle()
    page.evaluate(REFRESH)
    assert refusal.is_visible()  # It is the same element, so a screen reader says it once.
    expect(page.get_by_role("alert")).to_contain_text("Sampling rate must be")
    expect(page.get_by_test_id("notice")).to_have_count(0)
    expect(box(page, "Epochs")).to_have_value("10")
    expect(box(page, "Sampling rate")).to_have_value("0.00426667")
    enter(page, "Noise multiplier", "0")
    expect(page.get_by_test_id("epsilon")).to_have_text("∞")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_bad_link_is_named_as_plain_text(visit, address):
    markup = "<img src=//a.invalid>"
    page = visit(f"{address}/?epochs=20&delta={quote(markup)}", charts=0)
    expect(page.get_by_role("alert")).to_contain_text(re.compile(f"delta must.*{markup}"))
    expect(page.get_by_test_id("epsilon")).to_have_count(0)
    page.get_by_role("button", name="Go on").click()
    expect_in_url(page, "v=4")
    expect_in_url(page, "epochs=20")
    expect_epsilon_to_match_the_url(page)


def test_a_lost_connection_is_announced_and_made_good(visit):
    page = visit()
    page.route(FRAMES, lambda route: route.abort())
    enter(page, "Epochs", "5")
    expect(page.get_by_text("out of date")).to_be_visible()
    page.unroute(FRAMES)
    expect_in_url(page, "epochs=5")
    expect(page.get_by_text("out of date")).to_have_count(0)


def test_every_example_fits_the_screen_and_no_other_host_is_asked(visit):
    page = visit()
    for example in EXAMPLES.values():
        button = page.get_by_role("button", name=example.label)
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")
        assert page.locator(".dp-page").evaluate(
            "part => part.getBoundingClientRect().bottom <= innerHeight"
        )
        assert page.locator(".dp-answer").count() == 5
    page.get_by_text("The maths behind").click()
    expect(page.locator(".katex").first).to_be_visible()
    page.wait_for_load_state("networkidle")


def test_charts_follow_a_change_of_theme(visit):
    page = visit(color_scheme="light")
    enter(page, "Epochs", "5")
    expect_in_url(page, "epochs=5")
    ink = page.locator("h1").evaluate("heading => getComputedStyle(heading).color")
    expect(page.locator(".xtick text").first).to_have_css("fill", ink)
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".xtick text").first).to_have_css("fill", "rgb(232, 236, 243)")
    expect(page.locator("h1")).to_have_css("color", "rgb(232, 236, 243)")
    expect(box(page, "Epochs")).to_have_value("5")


def test_a_new_input_can_appear_while_a_refresh_is_waiting(window):
    waiting = window.pages[0].evaluate(
        """async () => {
          const { Channel } = await import("/dpscope/static/channel.js");
          const channel = new Channel("", { onFrame() {}, onFailure() {} });
          channel.send("explore", null);
          return channel.awaits(document.createElement("input").dataset);
        }"""
    )
    assert waiting is False


OUTLINES = """() =>
  [...document.querySelectorAll(".dp-chart .trace :is(path, text)")].map((part) => {
  const { x, y, width, height } = part.getBoundingClientRect();
  return [x, y, width, height, part.textContent];
})"""
CHARTS_AT_REST = """async () => {
  await document.fonts.ready;
  let quiet = 0;
  new MutationObserver(() => { quiet = 0; })
    .observe(document.querySelector(".dp-live"), { subtree: true, attributes: true });
  while (quiet++ < 10) await new Promise(requestAnimationFrame);
}"""
# Holds back the redraw that ends a sketch, and counts the redraws that still happen.
KEEP_SKETCHES = """() => {
  const [later, react] = [window.setTimeout, Plotly.react];
  Object.assign(window, { rests: [], redraws: 0 });
  window.setTimeout = (work, ms, ...more) =>
    ms === 400 ? void rests.push(work) : later(work, ms, ...more);
  Plotly.react = (...given) => { window.redraws += 1; return react(...given); };
}"""


@pytest.mark.parametrize(
    ("path", "charts"), [("", 2), ("?axes=log", 2), ("reconstruction", 2), ("privacy?epochs=52", 1)]
)
def test_a_sketch_in_a_drag_is_what_plotly_would_draw(visit, address, path, charts):
    page = visit(f"{address}/{path}", charts=charts)
    page.evaluate(CHARTS_AT_REST)
    move, before = grab(page, "Epochs"), page.evaluate(OUTLINES)
    page.evaluate(KEEP_SKETCHES)
    move(0.56)
    page.wait_for_function(f"rests.length >= {charts}")
    sketched = page.evaluate(OUTLINES)
    assert page.evaluate("redraws") == 0
    page.evaluate("rests.forEach((redraw) => redraw())")
    page.wait_for_function(f"redraws >= {charts}")
    assert sketched != before
    for ours, theirs in zip(sketched, page.evaluate(OUTLINES), strict=True):
        assert ours == pytest.approx(theirs, abs=1)


def test_a_drag_falls_back_to_plotly_when_its_markup_is_not_as_expected(visit):
    page = visit()
    page.evaluate(CHARTS_AT_REST)
    move, before = grab(page, "Epochs"), page.evaluate(OUTLINES)
    page.evaluate(KEEP_SKETCHES)
    page.evaluate(
        "for (const part of document.querySelectorAll('.nsewdrag')) part.removeAttribute('width')"
    )
    move(0.56)
    page.wait_for_function("redraws >= 2")
    assert page.evaluate(OUTLINES) != before
