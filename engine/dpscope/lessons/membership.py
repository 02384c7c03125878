"""Membership inference on a planted record, over many small models with it and without it."""

import dataclasses

import torch
from torch import Tensor

from dpscope.core.progress import Progress, between
from dpscope.lessons.experiments import (
    MODEL_RECORDS,
    MODELS,
    Membership,
    Population,
    membership_run,
)
from dpscope.lessons.images import NO_CLIPPING, run_seeded, shuffled
from dpscope.lessons.scoring import histograms, limit_of, measure
from dpscope.mechanisms import DPSGD
from dpscope.training.descent import descend
from dpscope.training.network import initial_weights, logits

DIGITS = 3, 7
HELD_OUT = 200
CLIP, LEARNING_RATE = 1.0, 1.0
SIDE = 7
CORNERS = [0, SIDE - 1, SIDE * (SIDE - 1), SIDE**2 - 1]
"""The marked record has ink only here, where digits have next to none."""


def infer_membership(
    epsilon: float, planted: str, seed: int, progress: Progress, device: object = None
) -> Membership:
    """Each model has its own draw of other records. The attacker sees only its final weights."""
    return run_seeded(lambda generator: _infer(epsilon, planted, generator, progress), seed, device)


def _infer(
    epsilon: float, planted: str, generator: torch.Generator, progress: Progress
) -> Membership:
    images, digits = shuffled("mnist", generator, shrink=28 // SIDE)
    wanted = (digits == DIGITS[0]) | (digits == DIGITS[1])
    pool, classes = images[wanted], (digits[wanted] == DIGITS[1]).long()
    # The first record is the planted one, and the next are held out.
    record, label, unseen = pool[0], int(classes[0]), slice(1, HELD_OUT + 1)
    if planted == "marked":
        record = torch.zeros_like(record)
        record[CORNERS] = 1

    shape = 2, MODELS, MODEL_RECORDS
    drawn = torch.randint(unseen.stop, len(pool), shape, generator=generator, device=pool.device)
    features, labels = pool[drawn], classes[drawn]
    # A row of zeros has no gradient, and so is a record that was removed.
    features[0, :, 0], features[1, :, 0], labels[..., 0] = record, 0, label

    def trained(run: DPSGD, clip: float, progress: Progress) -> Population:
        weights = initial_weights([len(record), len(DIGITS)], generator, models=shape[:2])
        options = {"clip": clip, "learning_rate": LEARNING_RATE}
        steps = descend(weights, features, labels, run, **options, generator=generator)
        for done, step in enumerate(steps, 1):
            weights = step.weights
            progress(done / run.steps)
        scores = _confidence(logits(weights, record[None])[..., 0, :], label).cpu().numpy()
        right = logits(weights, pool[unseen]).argmax(-1) == classes[unseen]
        return Population(histograms(scores), measure(scores), float(right.double().mean()))

    run = membership_run(epsilon)
    noiseless = dataclasses.replace(run, noise_multiplier=0)
    return Membership(
        exposed=trained(noiseless, NO_CLIPPING, between(progress, 0, 0.5)),
        private=trained(run, CLIP, between(progress, 0.5, 1)),
        run=run,
        limit=limit_of(run),
    )


def _confidence(outputs: Tensor, label: int) -> Tensor:
    """It rises as the loss falls, and does not round to zero as a small loss does."""
    return outputs[..., label] - outputs[..., 1 - label]
