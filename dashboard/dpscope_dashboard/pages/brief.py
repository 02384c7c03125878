"""Brief: what do I tell the room?"""

from dpscope_dashboard.live.component import live_view


def show() -> None:
    live_view("brief")
