import pytest

from tests import harness


@pytest.fixture(scope="session")
def address():
    with harness.dashboard() as url:
        yield url
