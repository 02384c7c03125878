"""Walking through every page, tab and lesson, and judging the layout of each."""

from pathlib import Path

from playwright.sync_api import expect

_SETTLED = """async () => {
  const isDrawn = (chart) => chart.querySelector("svg")?.clientHeight === chart.clientHeight &&
    chart.querySelector("svg").clientWidth === chart.clientWidth;
  const charts = () => [...document.querySelectorAll(".dp-chart")];
  const { tab } = await import(new URL("dpscope/static/tab.js", location.href));
  await new Promise((resolve) => tab.whenSettled(resolve));
  for (const _ of [0, ...charts()]) await new Promise(requestAnimationFrame);
  return !document.querySelector(".dp-live [aria-busy]") && charts().every(isDrawn);
}"""


def settle(page):
    """Wait until no work is left, and every chart has its size."""
    page.locator(".dp-page").wait_for()
    page.locator(".dp-live [aria-busy]").first.wait_for(state="detached")
    for _ in range(200):
        if page.evaluate(_SETTLED):
            return
    raise TimeoutError("The page never came to rest.")


def layout_faults(page, *, must_fit):
    if not page.evaluate("'layoutFaults' in window"):
        page.add_script_tag(path=Path(__file__).with_name("layout.js"))
    return page.evaluate("layoutFaults", must_fit)


def views(page, name):
    """Show each view of the page that is open in turn, and yield its name."""
    settle(page)
    yield from _tabs(page, name, 0)
    for view in page.locator('[data-name$="_tab"][aria-pressed="false"]').all_text_contents():
        page.get_by_role("button", name=view, exact=True).click()
        settle(page)
        yield f"{name}/{view}"
    for lesson in page.locator(".dp-contents button:not([aria-current])").all_text_contents():
        page.get_by_role("button", name="Next", exact=True).click()
        expect(page.locator(".dp-contents [aria-current]")).to_have_text(lesson)
        settle(page)
        yield f"{name}/{lesson}"


def _tabs(page, name, depth):
    rows = page.get_by_role("tablist")
    if rows.count() <= depth:
        yield name
        return
    for tab in rows.nth(depth).get_by_role("tab").all():
        tab.click()
        expect(tab).to_have_attribute("aria-selected", "true")
        settle(page)
        yield from _tabs(page, f"{name}/{tab.text_content()}", depth + 1)
