"""The registry of live views. A view that is listed here needs no JavaScript."""

from dpscope_dashboard.live.view import View
from dpscope_dashboard.views import (
    brief,
    compare,
    design,
    explore,
    generalization,
    learn,
    privacy,
    reconstruction,
)

VIEWS: dict[str, View] = {
    "explore": explore.VIEW,
    "privacy": privacy.VIEW,
    "reconstruction": reconstruction.VIEW,
    "generalization": generalization.VIEW,
    "compare": compare.VIEW,
    "brief": brief.VIEW,
    "learn": learn.VIEW,
    "design": design.VIEW,
}
