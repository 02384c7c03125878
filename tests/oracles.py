"""Results worked out without dpscope's code, in 50-digit arithmetic where it matters."""

import mpmath as mp
import numpy as np
from scipy.special import logsumexp


@mp.workdps(50)
def one_step_deltas(q, sigma, epsilon):
    """δ(ε) of one Poisson-sampled Gaussian step, for removing and for adding, at any real ε."""
    q, sigma, factor = mp.mpf(q), mp.mpf(sigma), mp.exp(epsilon)

    def output_with(ratio):
        return sigma**2 * mp.log((ratio - 1 + q) / q) + mp.mpf(0.5) if ratio > 1 - q else -mp.inf

    x = output_with(factor)
    remove = q * mp.ncdf((1 - x) / sigma) + (1 - q - factor) * mp.ncdf(-x / sigma)
    x = output_with(1 / factor)
    add = (1 - factor * (1 - q)) * mp.ncdf(x / sigma) - factor * q * mp.ncdf((x - 1) / sigma)
    return remove, add


@mp.workdps(50)
def mixture_deltas(q, sigma, epsilon, *, size=1, replaced=False):
    """Both directions' δ(ε) of one step, for a group or a replaced record, by bisection."""
    q, sigma, factor = mp.mpf(q), mp.mpf(sigma), mp.exp(epsilon)
    p = [(j, mp.binomial(size, j) * q**j * (1 - q) ** (size - j)) for j in range(size + 1)]
    other = [(-j, weight) for j, weight in p] if replaced else [(0, 1)]

    def total(mixture, function):
        return mp.fsum(weight * function(centre) for centre, weight in mixture)

    def output_with(ratio):
        low, high = -size - 60 * sigma, size + 60 * sigma
        for _ in range(120):
            x = (low + high) / 2
            densities = [total(each, lambda c, x=x: mp.npdf(x, c, sigma)) for each in (p, other)]
            low, high = (x, high) if densities[0] < ratio * densities[1] else (low, x)
        return low

    x, y = output_with(factor), output_with(1 / factor)
    above, below = (lambda c: mp.ncdf((c - x) / sigma)), (lambda c: mp.ncdf((y - c) / sigma))
    remove = total(p, above) - factor * total(other, above)
    return remove, total(other, below) - factor * total(p, below)


def two_step_delta(q, sigma, epsilon):
    """δ(ε) for removing a record from two steps: one step's δ, averaged over the other's loss."""
    x = np.arange(-14 * sigma, 1 + 14 * sigma, 0.02 * sigma)
    losses = np.log1p(q * np.expm1((x - 0.5) / sigma**2))
    weights = 0.02 / np.sqrt(2 * np.pi) * np.exp(losses - x**2 / (2 * sigma**2))
    return float(weights @ [one_step_deltas(q, sigma, epsilon - loss)[0] for loss in losses])


@mp.workdps(30)
def one_step_kl(q, sigma):
    q, sigma = mp.mpf(q), mp.mpf(sigma)

    def integrand(x):
        ratio = 1 - q + q * mp.exp((x - 0.5) / sigma**2)
        return mp.npdf(x, 0, sigma) * (ratio * mp.log(ratio) - ratio + 1)

    return mp.quad(integrand, sorted(c + sigma * k for c in (0, 1) for k in range(-14, 15, 2)))


def contour_delta(q, sigma, steps, epsilon):
    """δ(ε) for removing a record, by inverting the Laplace transform through its saddle point.

    It needs enough steps for the loss to be smooth.
    """
    z = np.arange(-14, 14 + 1 / sigma, 0.01)
    losses = np.logaddexp(np.log1p(-q), np.log(q) + (z * sigma - 0.5) / sigma**2)
    log_weights = -(z**2) / 2 + losses
    log_weights -= logsumexp(log_weights)
    orders = np.geomspace(1e-3, 1e4, 400)
    moments = logsumexp(log_weights + orders[:, None] * losses, axis=1)
    best = np.argmin(steps * moments - orders * epsilon - np.log(orders * (orders + 1)))
    order, weights = orders[best], np.exp(log_weights + orders[best] * losses - moments[best])
    deviation = np.sqrt(steps * weights @ (losses - weights @ losses) ** 2)
    width = min(0.05 / deviation, order / 6)
    waves = np.arange(0, 40 / deviation, width)
    # Each wave is a multiple of 32 widths plus one of the first 32, which saves most exponentials.
    coarse, fine = (np.exp(1j * part[:, None] * losses) for part in (waves[::32], waves[:32]))
    transform = ((coarse * weights) @ fine.T).ravel()[: len(waves)] ** steps
    s = order + 1j * waves
    terms = (transform * np.exp(-1j * waves * epsilon) / (s * (s + 1))).real
    scale = np.exp(steps * moments[best] - order * epsilon)
    return scale * width / np.pi * (terms.sum() - terms[0] / 2)


def laplace_fnr(limit, fpr):
    """The trade-off curve of Laplace noise (Dong, Roth and Su, 2019)."""
    middle = np.exp(-limit) / (4 * np.maximum(fpr, 1e-300))
    return np.select(
        [fpr < np.exp(-limit) / 2, fpr <= 0.5],
        [1 - np.exp(limit) * fpr, middle],
        np.exp(-limit) * (1 - fpr),
    )
