"""Learn: how does each idea work?"""

from dpscope_dashboard.live.component import live_view


def show() -> None:
    live_view("learn")
