"""Retake the README's screenshots: python -m scripts.screenshot"""

from pathlib import Path

from tests import harness

FOLDER = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    with harness.dashboard() as address, harness.chromium() as browser:
        for scheme in ("light", "dark"):
            page = browser.new_page(viewport=harness.SCREEN, color_scheme=scheme)
            page.goto(address)
            harness.wait_for_answers(page)
            page.wait_for_load_state("networkidle")
            page.screenshot(path=FOLDER / f"explore-{scheme}.png")


if __name__ == "__main__":
    main()
