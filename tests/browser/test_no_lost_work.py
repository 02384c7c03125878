"""Nothing that a viewer did is lost by moving about, or is changed without a way back."""

import json
import re
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import expect

from dpscope_dashboard.scenario.link import write_link
from tests.browser.steps import (
    box,
    click_on_map,
    enter,
    expect_in_url,
    go_to,
    saved,
    scenario_of,
    top_link,
    wait_until,
)
from tests.cases import SAMPLES
from tests.frames import chosen
from tests.harness import dashboard

FRAMES = "**/dpscope/frame/*"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def typed_and_clicked(page, name, value, click):
    """Type, and click while the frame with that value is still on its way."""
    held = []
    page.route(FRAMES, lambda route: held.append(route), times=1)
    box(page, name).fill(value)
    click()
    wait_until(page, lambda: held)
    held[0].continue_()


def test_back_changes_the_page_and_never_the_run(visit):
    page = visit()
    go_to(page, "Privacy")
    page.get_by_role("tab", name="Solve backwards").click()
    enter(page, "Target ε", "3")
    expect_in_url(page, "target_epsilon=3")
    noise = page.get_by_test_id("solution").inner_text()
    press(page, "Apply to the sliders")
    expect(box(page, "Noise multiplier")).to_have_value(noise)
    expect(page.get_by_test_id("epsilon")).to_have_text("3.00")
    page.go_back()
    expect(page.get_by_role("heading", name="What does this training run")).to_be_visible()
    expect(page.get_by_test_id("epsilon")).to_have_text("3.00")
    go_to(page, "Privacy")
    expect(box(page, "Target ε")).to_have_value("3")

    # The same holds where Back has to load the document again.
    enter(page, "Epochs", "7")
    expect_in_url(page, "epochs=7")
    page.goto("about:blank")
    page.evaluate("history.go(-2)")
    expect(page.get_by_role("heading", name="What does this training run")).to_be_visible()
    expect(box(page, "Epochs")).to_have_value("7")


def test_back_changes_the_lesson_and_a_click_on_the_open_one_changes_nothing(visit, address):
    page = visit(f"{address}/learn?lesson=budget&epochs=7")
    enter(page, "Budget", "3")
    press(page, "2. The budget")
    press(page, "Next")
    expect(page.get_by_role("heading", name="many queries cost")).to_be_visible()
    page.go_back()
    expect(box(page, "Budget")).to_have_value("3")
    assert urlsplit(page.url).query == write_link(chosen(epochs=7, lesson="budget:3"))
    page.go_forward()
    expect(page.get_by_role("heading", name="many queries cost")).to_be_visible()


def test_a_restart_of_the_server_loses_nothing(visit):
    with dashboard() as url:
        page = visit(f"{url}/?epochs=9")
        enter(page, "Epochs", "5")
        expect_in_url(page, "epochs=5")
    app, state = page.get_by_test_id("stApp"), "data-test-connection-state"
    expect(app).not_to_have_attribute(state, "CONNECTED")
    with dashboard(port=urlsplit(url).port):
        expect(app).to_have_attribute(state, "CONNECTED")
        go_to(page, "Privacy")
        expect(box(page, "Epochs")).to_have_value("5")
        expect_in_url(page, "epochs=5")


def test_a_page_link_takes_along_what_was_just_typed(visit, address):
    page = visit(f"{address}/privacy?epochs=7", charts=1)
    link = top_link(page, "Check")
    expect(link).to_have_attribute("href", re.compile(r"/check\?v=4&epochs=7&.*end=1$"))
    with page.context.expect_page() as opened:
        typed_and_clicked(page, "Epochs", "8", lambda: link.click(modifiers=["ControlOrMeta"]))
    expect(opened.value).to_have_url(re.compile(r"/check\?v=4&epochs=8&"))
    opened.value.close()

    typed_and_clicked(page, "Noise multiplier", "2", lambda: go_to_later(page, link))
    expect(page).to_have_url(re.compile(r"/check\?.*noise_multiplier=2&"))
    expect(box(page, "Noise multiplier")).to_have_value("2")

    (grouped := top_link(page, "Compare")).hover()
    expect(grouped).to_have_attribute("href", re.compile(r"/compare\?.*noise_multiplier=2&"))


def go_to_later(page, link):
    """The next page is mounted before the typed value's frame is in."""
    link.click()
    expect(page).to_have_url(re.compile("/check"))


def test_a_file_holds_what_was_just_typed_and_a_refused_value_saves_none(visit, address):
    page = visit(f"{address}/brief?brief_tab=export&profile=paper-mnist", charts=0)
    typed_and_clicked(page, "Noise multiplier", "2x", page.get_by_role("link", name="CSV").click)
    expect(page.get_by_role("alert")).to_contain_text("It stays at 1.1")
    for label, noise in (("Save the scenario", 2), ("JSON", 3)):
        with page.expect_download() as download:
            click = page.get_by_role("link", name=label).click
            typed_and_clicked(page, "Noise multiplier", str(noise), click)
        document = json.loads(download.value.path().read_bytes())
        assert (document.get("settings") or document["scenarios"][0])["noise_multiplier"] == noise


def test_a_preset_has_a_notice_whose_undo_follows_to_another_page(visit, address):
    page = visit(f"{address}/compare?sampling=fixed&delta=1e-7", charts=3)
    mine = scenario_of(page)
    press(page, "Gaussian against Laplace")
    expect(page.get_by_test_id("notice")).to_have_text("That changed: Baseline, Candidate.")
    press(page, "Undo")
    press(page, "σ = 2 against σ = 3")
    expect(page.get_by_test_id("notice")).to_contain_text("Batches (was Each record once an epoch)")
    page.get_by_role("tab", name="Hyper-priors").click()
    go_to(page, "Explore")
    press(page, "Undo")
    expect_in_url(page, "sampling=fixed")
    expect(page.get_by_test_id("notice")).to_have_count(0)
    assert scenario_of(page) == mine


def test_a_click_on_the_map_applies_its_whole_cell(visit, address):
    query = "privacy_tab=map&map_plane=rate_epochs&runs=20&sampling=fixed"
    page = visit(f"{address}/privacy?{query}", charts=1)
    expect(page.get_by_test_id("map-status")).to_contain_text("32 × 32")
    click_on_map(page, 0.005, 0.99)
    expect_in_url(page, "sampling_rate=1e-05")
    assert scenario_of(page).epochs == 1


def test_a_tab_that_lowers_b_offers_it_back(visit, address):
    page = visit(f"{address}/design?design_tab=table", charts=0)
    press(page, "Audit this table")
    box(page, "Pasted table").fill("0.5,")
    page.get_by_role("tab", name="Design").click()
    enter(page, "Least entropy", "3.5")
    page.get_by_role("tab", name="Your mechanism").click()
    expect(page.get_by_test_id("notice")).to_contain_text("(was 3.5)")
    press(page, "Undo")
    expect(box(page, "Least entropy")).to_have_value("3.5")

    page.get_by_role("tab", name="Your mechanism").click()
    expect(box(page, "Pasted table")).to_have_value("0.5,")

    go_to(page, "Brief")
    press(page, "Statement and export")
    expect(page.get_by_test_id("file-contents")).to_contain_text("your mechanism")


def test_uploads_and_files_leave_the_labs_results(visit, address, tmp_path):
    rows = np.random.default_rng(0).normal(size=(120, 2))
    for name in "ab":
        lines = (f"{u:.3f},{v:.3f},{'yes' if u > 0 else 'no'}" for u, v in rows)
        (tmp_path / f"{name}.csv").write_text("\n".join(["u,v,label", *lines]))
    page = visit(f"{address}/generalization?generalization_tab=lab", charts=0)
    page.get_by_label("Choose files").set_input_files(tmp_path / "a.csv")
    expect(page.get_by_text("100 records of a.csv")).to_be_visible()
    press(page, "Train")
    certificate = page.get_by_test_id("model").inner_text()
    for file in (tmp_path / "b.csv", SAMPLES / "scenario-v1.json"):
        page.get_by_label("Choose files").set_input_files(file)
        press(page, "Undo")
        expect(page.get_by_test_id("model")).to_have_text(certificate)

    go_to(page, "Brief")
    press(page, "Statement and export")
    file = saved(page, page.get_by_role("link", name="Save the scenario"), tmp_path)
    other = visit(f"{address}/generalization?generalization_tab=lab", charts=0)
    other.get_by_label("Choose files").set_input_files(file)
    expect(other.get_by_test_id("model")).to_have_text(certificate)


def test_an_upload_that_is_cut_says_so_and_opens_no_earlier_file(visit, address, tmp_path):
    page = visit(f"{address}/brief?brief_tab=export&profile=paper-mnist&epochs=3", charts=0)
    chooser, frames = page.get_by_label("Open a scenario"), []
    page.route(FRAMES, lambda route: frames.append(route), times=1)
    chooser.set_input_files(SAMPLES / "scenario-v2.json")
    wait_until(page, lambda: frames)
    page.reload()  # The file has arrived, and no frame has opened it.

    page.route("**/dpscope/upload*", lambda route: route.abort())
    chooser.set_input_files(SAMPLES / "profile-v3.json")
    expect(page.get_by_role("alert")).to_contain_text("did not arrive whole")
    expect(box(page, "Epochs")).to_have_value("3")


def test_an_upload_that_ends_after_a_change_of_page_redraws_that_page(visit, address):
    page, held = visit(f"{address}/brief?brief_tab=export&profile=paper-mnist", charts=0), []
    page.route("**/dpscope/upload*", lambda route: held.append(route))
    page.get_by_label("Open a scenario").set_input_files(SAMPLES / "scenario-v1.json")
    go_to(page, "Explore")
    wait_until(page, lambda: held)
    held[0].continue_()
    expect(box(page, "Epochs")).to_have_value("12.5")


def test_a_double_click_acts_once(visit, address):
    page = visit(f"{address}/brief?profile=paper-mnist&title=A", charts=0)
    page.get_by_role("button", name="Keep it").dblclick()
    enter(page, "Epochs", "9")
    expect_in_url(page, "epochs=9")
    expect(page.get_by_test_id("membership")).to_have_count(2)
