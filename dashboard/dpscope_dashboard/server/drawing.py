"""Where a frame is drawn: in a worker process if it needs no session, and otherwise here."""

import asyncio
import threading
import time
import weakref
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from starlette.concurrency import run_in_threadpool

from dpscope.core.progress import watched
from dpscope_dashboard.server.differences import Sent
from dpscope_dashboard.server.frame_queue import FrameQueue, Lane, Viewer
from dpscope_dashboard.server.worker import DECLINED, TOO_SLOW, encoded
from dpscope_dashboard.server.workers import Workers
from dpscope_dashboard.session.jobs import CLOSING
from dpscope_dashboard.session.priority import CALM
from dpscope_dashboard.session.reach import reaching
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.ui.changes import Change
from dpscope_dashboard.ui.frame import draw
from dpscope_dashboard.ui.page import Pages
from dpscope_dashboard.ui.slow_answers import PATIENCE

LONGEST_WAIT = 0.08
"""Seconds. Side by side, frames fight over Python's lock, so this process draws one at a time. But
a slower frame goes on beside the next, so that it holds up no other viewer."""
MOST_AT_ONCE = 4


class AbandonedError(Exception):
    """The viewer has gone, or the server is stopping."""


@dataclass(eq=False)
class Order:
    """A request for a frame."""

    page: str
    link: str
    change: Change | None
    has_gone: Callable[[], Awaitable[bool]]
    number: int = 0
    """Which of a `Drag`'s positions `change` is. Such an order moves only by its own socket."""


@dataclass(eq=False)
class Tab(Viewer):
    waiting: list[Order] = field(default_factory=list)
    bound_page: str | None = None
    """The page whose last frame needed the session, as its next one probably will."""
    sent: Sent = field(default_factory=Sent)

    def supersede(self, page: str, change: Change) -> None:
        """A slider has moved on. A frame that is still waiting takes its newer position."""
        for order in (each for each in self.waiting if not each.number):
            if order.change and (order.page, *order.change[:2]) == (page, "slider", change.name):
                order.change = order.change._replace(value=change.value)


class Drawing:
    def __init__(self, pages: Pages, workers: int) -> None:
        self._pages, self.workers = pages, Workers(workers, self._tell_jobs)
        self._here = FrameQueue[None](self._tell_jobs)
        self._tabs = weakref.WeakKeyDictionary[Session, Tab]()
        self._here.offer(None)

    def tab_of(self, session: Session) -> Tab:
        return self._tabs.get(session) or self._tabs.setdefault(session, Tab())

    async def frame(self, order: Order, session: Session) -> bytes:
        """As JSON. Raise `ValueError` for a change that no control could have sent."""
        tab, patience = self.tab_of(session), PATIENCE
        is_action = order.change is not None and order.change.kind == "action"
        is_bound = is_action or session.shows_everywhere or tab.bound_page == order.page
        if self.workers.are_ready and not is_bound:
            if (reply := await self._in_a_worker(order, tab)) not in (DECLINED, TOO_SLOW):
                return reply
            patience = 0 if reply == TOO_SLOW else patience
        elif self._here.busy:  # A lone viewer never pays for the workers.
            self.workers.start()
        return await self._in_this_process(order, session, patience)

    async def _in_a_worker(self, order: Order, tab: Tab) -> bytes:
        queue = self.workers.queue
        process = await _turn(queue, order, tab)
        start = time.monotonic()
        try:
            return await self.workers.draw(process, order.page, order.link, order.change)
        finally:
            queue.finish(tab, time.monotonic() - start)

    async def _in_this_process(self, order: Order, session: Session, patience: float) -> bytes:
        tab, stop = self.tab_of(session), threading.Event()

        def check(_: float | None) -> None:
            if stop.is_set() or CLOSING.is_set():
                raise AbandonedError

        def work() -> bytes:
            with watched(check), reaching() as reach:
                frame = draw(self._pages, order.page, order.link, order.change, session, patience)
            tab.bound_page = order.page if reach.touched else None
            return encoded(frame)

        await _turn(self._here, order, tab)
        start, has_lane = time.monotonic(), True
        running = asyncio.ensure_future(run_in_threadpool(work))
        try:
            while not (await asyncio.wait([running], timeout=LONGEST_WAIT))[0]:
                if has_lane and self._here.busy < MOST_AT_ONCE:
                    has_lane = False
                    self._here.offer(None)
                if await order.has_gone():
                    stop.set()
            return running.result()
        finally:
            stop.set()
            self._here.finish(tab, time.monotonic() - start)
            if has_lane:
                self._here.offer(None)

    def _tell_jobs(self) -> None:
        is_pressed = self._here.busy or self._here.waiting or self.workers.queue.waiting
        if is_pressed:
            CALM.clear()
        elif not CALM.is_set():
            CALM.set()


async def _turn(queue: FrameQueue[Lane], order: Order, tab: Tab) -> Lane:
    """Raise `AbandonedError` if nobody is left to see the frame by then."""
    start = time.monotonic()
    tab.waiting.append(order)
    try:
        lane = await queue.take(tab)
    finally:
        tab.waiting.remove(order)
    if CLOSING.is_set() or (time.monotonic() - start > LONGEST_WAIT and await order.has_gone()):
        queue.finish(tab, 0)
        queue.offer(lane)
        raise AbandonedError
    return lane
