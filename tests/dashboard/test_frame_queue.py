import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dpscope_dashboard.server import frame_queue
from dpscope_dashboard.server.frame_queue import FrameQueue
from dpscope_dashboard.session import priority
from dpscope_dashboard.session.jobs import Jobs, Pool


def run_all(*works):
    async def all_at_once():
        queue = FrameQueue()
        return await asyncio.gather(*map(queue.run, works), return_exceptions=True)

    with ThreadPoolExecutor(1) as thread:  # A browser test may have a loop on this one.
        return thread.submit(asyncio.run, all_at_once()).result()


def test_frames_go_one_at_a_time_and_a_fault_holds_up_no_other(monkeypatch):
    monkeypatch.setattr(frame_queue, "LONGEST_WAIT", 30)
    second = threading.Event()
    overlapped, fault, _, calm = run_all(
        lambda: second.wait(0.2), lambda: 1 / 0, second.set, priority.CALM.is_set
    )
    assert (overlapped, type(fault), calm) == (False, ZeroDivisionError, False)
    assert priority.CALM.is_set()


def test_a_slow_frame_holds_up_no_other():
    second = threading.Event()
    assert run_all(lambda: second.wait(30), second.set)[0]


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
