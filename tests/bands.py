"""A measured attack's band against a limit."""

import numpy as np


def is_under(attack, limit):
    return bool(np.all(attack.lower <= limit.tpr))


def reaches(attack, limit):
    """Whether the attack is the best one, as far as its band can tell."""
    return bool(np.all(attack.upper >= limit.tpr))
