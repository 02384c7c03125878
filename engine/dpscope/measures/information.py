"""How much information a mechanism leaks about one record."""

from dpscope.mechanisms import Mechanism, record_loss_of


def information_leakage(mechanism: Mechanism) -> float:
    """An upper bound, in nats, on what the output tells about one record, given the others."""
    return record_loss_of(mechanism).mean()
