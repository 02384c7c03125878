import math

import numpy as np
import pytest

from dpscope_dashboard.text.rounding import down, percent_down, percent_up, up


def number(text):
    return float(text.replace(",", "").removesuffix("%"))


def test_ceilings_never_fall_and_floors_never_rise():
    for value in (10 ** np.random.default_rng(0).uniform(-12, 12, 2000)).tolist():
        assert 0.99 * value <= number(down(value)) <= value <= number(up(value)) <= 1.01 * value
        assert number(percent_down(value)) <= 100 * value <= number(percent_up(value))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (0.1, "0.100"),
        (math.nextafter(2.38, 3), "2.39"),
        (9.999, "10.0"),
        (9_999_999.5, "1.00e7"),
    ],
)
def test_up(value, text):
    assert up(value) == text
