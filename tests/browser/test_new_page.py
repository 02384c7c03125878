"""A page that is added as docs/architecture.md describes: one folder, and one line."""

import json
import os
import shutil
from pathlib import Path

from playwright.sync_api import expect

import dpscope_dashboard
from tests.browser.steps import enter, go_to, saved
from tests.cases import SAMPLES
from tests.harness import dashboard

PAGE = """
from dataclasses import dataclass

from dpscope.core.parameters import Parameter
from dpscope_dashboard.scenario.settings import Settings, stored
from dpscope_dashboard.ui.cards import panel
from dpscope_dashboard.ui.nodes import element
from dpscope_dashboard.ui.page import Page

PRICE = Parameter(name="price", label="Price a step", help="", low=0, high=100)


@dataclass(frozen=True, kw_only=True)
class CostSettings(Settings):
    price: float = stored(PRICE, 1, since=99)


PAGE = Page(
    title="Cost",
    settings=CostSettings,
    header=lambda state: element("header.header", element("h1", "What does it cost?")),
    body=lambda state: panel(f"It costs {state.scenario.steps * state.settings.price:,.0f}"),
    boxes=(PRICE,),
)
"""


def test_a_new_page_is_one_folder_and_one_line(visit, tmp_path):
    package = shutil.copytree(
        Path(dpscope_dashboard.__file__).parent, tmp_path / "dpscope_dashboard"
    )
    (folder := package / "pages" / "cost").mkdir()
    (folder / "page.py").write_text(PAGE, encoding="utf-8")
    (folder / "methods.md").write_text("Steps times the price.", encoding="utf-8")
    registry = package / "pages" / "registry.py"
    listed = registry.read_text(encoding="utf-8")
    registry.write_text(listed.replace('    "brief",\n', '    "brief",\n    "cost",\n'), "utf-8")

    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    with dashboard(env=os.environ | {"PYTHONPATH": paths}) as url:
        page = visit(f"{url}/cost?{(SAMPLES / 'link-v3.txt').read_text().strip()}", charts=0)
        expect(page.get_by_role("heading", name="It costs 625")).to_be_visible()
        expect(page.get_by_text("The maths behind")).to_be_visible()
        assert "?v=4&" in page.url  # A link that does not use the new setting needs no new version.
        enter(page, "Price a step", "2")
        expect(page.get_by_role("heading", name="It costs 1,250")).to_be_visible()
        go_to(page, "Brief")
        assert "/brief?v=99&" in page.url
        file = saved(page, page.get_by_role("link", name="Save the scenario"), tmp_path)
    document = json.loads(file.read_bytes())
    assert (document["version"], document["settings"]["price"]) == (98, 2)
