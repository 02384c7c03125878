"""Retake the docs' screenshots: python -m scripts.screenshot"""

from pathlib import Path

from tests import harness

FOLDER = Path(__file__).parents[1] / "docs" / "images"
SHOTS = {
    "explore-light": ("", "light"),
    "explore-dark": ("", "dark"),
    "privacy": ("privacy?privacy_tab=map", "light"),
    "reconstruction": ("reconstruction?reconstruction_tab=attacks", "light"),
    "generalization": ("generalization?generalization_tab=lab", "light"),
    "design": ("design?design_tab=design", "light"),
    "brief": ("brief", "light"),
    "compare": ("compare?baseline=gaussian:1&candidate=laplace:1", "light"),
}


def main() -> None:
    with harness.dashboard() as address, harness.chromium() as browser:
        for name, (path, scheme) in SHOTS.items():
            page = browser.new_page(viewport=harness.SCREEN, color_scheme=scheme)
            page.goto(f"{address}/{path}")
            page.locator(".dp-page").wait_for()
            if name == "generalization":
                page.get_by_role("button", name="Train", exact=True).click()
                page.locator("progress").wait_for()
            page.locator(".dp-live [aria-busy]").first.wait_for(state="detached", timeout=120_000)
            page.wait_for_timeout(2000)  # For the last charts.
            page.screenshot(path=FOLDER / f"{name}.png")


if __name__ == "__main__":
    main()
