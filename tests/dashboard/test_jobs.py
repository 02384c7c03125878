import threading
import time
from types import SimpleNamespace

import pytest

from dpscope_dashboard.session.jobs import FORSAKEN, Jobs, Pool
from tests.cases import PATIENCE


@pytest.fixture
def pool():
    return Pool(2, "test")


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The jobs' time, which passes only when a test says so."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr("dpscope_dashboard.session.jobs.time", clock)
    return clock


def goes_on(jobs, key):
    """Whether a job is still the one that was started, which has told of its progress."""
    return jobs.poll(key, lambda _: 1).progress == 0.5


class Endless:
    def __init__(self):
        self.started, self.ended = threading.Semaphore(0), threading.Semaphore(0)

    def __call__(self, progress):
        try:
            progress(0.5)
            self.started.release()
            while True:
                time.sleep(0.005)
                progress(0.5)
        finally:
            self.ended.release()


def test_equal_keys_share_one_job_and_keep_its_result(pool):
    jobs, results = Jobs(pool=pool, wait=PATIENCE), iter([3, 4])
    assert [jobs.poll("key", lambda _: next(results)).result for _ in range(3)] == [3, 3, 3]


def test_a_job_that_is_wanted_only_for_a_moment_never_starts(pool, clock):
    jobs = Jobs(pool=pool, delay=0.2, wait=PATIENCE)
    assert jobs.poll("key", lambda _: 1).busy
    clock.now += 0.2
    assert jobs.poll("key", lambda _: 1).result == 1


def test_a_job_ends_when_nobody_polls_and_starts_again_when_somebody_does(pool, clock):
    jobs, work = Jobs(pool=pool, patience=0.5), Endless()
    for _ in range(2):
        jobs.poll("key", work)
        assert work.started.acquire(timeout=PATIENCE)
        clock.now += 0.6
        assert work.ended.acquire(timeout=PATIENCE)


def test_a_cancelled_job_stays_so_until_a_retry(pool):
    jobs, work = Jobs(pool=pool, wait=0.1), Endless()
    jobs.poll("key", work)
    assert work.started.acquire(timeout=PATIENCE)
    jobs.cancel()
    assert work.ended.acquire(timeout=PATIENCE)
    assert jobs.poll("key", work).cancelled
    jobs.retry()
    jobs.wait = PATIENCE
    assert jobs.poll("key", lambda _: 1).result == 1


def test_a_viewers_new_job_stops_the_last(pool, clock):
    jobs, work = Jobs(pool=pool, exclusive=True), Endless()
    jobs.poll("old", work)
    assert work.started.acquire(timeout=PATIENCE)
    jobs.poll("in another tab", lambda _: 1)
    assert goes_on(jobs, "old")
    clock.now += FORSAKEN + 0.1
    jobs.poll("new", lambda _: 1)
    assert work.ended.acquire(timeout=PATIENCE)


def test_a_refusal_is_kept_and_a_fault_is_raised_once(pool):
    jobs, divisors = Jobs(pool=pool, wait=PATIENCE), iter([0, 2])
    assert "invalid literal" in str(jobs.poll("refused", lambda _: int("x")).error)
    with pytest.raises(ZeroDivisionError):
        jobs.poll("key", lambda _: 1 / next(divisors))
    assert jobs.poll("key", lambda _: 1 / next(divisors)).result == 0.5


def test_a_full_pool_takes_no_more_until_a_job_ends():
    jobs, work = Jobs(pool=Pool(2, "test", most_jobs=1), wait=0.1), Endless()
    jobs.poll("first", work)
    assert work.started.acquire(timeout=PATIENCE)
    assert jobs.poll("second", lambda _: 1).busy
    jobs.clear()
    assert work.ended.acquire(timeout=PATIENCE)
    assert any(
        jobs.poll("second", lambda _: 1).result or time.sleep(0.05) for _ in range(20 * PATIENCE)
    )


def test_slow_frames_may_ask_for_two_jobs(pool, clock):
    jobs, work = Jobs(pool=pool, exclusive=True), Endless()
    jobs.poll("first", lambda _: 1)
    jobs.poll("second", work)
    assert work.started.acquire(timeout=PATIENCE)
    for _ in range(2):
        clock.now += FORSAKEN + 0.1
        jobs.poll("first", lambda _: 1)
        assert goes_on(jobs, "second")
    jobs.clear()
