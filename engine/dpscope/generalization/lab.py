"""The training lab: three classifiers, each with a certificate. It loads torch."""

import functools
import math
from dataclasses import dataclass

import numpy as np
import torch

from dpscope.core.backends.fallback import within_memory
from dpscope.core.backends.torch_backend import backend_on
from dpscope.core.progress import Progress, between, unwatched
from dpscope.generalization.certificates import Certificate, Certifier, Outcome
from dpscope.generalization.lab_plan import (
    ARCHITECTURES,
    CLIP,
    Architecture,
    Plan,
    Split,
    check_work,
    learning_rate,
)
from dpscope.mechanisms import DPSGD
from dpscope.training import stochastic
from dpscope.training.descent import descend
from dpscope.training.features import Examples, features_of, places_of
from dpscope.training.network import Weights, initial_weights, logits

DRAWS = 1_000_000
"""For a stochastic network's training error. They leave a margin of about 0.002."""
MOST_PASSES = 100
"""On few records this many already leave a margin far below the rest of the bound."""


def run_lab(
    data: Split, plan: Plan, *, seed: int = 0, device: object = None, progress: Progress = unwatched
) -> Outcome:
    return within_memory(lambda device: _run(data, plan, seed, device, progress), device)


def _run(data: Split, plan: Plan, seed: int, device: object, progress: Progress) -> Outcome:
    size, backend = len(data.training.values), backend_on(device)
    check_work(plan, size)
    # Even the list of classes would be a statistic of the training records.
    classes = np.unique(np.asarray(data.held_out.labels))
    training, held_out = (
        Examples(
            features_of(part.values).to(backend.device),
            places_of(np.asarray(part.labels), classes).to(backend.device),
        )
        for part in data
    )
    generator = backend.generator(seed)
    lab = _Lab(training, held_out, ARCHITECTURES[plan.model], Certifier(plan, size), generator)
    widths = training.features.shape[1], *lab.architecture.hidden, len(classes)
    start = initial_weights(widths, generator)

    middle = 0.7 if sum(run.steps for run in plan.runs) > 5000 else 0.2
    marks = np.linspace(0, middle, len(plan.runs) + 1).tolist()
    models = {
        run: lab.trained(start, run, between(progress, *marks[place : place + 2]))
        for place, run in enumerate(plan.runs)
    }
    tried = {run: lab.plain(weights, run) for run, weights in models.items()}
    best = min(tried, key=lambda run: (tried[run].bound, tried[run].training_error))
    return Outcome(
        tried=tried,
        run=best,
        from_dpsgd=lab.randomised(models[best], best, between(progress, middle, (1 + middle) / 2)),
        from_nothing=lab.randomised(start, None, between(progress, (1 + middle) / 2, 1)),
        training_size=size,
        held_out_size=len(held_out.labels),
        device=backend.name,
    )


@dataclass(frozen=True)
class _Lab:
    training: Examples
    held_out: Examples
    architecture: Architecture
    certifier: Certifier
    generator: torch.Generator

    def trained(self, weights: Weights, run: DPSGD, progress: Progress) -> Weights:
        steps = descend(
            weights,
            self.training.features,
            self.training.labels.clamp(min=0),
            run,
            clip=CLIP,
            learning_rate=learning_rate(run, self.certifier.size, self.architecture),
            generator=self.generator,
        )
        for done, step in enumerate(steps):
            progress(done / run.steps)
            weights = step.weights
        return weights

    def plain(self, weights: Weights, run: DPSGD) -> Certificate:
        errors = (
            int((logits(weights, features).argmax(-1) != labels).sum()) / len(labels)
            for features, labels in (self.training, self.held_out)
        )
        return self.certifier.certify(run, 0, *errors)

    def randomised(self, centre: Weights, run: DPSGD | None, progress: Progress) -> Certificate:
        size, kappa = self.certifier.size, self.certifier.kappa(run) if run else 0
        posterior = stochastic.fit(
            centre,
            self.training,
            spent=min(kappa, size) + math.log(size / self.certifier.failure),
            start_spreads=self.architecture.start_spreads,
            generator=self.generator,
            progress=between(progress, 0, 0.8),
        )
        passes = min(math.ceil(DRAWS / size), MOST_PASSES)
        sampled = functools.partial(
            stochastic.sampled_error, posterior, passes=passes, generator=self.generator
        )
        error = sampled(self.training, progress=between(progress, 0.8, 0.96))
        held_out = sampled(self.held_out, progress=between(progress, 0.96, 1))
        limit = self.certifier.sampled_limit(error, passes * size)
        return self.certifier.certify(run, posterior.kl, limit, held_out)
