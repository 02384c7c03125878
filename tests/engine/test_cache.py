import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import dpscope
from dpscope.core.cache import CACHE, ENTRY_OVERHEAD, Cache
from tests.cases import random_runs


def test_the_least_recently_used_result_goes_first():
    cache, calls = Cache(capacity=2 * (8000 + ENTRY_OVERHEAD)), []

    @cache.memoize
    def block(value):
        calls.append(value)
        return np.full(1000, value, float)

    for value in (1, 2, 1, 3, 1, 2):
        assert block(value)[0] == value
    assert calls == [1, 2, 3, 2]
    assert cache.size == cache.capacity


def test_a_result_larger_than_the_cache_is_returned_but_not_kept():
    cache = Cache(capacity=5000)
    assert len(cache.memoize(np.zeros)(1000)) == 1000
    assert cache.size == 0


def test_threads_get_the_same_answers_from_a_full_cache(monkeypatch):
    def answers(run):
        return dpscope.epsilon(run, delta=1e-5), dpscope.advantage(run)

    runs = random_runs(12, seed=0)
    expected = [answers(run) for run in runs]
    CACHE.clear()
    monkeypatch.setattr(CACHE, "capacity", 300_000)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answers, runs * 4)) == expected * 4
    assert 0 < CACHE.size <= 300_000


def test_the_engine_imports_no_interface_library():
    script = "import sys, dpscope; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "scipy" in loaded
    assert not {"streamlit", "plotly", "torch", "pandas", "dpscope_dashboard"} & set(loaded)
