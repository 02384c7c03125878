"""A short, seeded run of the fuzzer in scripts/fuzz."""

import pytest

from scripts import fuzz


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_mutated_input_is_accepted_or_refused_cleanly(target):
    count = 15 if target == "links" else 40  # Many links are valid, and those draw a page.
    assert {fuzz.accepts(target, 0, index) for index in range(count)} == {True, False}
