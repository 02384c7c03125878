"""Exercises for the lessons on sums whose terms are hidden."""

import math
from random import Random

import numpy as np

from dpscope.lessons import sums
from dpscope.lessons.exercises.kinds import Goal, Prediction, Setter, drawn
from dpscope.lessons.paillier import PrivateKey

TOY_KEY = PrivateKey(17, 19)
TOY_MODULUS = 1024
"""It divides the real one, so the masks still cancel."""


def _sum_of_masked(random: Random) -> Prediction:
    values = np.array([random.randint(0, sums.LARGEST) for _ in range(3)])
    masked = sums.mask(values, np.random.default_rng(random.getrandbits(32))) % TOY_MODULUS
    return Prediction(
        question="Three clients mask their values modulo {:,}, and send {}, {} and {}. What do "
        "their values add up to?".format(TOY_MODULUS, *masked),
        truth=int(values.sum()),
        why=f"Add the messages and take the remainder modulo {TOY_MODULUS:,}. Each mask was added "
        "once and subtracted once.",
        values={"clients": 3},
    )


def _epsilon_for_an_error(random: Random) -> Goal:
    def error(epsilon: float) -> float:
        return 1 / (math.sqrt(2) * math.sinh(epsilon / sums.LARGEST / 2))

    return Goal(
        task="Move ε until the error of the noisy total is",
        control="epsilon",
        solution=drawn(random, 2.5, 20),
        figure=error,
        width=0.15,
        why=f"One value can move the sum by {sums.LARGEST}, so the error is about "
        f"√2 · {sums.LARGEST} ÷ ε, for any number of clients.",
        values={"epsilon": 1},
    )


def _product_of_ciphertexts(random: Random) -> Prediction:
    first, second, public = random.randint(2, 40), random.randint(2, 40), TOY_KEY.public
    sealed = [public.encrypt(value, random) for value in (first, second)]
    return Prediction(
        question=f"Under a tiny key, {first} encrypts to {sealed[0]:,} and {second} to "
        f"{sealed[1]:,}. The server multiplies the first by the square of the second. What does "
        "that decrypt to?",
        truth=TOY_KEY.decrypt(public.add([sealed[0], sealed[1], sealed[1]])),
        why="Multiplying ciphertexts adds their values, so a square counts its value twice.",
        values={"clients": 3},
    )


def _value_from_the_total(random: Random) -> Prediction:
    values = [random.randint(0, sums.LARGEST) for _ in range(4)]
    return Prediction(
        question="Four clients’ values are encrypted, and only their total, {}, is decrypted. You "
        "know that three of them hold {}, {} and {}. What does the other hold?".format(
            sum(values), *values[1:]
        ),
        truth=values[0],
        why="No cipher was broken. Encryption hides the terms, and only noise hides what the total "
        "says about them.",
        values={"clients": 4},
    )


EXERCISES: dict[str, tuple[Setter, ...]] = {
    "aggregation": (_sum_of_masked, _epsilon_for_an_error),
    "encryption": (_product_of_ciphertexts, _value_from_the_total),
}
