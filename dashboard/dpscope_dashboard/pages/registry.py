"""The one list of pages. Routes, the top bar, links and scenario files all follow from it."""

from dpscope_dashboard.ui.page import Pages

PAGES = Pages(
    "dpscope_dashboard.pages",
    "explore",
    "plan",
    "check",
    "privacy",
    "reconstruction",
    "generalization",
    "compare",
    "brief",
    "learn",
    "talks",
    "design",
)
