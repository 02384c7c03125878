import re

import numpy as np
from playwright.sync_api import expect

from tests.browser.steps import expect_in_url, sweep_and_release
from tests.harness import WATCH_FOR_FLICKER, grab


def test_from_a_drag_to_a_certificate_for_a_table_of_ones_own(visit, address, tmp_path):
    rows = np.random.default_rng(0).normal(size=(3000, 3))
    lines = [f"{a:.3f},{b:.3f},{c:.3f},{'yes' if a > 0 else 'no'}" for a, b, c in rows]
    (tmp_path / "own.csv").write_text("\n".join(["a,b,c,label", *lines]))

    page = visit(f"{address}/generalization", charts=1)
    expect(page.get_by_test_id("generalization")).to_have_text("38.9%")
    page.evaluate(WATCH_FOR_FLICKER)
    sweep_and_release(page, grab(page, "Noise multiplier"))
    expect_in_url(page, "noise_multiplier=100")
    assert page.evaluate("[...flickers]") == []

    page.get_by_role("tab", name="Training lab").click()
    page.get_by_label("Choose files").set_input_files(tmp_path / "own.csv")
    expect(page.get_by_text("on 2,500 records of own.csv")).to_be_visible()
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_test_id("model")).to_have_text(re.compile(r"^1?\d\.\d+%"))
    page.get_by_role("button", name="Apply to the sliders").click()
    expect_in_url(page, "dataset_size=2500")
