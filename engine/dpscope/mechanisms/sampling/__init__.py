"""The ways in which a training run can form its batches."""

from dpscope.core.parameters import Choice

SAMPLING = Choice(
    name="sampling",
    label="Batches",
    options={"poisson": "Poisson sampling", "fixed": "Each record once an epoch"},
    help="Poisson sampling draws each record independently at every step. An ordinary loader "
    "uses each record once an epoch, shuffled or not. Neither covers a batch of fixed size that "
    "is drawn afresh each round, as in federated learning.",
)
NEIGHBOURS = Choice(
    name="neighbours",
    label="Neighbouring datasets",
    options={"add_remove": "Add or remove", "replace": "Replace"},
    help="What the guarantee hides: whether a record is there, or which of two it is. With each "
    "record once an epoch, the first is only its gradient being zeroed: really removing it shifts "
    "the other batches, and is not covered.",
)
