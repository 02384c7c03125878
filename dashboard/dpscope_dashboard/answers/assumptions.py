"""What a run's guarantee assumes, and what it leaves out, in words."""

import dataclasses

from dpscope import DPSGD
from dpscope.core.parameters import Choice
from dpscope.mechanisms.sampling import NEIGHBOURS, SAMPLING
from dpscope_dashboard.text.rounding import counted

AFRESH = "a batch of fixed size drawn afresh each round, as in federated learning"


def is_zeroed(sampling: str, neighbours: str) -> bool:
    """Whether the proof covers only zeroing a record's gradients, and not removing the record."""
    return (sampling, neighbours) == ("fixed", "add_remove")


def neighbours_under(sampling: str) -> Choice:
    """The choice of neighbours, with each option named for what it covers under `sampling`."""
    zeroed = {name: "Zeroed" for name in NEIGHBOURS.options if is_zeroed(sampling, name)}
    return dataclasses.replace(NEIGHBOURS, options=NEIGHBOURS.options | zeroed)


def assumed(run: DPSGD, runs: int) -> str:
    """
    >>> assumed(DPSGD(0.1, 1, 10, sampling="fixed", group_size=3), 20)
    'Each record once an epoch, 3 records zeroed, 20 training runs'
    """
    records, trained = counted(run.group_size, "record"), counted(runs, "training run")
    return f"{SAMPLING.options[run.sampling]}, {records} {_change(run)[1]}, {trained}"


def hidden_change(run: DPSGD) -> str:
    """The change to the data that the guarantee hides, to start a sentence."""
    return f"{_change(run)[0]} {counted(run.group_size, 'record')}"


def non_members(run: DPSGD) -> str:
    """Those from whom a membership attack must tell the members."""
    if is_zeroed(run.sampling, run.neighbours):
        return "zeroed records"
    return "non-members"


def other_loaders(run: DPSGD) -> str:
    """What this sampling is mistaken for."""
    if run.sampling == "poisson":
        return "Shuffled or fixed-size batches are not covered."
    if is_zeroed(run.sampling, run.neighbours):
        return f"Really removing a record is not covered, nor is {AFRESH}."
    return f"That does not cover {AFRESH}."


def _change(run: DPSGD) -> tuple[str, str]:
    if is_zeroed(run.sampling, run.neighbours):
        return "Zeroing the gradients of", "zeroed"
    return {
        "add_remove": ("Adding or removing", "added or removed"),
        "replace": ("Replacing", "replaced"),
    }[run.neighbours]
