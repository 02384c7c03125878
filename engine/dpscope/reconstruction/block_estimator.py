"""Lower limits on the information in a dithered block, by Monte Carlo on torch."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor

from dpscope.core.arrays import Floats
from dpscope.core.backends.dispatch import backend_of
from dpscope.core.binary_kl import binary_entropy
from dpscope.core.progress import Progress
from dpscope.reconstruction.block_bound import BlockRow
from dpscope.reconstruction.confidence import bernstein_margin

SIZES = (1, 2, 4, 8, 16, 32)
"""The three largest of these that fit into a record are tried."""
FILLS = (0.3, 0.5, 0.75, 0.95, 1.2)
"""Each sets a ν² at which a normal block would carry this share of ln n, the most there can be."""
LEAST_DITHER = 1e-6
ROUNDING = 6e-3
"""The most nats by which rounding may move the mean. Singles serve where they keep to it."""
DRAWS = 24_000
"""A row's draws. Their margin is then about half of that for the sample itself."""
LEAST_INFORMATION = -5.0
"""A draw is clipped here. As E e^−i = 1, that adds at most e^−5 to the mean."""
LARGEST_COORDINATE = 100.0
"""Clipping here brings no two records further apart, and keeps rounding harmless."""


class Rotation:
    """An orthogonal map that evens out the variance: random signs, Hartley, a permutation."""

    def __init__(self, mean: Tensor, scale: float, generator: np.random.Generator) -> None:
        self._mean, xp = mean, backend_of(mean)
        self._signs = xp.array(generator.choice([-1.0, 1.0], len(mean))) / math.sqrt(scale)
        self._order = xp.array(generator.permutation(len(mean))).long()

    def __call__(self, features: Tensor) -> Tensor:
        """Centred, with a total variance near 1, and in single precision to halve the memory."""
        waves = torch.fft.fft((features - self._mean) * self._signs, norm="ortho")
        rotated: Tensor = (waves.real - waves.imag)[:, self._order]
        return rotated.clamp(-LARGEST_COORDINATE, LARGEST_COORDINATE).float()


def block_rows(
    rotated: Tensor,
    scale: float,
    failure: float,
    generator: np.random.Generator,
    progress: Progress,
) -> tuple[BlockRow, ...]:
    """Rows that all hold but with chance `failure`. `scale` must come from other records."""
    count, dimension = rotated.shape
    sizes = [size for size in SIZES if size <= dimension][-3:]
    each = failure / (2 * len(sizes) * len(FILLS))  # Half for the sample, half for the draws.
    # One record moves the sample's own information by at most the binary entropy of 1/n.
    sampling = binary_entropy(1 / count) * math.sqrt(count / 2 * -math.log(each))
    fixed_margin = sampling + math.exp(LEAST_INFORMATION) + ROUNDING
    width = math.log(count) - LEAST_INFORMATION

    rows = []
    for stage, size in enumerate(sizes):
        dithers = [
            max(1 / math.expm1(2 * fill * math.log(count) / size), LEAST_DITHER) for fill in FILLS
        ]
        parts: list[Floats] = []
        for part in _draws(rotated, size, dithers, generator):
            parts.append(part)
            progress((stage + sum(done.shape[1] for done in parts) / DRAWS) / len(sizes))
        for dither, draws in zip(dithers, np.concatenate(parts, axis=1), strict=True):
            clipped = np.clip(draws, LEAST_INFORMATION, math.log(count))
            margins = fixed_margin + bernstein_margin(clipped, width, each)
            estimate = max(float(clipped.mean()), 0.0)
            rows.append(BlockRow(size, dither, scale, max(estimate - margins, 0.0), estimate))
    return tuple(rows)


def _draws(
    rotated: Tensor, size: int, dithers: list[float], generator: np.random.Generator
) -> Iterator[Floats]:
    """Information densities, one row for each dither, a group of blocks at a time.

    Every draw has its own block, record and noise. Rows share them, which a union bound allows.
    """
    (count, dimension), xp = rotated.shape, backend_of(rotated)
    blocks = math.ceil(dimension / size)
    by_block = np.bincount(generator.integers(blocks, size=DRAWS), minlength=blocks)
    room = max(4 * xp.capacity // max(count, size), 1)  # In draws.
    width = max(room // max(int(by_block.max()), 8), 1)  # A block's own points take room too.
    for first in range(0, blocks, width):
        left = by_block[first : first + width]
        columns = rotated[:, first * size : (first + len(left)) * size].double()
        columns = torch.nn.functional.pad(columns, (0, len(left) * size - columns.shape[1]))
        points = _Points(math.sqrt(blocks) * columns.reshape(count, -1, size).permute(1, 2, 0))
        while left.any():
            used = np.arange(min(left.max(), room)) < left[:, None]
            left = np.maximum(left - room, 0)
            # Drawn for the used places alone, so that the result does not depend on the grouping.
            picks, noise = np.zeros(used.shape), np.zeros((*used.shape, size))
            fresh = generator.standard_normal((int(used.sum()), size + 1))
            picks[used] = np.minimum(np.floor(count * ndtr(fresh[:, 0])), count - 1)
            noise[used] = fresh[:, 1:]
            found = points.densities(xp.array(picks).long(), xp.array(noise), dithers)
            yield xp.to_numpy(found)[:, used]


class _Points:
    """All records within some blocks, as [block, coordinate, record]."""

    def __init__(self, points: Tensor) -> None:
        self.points, halves = points, (points**2).sum(1, keepdim=True) / 2
        # ‖y − z_J‖² − ‖y − z‖² is one product, of (y, 1, a term in y and z_J) and (z, −‖z‖²/2, 1).
        self.doubles = torch.cat([points, -halves, torch.ones_like(halves)], 1)
        self.singles = self.doubles.float() if _has_true_singles(points) else None

    def densities(self, picks: Tensor, noise: Tensor, dithers: list[float]) -> Tensor:
        """For each dither, and each picked record with its standard normal noise."""
        size, count = self.points.shape[1:]
        chosen = self.points.mT.gather(1, picks[..., None].expand(-1, -1, size))
        squares = (chosen**2).sum(-1)
        typical, largest, found = float(squares.mean()), float(squares.max()), []
        for dither in dithers:
            seen = chosen + math.sqrt(dither / size) * noise
            own = ((chosen / 2 - seen) * chosen).sum(-1, keepdim=True)
            rows = torch.cat([seen, torch.ones_like(own), own], -1) * (size / dither / math.log(2))
            # Only records near y count, so a draw's rounding goes with its own norm.
            unit = 4 * (size + 4) * 2.0**-24 * size / dither
            harmless = unit * (typical + 8 * dither) < ROUNDING and unit * largest < 1
            others = self.singles if harmless and self.singles is not None else self.doubles
            exponents = rows.to(others.dtype) @ others
            # An exponent is at most half a χ² value, so nothing overflows. The floor only adds.
            # Powers of two are the quicker.
            total = exponents.clamp_(min=-90).exp2_().sum(-1).double()
            found.append(math.log(count) - total.log())
        return torch.stack(found)


def _has_true_singles(tensor: Tensor) -> bool:
    """A GPU, or a setting of the caller's, can multiply singles with far fewer digits."""
    if tensor.device.type != "cpu" or torch.is_autocast_enabled("cpu"):
        return False
    try:
        return torch.get_float32_matmul_precision() == "highest"
    except RuntimeError:  # The precision was set for some backends alone.
        return False
