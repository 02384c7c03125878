"""Paillier's encryption (EUROCRYPT 1999), under which multiplying ciphertexts adds their values.

For teaching only. Its randomness is seeded, and nothing here resists timing attacks.
"""

import math
from collections.abc import Iterable
from random import Random
from typing import NamedTuple


class PublicKey(NamedTuple):
    """It lets anyone encrypt and add.

    >>> key = PrivateKey(11, 13)
    >>> sealed = [key.public.encrypt(value, Random(0)) for value in (20, -3)]
    >>> key.decrypt(key.public.add(sealed))
    17
    """

    n: int

    def encrypt(self, value: int, random: Random) -> int:
        """(1 + n)^value · r^n modulo n², where the random r hides the value."""
        n = self.n
        if abs(value) > n // 2:
            raise ValueError(f"A value must lie within ±{n // 2} for this key.")
        while math.gcd(r := random.randrange(1, n), n) != 1:
            pass
        return (1 + value * n) * pow(r, n, n**2) % n**2

    def add(self, ciphertexts: Iterable[int]) -> int:
        """A ciphertext of the sum: in a product, the exponents of 1 + n add up."""
        return math.prod(ciphertexts) % self.n**2


class PrivateKey(NamedTuple):
    """Two different primes of the same length."""

    p: int
    q: int

    @classmethod
    def generate(cls, bits: int, random: Random) -> "PrivateKey":
        from sympy import nextprime  # Slow to import, and only a key needs it.

        least = 3 << (bits // 2 - 2)  # With two leading ones in each prime, n has all its bits.
        p, q = (int(nextprime(least + random.getrandbits(bits // 2 - 3))) for _ in range(2))
        return cls(p, q)

    @property
    def public(self) -> PublicKey:
        return PublicKey(self.p * self.q)

    def decrypt(self, ciphertext: int) -> int:
        """Raising to the power φ(n) turns r^n into 1, and leaves 1 + value·φ(n)·n."""
        n, totient = self.public.n, (self.p - 1) * (self.q - 1)
        value = (pow(ciphertext, totient, n**2) - 1) // n * pow(totient, -1, n) % n
        return value if value <= n // 2 else value - n
