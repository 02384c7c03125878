"""What a run's guarantee assumes, in words. Each sampling scheme brings its own."""

from dpscope.mechanisms import Assumptions
from dpscope_dashboard.text.rounding import counted


def assumed(assumptions: Assumptions) -> str:
    """
    >>> assumed(Assumptions(sampling="fixed", group_size=3, runs=20))
    'Each record once an epoch, 3 records zeroed, 20 training runs'
    """
    records = f"{counted(assumptions.group_size, 'record')} {assumptions.guarantee.change.done}"
    return f"{assumptions.scheme.label}, {records}, {counted(assumptions.runs, 'training run')}"


def with_caveat(assumptions: Assumptions) -> str:
    """`assumed` as a sentence, and then the similar cases that are not covered."""
    return f"{assumed(assumptions)}. {assumptions.guarantee.caveat}"


def hidden_change(assumptions: Assumptions) -> str:
    """The change to the data that the guarantee hides, to start a sentence."""
    return f"{assumptions.guarantee.change.doing} {counted(assumptions.group_size, 'record')}"
