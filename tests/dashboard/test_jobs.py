import threading
import time

import pytest

from dpscope_dashboard.serving.jobs import FORSAKEN, Jobs, Pool


@pytest.fixture
def pool():
    return Pool(2, "test")


class Endless:
    def __init__(self):
        self.started, self.ended = threading.Semaphore(0), threading.Semaphore(0)

    def __call__(self, progress):
        self.started.release()
        try:
            while True:
                time.sleep(0.005)
                progress(0.5)
        finally:
            self.ended.release()


def test_equal_keys_share_one_job_and_keep_its_result(pool):
    jobs, results = Jobs(pool=pool, wait=30), iter([3, 4])
    assert [jobs.poll("key", lambda _: next(results)).result for _ in range(3)] == [3, 3, 3]


def test_a_job_that_is_wanted_only_for_a_moment_never_starts(pool):
    jobs = Jobs(pool=pool, delay=0.2, wait=30)
    assert jobs.poll("key", lambda _: 1).busy
    time.sleep(0.2)
    assert jobs.poll("key", lambda _: 1).result == 1


def test_a_job_ends_when_nobody_polls_and_starts_again_when_somebody_does(pool):
    jobs, work = Jobs(pool=pool, patience=0.5), Endless()
    for _ in range(2):
        jobs.poll("key", work)
        assert work.ended.acquire(timeout=30)


def test_a_cancelled_job_stays_so_until_a_retry(pool):
    jobs, work = Jobs(pool=pool, patience=60, wait=0.1), Endless()
    jobs.poll("key", work)
    assert work.started.acquire(timeout=30)
    jobs.cancel()
    assert work.ended.acquire(timeout=30)
    assert jobs.poll("key", work).cancelled
    jobs.retry()
    jobs.wait = 30
    assert jobs.poll("key", lambda _: 1).result == 1


def test_a_viewers_new_job_stops_the_last(pool):
    jobs, work = Jobs(pool=pool, patience=60, exclusive=True), Endless()
    jobs.poll("old", work)
    assert work.started.acquire(timeout=30)
    jobs.poll("in another tab", lambda _: 1)
    assert not work.ended.acquire(timeout=FORSAKEN + 0.1)
    jobs.poll("new", lambda _: 1)
    assert work.ended.acquire(timeout=30)


def test_a_refusal_is_kept_and_a_fault_is_raised_once(pool):
    jobs, divisors = Jobs(pool=pool, wait=30), iter([0, 2])
    assert "invalid literal" in str(jobs.poll("refused", lambda _: int("x")).error)
    with pytest.raises(ZeroDivisionError):
        jobs.poll("key", lambda _: 1 / next(divisors))
    assert jobs.poll("key", lambda _: 1 / next(divisors)).result == 0.5


def test_a_full_pool_takes_no_more_until_a_job_ends():
    jobs, work = Jobs(pool=Pool(2, "test", most_jobs=1), patience=60, wait=0.1), Endless()
    jobs.poll("first", work)
    assert work.started.acquire(timeout=30)
    assert jobs.poll("second", lambda _: 1).busy
    jobs.clear()
    assert work.ended.acquire(timeout=30)
    assert any(jobs.poll("second", lambda _: 1).result or time.sleep(0.05) for _ in range(600))


def test_slow_frames_may_ask_for_two_jobs(pool):
    jobs, work = Jobs(pool=pool, patience=60, exclusive=True), Endless()
    for _ in range(2):
        jobs.poll("first", lambda _: 1)
        jobs.poll("second", work)
        assert not work.ended.acquire(timeout=FORSAKEN + 0.1)
    jobs.clear()
