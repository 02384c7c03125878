"""A sum whose terms stay hidden, by masks or by encryption, and what the sum itself gives away.

These are demonstrations, and not cryptography to deploy.
"""

import functools
import math
from random import Random
from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import Integers
from dpscope.core.progress import Progress, between
from dpscope.lessons.paillier import PrivateKey
from dpscope.lessons.scoring import Share, limit_of, rms, share_of
from dpscope.mechanisms import RandomizedResponse

LARGEST = 99
"""Each client holds a whole number from 0 to this, so this is the sum's sensitivity."""
ROUNDS = 1000
MODULUS = 2**32
KEY_BITS = 1024
"""Too short for real use, and quick enough for a lecture."""


class Exchange(NamedTuple):
    """One round, from the clients to the server."""

    inputs: list[int]
    messages: list[int]
    combined: int
    """The messages, as the server puts them together."""
    total: int
    """What that is decoded or decrypted to."""


class Inference(NamedTuple):
    """The server subtracts the other clients' values from the total, in every round."""

    inferred: Integers
    exact: float
    """The share of rounds in which that is the first client's value."""
    halves: Share
    """Guesses at whether that value is in the upper half of its range."""
    error: float


class HiddenSum(NamedTuple):
    """Each pair is without noise, then with it."""

    exchanges: tuple[Exchange, Exchange]
    targets: Integers
    inferences: tuple[Inference, Inference]
    most_accuracy: float
    """A ceiling on `halves` with noise."""
    collusion: Share
    """The same guesses by the other clients together, who know their own noise. No limit holds."""


def masked_sum(clients: int, epsilon: float, seed: int) -> HiddenSum:
    generator = np.random.default_rng(seed)
    inputs = _inputs(clients, epsilon, generator)
    messages = mask(inputs, generator)
    combined = messages.sum(-1) % MODULUS
    totals = (combined + MODULUS // 2) % MODULUS - MODULUS // 2  # Noise can make one negative.
    plain, noisy = (
        Exchange(*(part[case, 0].tolist() for part in (inputs, messages, combined, totals)))
        for case in (0, 1)
    )
    return _attacked((plain, noisy), inputs, totals, epsilon)


def encrypted_sum(clients: int, epsilon: float, seed: int, progress: Progress) -> HiddenSum:
    """Only the first round is encrypted. The attack's other rounds add in the clear."""
    inputs, random = _inputs(clients, epsilon, np.random.default_rng(seed)), Random(seed)
    plain = _paillier(inputs[0, 0].tolist(), random, between(progress, 0, 0.5))
    noisy = _paillier(inputs[1, 0].tolist(), random, between(progress, 0.5, 1))
    totals = inputs.sum(-1)
    totals[:, 0] = plain.total, noisy.total
    return _attacked((plain, noisy), inputs, totals, epsilon)


def mask(inputs: Integers, generator: np.random.Generator) -> Integers:
    """Each pair of clients, along the last axis, shares a mask. One adds it and one subtracts."""
    messages, clients = inputs.copy(), inputs.shape[-1]
    for client in range(clients - 1):
        masks = generator.integers(MODULUS, size=(*inputs.shape[:-1], clients - client - 1))
        messages[..., client] += masks.sum(-1)
        messages[..., client + 1 :] -= masks
    return messages % MODULUS


def noise_shares(clients: int, epsilon: float, generator: np.random.Generator) -> Integers:
    """[rounds, clients]. A round's shares add up to discrete Laplace noise, for ε-DP.

    That noise is the difference of two geometric variables, and each of those is the sum of n
    negative binomial variables of order 1/n.
    """
    chance = -math.expm1(-epsilon / LARGEST)
    draws = generator.negative_binomial(1 / clients, chance, (2, ROUNDS, clients))
    shares: Integers = draws[0] - draws[1]
    return shares


def _inputs(clients: int, epsilon: float, generator: np.random.Generator) -> Integers:
    """[without and with noise, rounds, clients]."""
    values = generator.integers(LARGEST + 1, size=(ROUNDS, clients))
    return np.stack([values, values + noise_shares(clients, epsilon, generator)])


def _attacked(
    exchanges: tuple[Exchange, Exchange], inputs: Integers, totals: Integers, epsilon: float
) -> HiddenSum:
    values, noised = inputs
    targets = values[:, 0].copy()

    def inference(inferred: Integers) -> Inference:
        right = int(((inferred > LARGEST / 2) == (targets > LARGEST / 2)).sum())
        errors = (inferred - targets).astype(float)
        return Inference(
            inferred, float((errors == 0).mean()), share_of(right, ROUNDS), rms(errors)
        )

    plain, noisy = map(inference, totals - values[:, 1:].sum(-1))
    # No ε-private release is easier to attack than randomized response.
    limit = limit_of(RandomizedResponse(epsilon))
    collusion = inference(totals[1] - noised[:, 1:].sum(-1)).halves
    return HiddenSum(exchanges, targets, (plain, noisy), limit.accuracy, collusion)


def _paillier(inputs: list[int], random: Random, progress: Progress) -> Exchange:
    key, messages = _key(), list[int]()
    for value in inputs:
        progress(len(messages) / len(inputs))
        messages.append(key.public.encrypt(value, random))
    product = key.public.add(messages)
    return Exchange(inputs, messages, product, key.decrypt(product))


@functools.cache
def _key() -> PrivateKey:
    return PrivateKey.generate(KEY_BITS, Random(0))
