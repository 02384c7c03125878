import itertools
import threading
import time

import pytest

from dpscope_dashboard.jobs import Jobs


def test_equal_keys_share_one_job_and_keep_its_result():
    starts, jobs = [], Jobs(workers=2, wait=30)

    def work():
        starts.append(1)
        yield from (1, 2, 3)

    assert [jobs.poll("key", work) for _ in range(3)] == [3, 3, 3]
    assert starts == [1]


def test_a_job_that_is_wanted_only_for_a_moment_never_starts():
    jobs = Jobs(workers=1, delay=0.2, wait=30)
    assert jobs.poll("key", lambda: iter([1])) is None
    time.sleep(0.2)
    assert jobs.poll("key", lambda: iter([1])) == 1


def test_a_job_ends_when_nobody_polls_and_starts_again_when_somebody_does():
    jobs, ended = Jobs(workers=1, patience=0.2), threading.Semaphore(0)

    def endless():
        try:
            for count in itertools.count(1):
                time.sleep(0.005)
                yield count
        finally:
            ended.release()

    for _ in range(2):
        jobs.poll("key", endless)
        assert ended.acquire(timeout=30)


def test_a_failure_reaches_the_poller_and_is_tried_again():
    jobs, divisors = Jobs(workers=1, wait=30), iter([0, 2])

    def work():
        yield 1 / next(divisors)

    with pytest.raises(ZeroDivisionError):
        jobs.poll("key", work)
    assert jobs.poll("key", work) == 0.5
