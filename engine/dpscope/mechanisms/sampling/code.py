"""The parts that a scheme gives to programs which reproduce a run in other libraries."""

from dataclasses import dataclass

from dpscope.mechanisms.relation import Relation


@dataclass(frozen=True, kw_only=True)
class Loader:
    """The lines of an Opacus training loop that draw the batches."""

    imports: str
    from_torch: tuple[str, ...] = ()
    """The names that it needs from torch.utils.data."""
    constants: dict[str, float]
    """BATCH_SIZE, by which updates are divided, and any others that `lines` use."""
    lines: str
    """In the body of a function that has `dataset`. They set `batches`."""
    rate: str
    """The sampling rate of the scheme's `as_poisson`, as code."""
    steps: str
    """The steps of the scheme's `as_poisson`, as code."""


@dataclass(frozen=True, kw_only=True)
class Event:
    """The lines of a dp-accounting program that describe one step."""

    imports: tuple[str, ...] = ()
    """Lines to follow `import dp_accounting as dp`."""
    lines: str
    """They set `step` to a `DpEvent`."""
    count: int
    """How often one run repeats `step`."""
    relation: str = "ADD_OR_REMOVE_ONE"
    """A member of `dp.NeighboringRelation`."""


def gaussian_event(noise_multiplier: float, passes: int, relation: Relation) -> Event:
    """For a run that uses every record once in each of its `passes`."""
    noise = repr(noise_multiplier)
    if relation.sensitivity > 1:
        noise += f" / {relation.sensitivity}"
    return Event(
        lines="# With no credit for sampling, each pass is one Gaussian mechanism.\n"
        f"step = dp.GaussianDpEvent({noise})",
        count=passes,
    )
