import csv
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import dpscope
from dpscope_dashboard.scenario.scenario import Scenario
from tests.browser.steps import enter, saved
from tests.cases import bundled
from tests.dashboard.test_brief import DECISION, files
from tests.harness import grab

TITLE = "<b onclick=a()>=Plan</b> with a title that goes on for quite a long time"


def test_present_export_and_print(visit, browser, address, tmp_path):
    np.save(tmp_path / "few.npy", bundled("mnist", 100).values)
    page = visit(f"{address}/brief?brief_tab=export&profile=paper-mnist", charts=0)
    page.get_by_label("Open a scenario").set_input_files(tmp_path / "few.npy")
    expect(page).to_have_url(re.compile("profile=own-"))
    page.get_by_role("button", name="Present").click()
    for title in (TITLE, "Plan B"):
        enter(page, "Title", title)
        page.get_by_role("button", name="Keep it").click()
    expect(page.get_by_role("button", name="Show my own images")).to_be_visible()
    expect(page.get_by_role("img", name="Original records")).to_have_count(0)
    expect(page.get_by_role("heading", name=TITLE)).to_be_visible()
    move = grab(page, "Noise multiplier")
    move(0.05)
    expect(page.get_by_test_id("membership").last).not_to_contain_text("At most 41")
    page.mouse.up()
    expect(page).to_have_url(re.compile("&noise_multiplier="))
    sentences = page.get_by_test_id("membership").all_inner_texts()

    page.get_by_role("button", name="Statement and export").click()
    page.get_by_role("button", name="With", exact=True).click()
    page.get_by_role("button", name="Put my own images").click()
    export = saved(page, page.get_by_role("link", name="HTML"), tmp_path)
    with browser.new_context(offline=True) as context:
        asked, offline = [], context.new_page()
        offline.on("request", lambda request: asked.append(request.url))
        offline.goto(export.as_uri())
        assert offline.get_by_test_id("membership").all_inner_texts() == sentences
        expect(offline.get_by_role("heading", name=TITLE)).to_be_visible()
        assert (
            offline.evaluate("[...document.images].map((image) => image.naturalWidth > 0)")
            == [True] * 7
        )
        assert [url for url in asked if not url.startswith("data:")] == [export.as_uri()]


def test_the_boards_brief_prints_on_one_page(browser):
    wordy = DECISION | {
        "profile": "synthetic-patients",
        "brief_purpose": "A long purpose " * 8,
        "brief_reason": "Reasons go on. " * 20,
        "title": TITLE,
        "kept": f"title:{TITLE}:sampling:shuffled:delta:0.001,title:Clients:unit:client",
        "tuning": "logarithmic",
        "runs": 10,
        "policy": 'max_epsilon=1;max_advantage=0.1;min_relative_error=0.95;unit="person"',
    }
    with browser.new_page() as page:
        for settings in ({}, {"kept": "title:Other"}, DECISION, wordy):
            page.set_content(files(**settings, brief_appendix="no")["brief.html"])
            for paper in ("A4", "Letter"):
                assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1


def test_a_chart_saves_as_an_image_and_as_its_data(visit, tmp_path):
    page = visit()
    with Image.open(
        saved(page, page.get_by_role("button", name="as an image").first, tmp_path)
    ) as image:
        assert image.width == 1440
        assert (47, 129, 224) in {colour for _, colour in image.convert("RGB").getcolors(2**20)}
    drawing = saved(page, page.get_by_role("button", name="as SVG").first, tmp_path)
    words = " ".join(" ".join(ElementTree.parse(drawing).getroot().itertext()).split())
    assert "σ = 1.1, 14,063 steps. Poisson sampling" in words
    assert "Delta: 1e-5" in words
    table = saved(page, page.get_by_role("button", name="as CSV").first, tmp_path)
    head, *rows = csv.reader(table.read_text(encoding="utf-8-sig").splitlines())
    assert (table.name, head[0], head[2]) == ("Trade-off-curve.csv", "Series", "Members caught")
    fpr, tpr = zip(
        *((float(x), float(y)) for name, x, y in rows if name == "Limit for this run"), strict=True
    )
    assert tpr == pytest.approx(1 - dpscope.tradeoff(Scenario().mechanism, fpr=fpr), abs=1e-12)


def test_a_maps_csv_has_its_values_and_not_its_colours(visit, address, tmp_path):
    page = visit(f"{address}/privacy?privacy_tab=map&sampling=fixed", charts=1)
    expect(page.get_by_test_id("map-status")).to_contain_text("32 × 32")
    table = saved(page, page.get_by_role("button", name="as CSV"), tmp_path)
    _, first, *rest = csv.reader(table.read_text(encoding="utf-8-sig").splitlines())
    assert (first[:3], len(rest)) == (["ε", "0.00001", "0.3"], 1023)
    assert float(first[3]) == dpscope.epsilon(dpscope.DPSGD(1, 0.3, 60), delta=1e-5)
