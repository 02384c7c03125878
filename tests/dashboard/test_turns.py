import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dpscope_dashboard import priority
from dpscope_dashboard.jobs import Jobs, Pool
from dpscope_dashboard.live import turns
from dpscope_dashboard.live.turns import Turns


def take_all(*works):
    async def all_at_once():
        queue = Turns()
        return await asyncio.gather(*map(queue.take, works), return_exceptions=True)

    with ThreadPoolExecutor(1) as thread:  # A browser test may have a loop on this one.
        return thread.submit(asyncio.run, all_at_once()).result()


def test_frames_go_one_at_a_time_and_a_fault_ends_its_turn(monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_TURN", 30)
    second = threading.Event()
    overlapped, fault, _, calm = take_all(
        lambda: second.wait(0.2), lambda: 1 / 0, second.set, priority.CALM.is_set
    )
    assert (overlapped, type(fault), calm) == (False, ZeroDivisionError, False)
    assert priority.CALM.is_set()


def test_a_slow_frame_holds_up_no_other():
    second = threading.Event()
    assert take_all(lambda: second.wait(30), second.set)[0]


@pytest.mark.parametrize("gives_way", [True, False])
def test_a_job_pauses_while_a_frame_is_drawn(gives_way, monkeypatch):
    monkeypatch.setattr(priority, "LONGEST_PAUSE", 30)
    jobs = Jobs(pool=Pool(1, "test"), wait=0.3 if gives_way else 30, gives_way=gives_way)
    priority.CALM.clear()
    try:
        assert jobs.poll("key", lambda _: 1).busy == gives_way
    finally:
        priority.CALM.set()
    jobs.wait = 30
    assert jobs.poll("key", lambda _: 1).result == 1
