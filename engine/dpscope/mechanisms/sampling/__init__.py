"""The ways in which a training run can form its batches: one file each, registered here."""

import dataclasses

from dpscope.core.parameters import Choice
from dpscope.mechanisms.sampling.fixed import FixedBatches
from dpscope.mechanisms.sampling.poisson import Poisson
from dpscope.mechanisms.sampling.scheme import Scheme

SCHEMES: tuple[Scheme, ...] = (
    Poisson(),
    FixedBatches(),
)
"""Every scheme, in the order in which the page offers them. Links and flags read this too."""

SAMPLING = Choice(
    name="sampling",
    label="Batches",
    options={scheme.name: scheme.label for scheme in SCHEMES},
    help=" ".join(scheme.help for scheme in SCHEMES),
)
NEIGHBOURS = Choice(
    name="neighbours",
    label="Neighbouring datasets",
    options={"add_remove": "Add or remove", "replace": "Replace"},
    help=" ".join(
        [
            "What the guarantee hides: whether a record is there, or which of two it is.",
            *(scheme.neighbours_help for scheme in SCHEMES if scheme.neighbours_help),
        ]
    ),
)
_BY_NAME = {scheme.name: scheme for scheme in SCHEMES}


def scheme_of(sampling: object) -> Scheme:
    """The scheme that a value of `sampling=` names. Any other value raises `ValueError`."""
    return _BY_NAME[SAMPLING.check(sampling)]


def neighbours_under(scheme: Scheme) -> Choice:
    """The choice of neighbours, with each option named for what it means under `scheme`."""
    own = {name: guarantee.change.label for name, guarantee in scheme.guarantees.items()}
    return dataclasses.replace(NEIGHBOURS, options=NEIGHBOURS.options | own)
