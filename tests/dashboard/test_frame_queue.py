import asyncio
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dpscope.core.progress import checkpoint
from dpscope_dashboard.pages.registry import PAGES
from dpscope_dashboard.server import drawing, worker
from dpscope_dashboard.server.differences import CUT, Sent
from dpscope_dashboard.server.drags import Drag
from dpscope_dashboard.server.drawing import AbandonedError, Drawing, Order
from dpscope_dashboard.server.frame_queue import FrameQueue, Viewer
from dpscope_dashboard.session import priority
from dpscope_dashboard.session.jobs import Jobs, Pool
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.ui.changes import Change
from dpscope_dashboard.ui.frame import draw
from tests.cases import PATIENCE
from tests.frames import marked


def run(coroutine):
    with ThreadPoolExecutor(1) as thread:  # A browser test may have a loop on this one.
        return thread.submit(asyncio.run, asyncio.wait_for(coroutine, PATIENCE)).result()


def order(link="", change=None, page="explore", *, gone=False):
    async def has_gone():
        return gone

    return Order(page, link, change and Change(*change), has_gone)


def drawn_by(monkeypatch, work):
    monkeypatch.setattr(drawing, "draw", lambda _, page, link, change, *rest: work(link, change))
    return Drawing(PAGES, workers=0)


def test_a_viewer_with_slow_frames_gets_no_more_time_than_one_with_quick_ones():
    queue, spent = FrameQueue(), {0.01: 0, 0.1: 0, 1: 0}

    async def ask(viewer, seconds):
        while sum(spent.values()) < 30:
            lane = await queue.take(viewer)
            await asyncio.sleep(0)
            spent[seconds] += seconds
            queue.finish(viewer, seconds)
            asyncio.get_running_loop().call_soon(queue.offer, lane)

    async def together():
        queue.offer("lane")
        viewers = {seconds: Viewer() for seconds in spent}
        await asyncio.gather(*(ask(viewers[seconds], seconds) for seconds in [*spent, 1, 1, 1]))

    run(together())
    assert min(spent.values()) > 8


def test_frames_go_one_at_a_time_and_a_fault_holds_up_no_other(monkeypatch):
    monkeypatch.setattr(drawing, "LONGEST_WAIT", 30)
    second = threading.Event()
    works = [lambda: second.wait(0.2), lambda: 1 / 0, second.set, priority.CALM.is_set]
    here = drawn_by(monkeypatch, lambda link, _: works[int(link)]())

    async def together():
        frames = (here.frame(order(str(place)), Session()) for place in range(4))
        return await asyncio.gather(*frames, return_exceptions=True)

    overlapped, fault, _, calm = run(together())
    assert (overlapped, type(fault), calm) == (b"false", ZeroDivisionError, b"false")
    assert priority.CALM.is_set()


def test_a_slow_frame_holds_up_no_other(monkeypatch):
    second = threading.Event()
    here = drawn_by(monkeypatch, lambda link, _: second.set() if link else second.wait(PATIENCE))

    async def together():
        return await asyncio.gather(*(here.frame(order(link), Session()) for link in ("", "2")))

    assert run(together())[0] == b"true"


def test_a_frame_stops_when_its_viewer_goes_and_one_that_waited_never_starts(monkeypatch):
    monkeypatch.setattr(drawing, "MOST_AT_ONCE", 1)
    started = []

    def endless(link, _):
        started.append(link)
        while True:
            checkpoint()

    here = drawn_by(monkeypatch, endless)

    async def together():
        frames = (here.frame(order(link, gone=True), Session()) for link in "ab")
        return await asyncio.gather(*frames, return_exceptions=True)

    assert (list(map(type, run(together()))), started) == ([AbandonedError] * 2, ["a"])


def test_a_waiting_frame_takes_its_sliders_newer_position_and_no_other_change(monkeypatch):
    monkeypatch.setattr(drawing, "LONGEST_WAIT", 30)
    release, session = threading.Event(), Session()
    here = drawn_by(monkeypatch, lambda _, change: release.wait(PATIENCE) and change.value)
    changes = [("slider", "epochs", "1")] * 2 + [("text", "epochs", "1"), ("slider", "delta", "1")]

    async def together():
        frames = asyncio.gather(*(here.frame(order(change=each), session) for each in changes))
        await asyncio.sleep(0.2)
        here.tab_of(session).supersede("explore", Change("slider", "epochs", "9"))
        release.set()
        return await frames

    assert run(together()) == [b'"1"', b'"9"', b'"1"', b'"1"']


def test_a_drag_skips_the_positions_that_arrive_during_a_frame_but_the_last(monkeypatch):
    begun, release, replies = threading.Event(), threading.Event(), asyncio.Queue()
    here = drawn_by(
        monkeypatch, lambda _, change: begun.set() or (release.wait(PATIENCE) and change.value)
    )
    shown = []

    class Socket:
        send_text = replies.put

        async def iter_text(self):
            for value in "5678":
                change = {"kind": "slider", "name": "epochs", "value": value}
                yield json.dumps({"link": "", "change": change})
                await asyncio.to_thread(begun.wait)
            release.set()
            shown.extend([(await replies.get()).split("\n")[::2] for _ in range(2)])

    run(Drag(Socket(), "explore", here, Session()).follow())
    assert (shown, replies.empty()) == ([["1", '+"5"'], ["4", '+"8"']], True)


@pytest.mark.parametrize(
    ("page", "link", "is_pure"),
    [
        ("explore", "epochs=7", True),
        ("compare", "compare_tab=composition", True),
        ("learn", "lesson=budget~1:3", True),
        ("learn", "lesson=dpsgd", False),
        ("privacy", "privacy_tab=map", False),
        ("explore", "space=labels", False),
        ("design", "design_tab=table", False),
    ],
)
def test_a_worker_draws_what_the_server_would_or_declines(page, link, is_pure, monkeypatch):
    monkeypatch.setattr(worker, "PATIENCE", PATIENCE)
    expected = worker.encoded(draw(PAGES, page, link)) if is_pure else worker.DECLINED
    assert worker.reply_to(PAGES, page, link, None) == expected


def test_real_workers_serve_frames_get_no_upload_and_are_replaced(monkeypatch):
    here, owner = Drawing(PAGES, workers=1), Session()
    owner.uploads["own-0123456789ab"] = None
    monkeypatch.setattr(drawing, "draw", lambda *_: "here")

    async def visit():
        await here.workers.started()
        found = [await here.frame(order(), each) for each in (Session(), owner)]
        (process,) = here.workers._ready
        process.kill()
        found.append(await here.frame(order(), Session()))
        await here.workers.started()
        found.append(await here.frame(order(), Session()))
        await here.workers.stop()
        return [b"2.39" in each for each in found]

    assert run(visit()) == [True, False, False, True]


def test_slow_answers_move_to_a_job_which_can_be_cancelled():
    link, session = "epochs=3.14159&noise_multiplier=2.71828", Session()

    def frame(change=None):
        return draw(PAGES, "explore", link, change and Change(*change), session, patience=-1)

    assert (len(marked(frame(), "aria-busy")), "epsilon" in marked(frame(), "data-testid")) == (
        1,
        False,
    )
    assert marked(frame(("action", "cancel", "")), "data-testid")["reason"] == "You cancelled it."
    end, drawn = time.monotonic() + PATIENCE, frame(("action", "retry", ""))
    while marked(drawn, "aria-busy") and time.monotonic() < end:
        time.sleep(0.05)
        drawn = frame()
    assert drawn == draw(PAGES, "explore", link)


def test_a_difference_is_small_and_rebuilds_the_frame():
    sent, name, parts = Sent(), "none", []
    links = "epochs=7", "epochs=8", "title=:[%0B%2B1:[", "privacy_tab=code"
    for link, page in zip(links, ("explore", "explore", "brief", "privacy"), strict=True):
        whole = worker.encoded(draw(PAGES, page, link))
        head, *lines = (reply := sent.difference(whole, name)).split(b"\n")
        parts = [line[1:] if line[:1] == b"+" else parts[int(line)] for line in lines]
        assert json.loads(CUT.join(parts)) == json.loads(whole)
        assert link != "epochs=8" or len(reply) < 0.6 * len(whole)
        name = head.decode()


def working(progress):
    time.sleep(0.01)
    progress(0.5)
    return 1


@pytest.fixture
def busy():
    priority.CALM.clear()
    yield
    priority.CALM.set()


@pytest.mark.usefixtures("busy")
@pytest.mark.parametrize("gives_way", [True, False])
def test_a_job_pauses_while_a_frame_is_drawn(gives_way, monkeypatch):
    monkeypatch.setattr(priority, "LONGEST_PAUSE", 60)
    monkeypatch.setattr(priority, "PAUSE_RATIO", 1e4)
    jobs = Jobs(
        pool=Pool(1, "test"), wait=0.5 if gives_way else 30, patience=60, gives_way=gives_way
    )
    assert jobs.poll("key", working).busy == gives_way
    priority.CALM.set()
    jobs.wait = 30
    assert jobs.poll("key", working).result == 1


@pytest.mark.usefixtures("busy")
def test_a_job_ends_on_a_server_that_is_never_calm():
    jobs = Jobs(pool=Pool(1, "test"), wait=30, patience=60)
    assert jobs.poll("key", lambda told: [told(0) for _ in range(1000)]).result
