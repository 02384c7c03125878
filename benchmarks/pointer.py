"""A drag whose pointer moves 60 times a second, whether or not the page keeps up."""

import asyncio
import time

from playwright.async_api import async_playwright

from benchmarks.drag import IDLE, POINTER_HERTZ, SECONDS
from tests import harness

# An update counts once an animation frame shows it, however many arrived since the last.
COUNT_UPDATES = """() => {
  const page = document.querySelector(".dp-answers");
  const charts = [...page.querySelectorAll(".dp-chart")];
  const changed = new Set();
  window.updates = [0, ...charts.map(() => 0)];
  new MutationObserver((records) => {
    for (const { target } of records) {
      changed.add(1 + charts.indexOf(target.parentElement?.closest(".dp-chart")));
    }
  }).observe(page, { subtree: true, childList: true, attributes: true, characterData: true });
  const count = () => {
    for (const place of changed) updates[place] += 1;
    changed.clear();
    requestAnimationFrame(count);
  };
  count();
}"""


def rates(drags):
    """For each address and slider: the updates a second of the text, or of the slowest chart."""

    async def run():
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(**harness.launch_options())
            return [await _swept(browser, *drag) for drag in drags]

    return asyncio.run(run())


async def _swept(browser, address, label):
    """From end to end, so that no answer comes from the cache."""
    page = await browser.new_page(viewport=harness.SCREEN)
    await page.goto(address)
    await page.locator(".dp-answers").first.wait_for(timeout=90_000)
    await page.wait_for_function(IDLE, timeout=90_000)
    await page.wait_for_function("!document.querySelector('.dp-chart:not(:has(.trace))')")
    await asyncio.sleep(0.7)
    box = await page.get_by_role("slider", name=label, exact=True).bounding_box()

    def move(share):
        return page.mouse.move(box["x"] + 8 + share * (box["width"] - 16), box["y"] + 11)

    await move(0)
    await page.mouse.down()
    await asyncio.sleep(0.7)
    await page.evaluate(COUNT_UPDATES)
    start, count, moves = time.perf_counter(), SECONDS * POINTER_HERTZ, []
    for number in range(1, count + 1):
        await asyncio.sleep(start + number / POINTER_HERTZ - time.perf_counter())
        moves.append(asyncio.ensure_future(move(number / count)))
    await asyncio.gather(*moves)
    updates, elapsed = await page.evaluate("updates"), time.perf_counter() - start
    await page.close()
    return min(updates) / elapsed
