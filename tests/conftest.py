import os

import pytest

from dpscope.reconstruction import backbone
from tests import alexnet

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # As the command does.


def pytest_configure(config):
    """Workers inherit this. With a thread for every core in each, they wait on one another."""
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """No test sees the developer's cache or weights, or adds to them."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("DPSCOPE_CACHE", "TORCH_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name)))
        patch.delenv(backbone.VARIABLE, raising=False)
        yield


@pytest.fixture(scope="session")
def address():
    from tests import harness  # It needs Playwright, which `make gpu` can do without.

    with harness.dashboard() as url:
        yield url


@pytest.fixture(scope="session")
def weights(tmp_path_factory):
    return alexnet.save_weights(tmp_path_factory.mktemp("weights"))


@pytest.fixture
def few_draws(monkeypatch):
    """Quicker profiles, for a test that is not about their strength. Their floors stay valid."""
    monkeypatch.setattr("dpscope.reconstruction.block_estimator.DRAWS", 1500)
