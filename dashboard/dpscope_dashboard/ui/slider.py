"""Slider positions on a log scale or in even steps, with round values at every stop."""

import math

from dpscope.core.parameters import Parameter

STOPS_PER_DECADE = 100


def last_position(parameter: Parameter) -> int:
    low, high = _span(parameter)
    if parameter.slider_step:
        return round((high - low) / parameter.slider_step)
    return round(STOPS_PER_DECADE * math.log10(high / low))


def position_of(parameter: Parameter, value: float) -> int:
    """The nearest stop. A typed value beyond the slider's span rests at its end."""
    low, high = _span(parameter)
    value = min(max(value, low), high)
    if parameter.slider_step:
        return round((value - low) / parameter.slider_step)
    return round(math.log(value / low, high / low) * last_position(parameter))


def value_at(parameter: Parameter, position: int) -> float:
    """The value at a stop, with no more digits than tell it from its neighbours.

    >>> from dpscope.core.parameters import EPOCHS
    >>> [value_at(EPOCHS, position) for position in (0, 1, 178, 300)]
    [1.0, 1.02, 60.0, 1000.0]
    """
    low, high = _span(parameter)
    if not 0 <= position <= last_position(parameter):
        raise ValueError(f"The slider for {parameter.name} has no position {position}.")
    if parameter.slider_step:
        return round(low + position * parameter.slider_step, 9)
    value = low * math.pow(high / low, position / last_position(parameter))
    digits = -math.floor(math.log10(2 * value / STOPS_PER_DECADE))
    return round(value, min(digits, 0) if parameter.whole else digits)


def _span(parameter: Parameter) -> tuple[float, float]:
    if parameter.slider is None:
        raise ValueError(f"{parameter.name} has no slider.")
    return parameter.slider
