"""One record's gradient, turned back into the record: as it is, and after clipping and noise."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from dpscope.core.progress import Progress
from dpscope.lessons.experiments import LINE_UP, TARGETS, GradientInversion, Inverted
from dpscope.lessons.images import CLASSES, NO_CLIPPING, as_pictures, run_seeded, shuffled
from dpscope.lessons.scoring import gaussian_noise, share_of
from dpscope.measures.attack_risk import tradeoff
from dpscope.mechanisms import DPSGD
from dpscope.training.descent import descend
from dpscope.training.network import initial_weights

CLIP = 1.0
"""Shorter than any image's gradient, so that every clipped gradient has this length."""
POOL = 3000
"""The other images, from which the attacker learns what images look like."""
SHOWN = 8
EPSILONS = (0.5, 3.0, 10.0, 30.0, 100.0, 1000.0)


class _Attacker:
    """A linear layer's gradient is its input times its error, which for new weights is known."""

    def __init__(self, pool: Tensor) -> None:
        directions = normalize(pool)
        self.mean, self.least_constant = directions.mean(0), directions[:, -1].min()
        variances, axes = torch.linalg.eigh(directions.T.double().cov())
        self.variances, self.axes = variances.float().clamp(min=1e-12), axes.float()
        self.errors = normalize(1 / CLASSES - torch.eye(CLASSES, device=pool.device))

    def invert(self, gradients: Tensor, noise: float) -> Tensor:
        """Guess the label, denoise with a Wiener filter, and scale the constant feature to 1."""
        by_label = self.errors @ gradients.mT
        labels = (by_label @ self.mean).argmax(1)
        seen = by_label[torch.arange(len(labels)), labels]
        kept = self.variances / (self.variances + noise**2)
        directions: Tensor = self.mean + ((seen - self.mean) @ self.axes * kept) @ self.axes.T
        return (directions / directions[:, -1:].clamp(min=self.least_constant)).clamp(0, 1)

    def pick(self, gradients: Tensor, candidates: Tensor, labels: Tensor) -> Tensor:
        """The candidate whose own gradient is nearest in direction: the likeliest one."""
        seen = self.errors[labels] @ gradients.mT
        return (seen * normalize(candidates, dim=-1)).sum(-1).argmax(1)


def invert_gradients(
    epsilon: float, seed: int, progress: Progress, device: object = None
) -> GradientInversion:
    """Each target is drawn evenly from a line-up of its own, and takes one step alone."""
    return run_seeded(lambda generator: _inverted(epsilon, generator, progress), seed, device)


def _inverted(epsilon: float, generator: torch.Generator, progress: Progress) -> GradientInversion:
    images, classes = shuffled("fashion-mnist", generator)
    attacker, blind_guess = _Attacker(images[:POOL]), images[:POOL].mean(0, keepdim=True)
    candidates, labels = (
        part[POOL : POOL + TARGETS * LINE_UP].reshape(TARGETS, LINE_UP, *part.shape[1:])
        for part in (images, classes)
    )
    places = torch.randint(LINE_UP, (TARGETS,), generator=generator, device=images.device)
    targets, truths = (part[torch.arange(TARGETS), places] for part in (candidates, labels))
    weights = initial_weights([images.shape[1], CLASSES], generator, models=[TARGETS])

    def attacked(noise: float, clip: float) -> Inverted:
        run, alone = DPSGD(1, noise, 1), (targets[:, None], truths[:, None])
        (step,) = descend(weights, *alone, run, clip=clip, learning_rate=1, generator=generator)
        (gradients,) = step.noisy_sum
        guesses = attacker.invert(gradients, noise * clip)
        picked = int((attacker.pick(gradients, candidates, labels) == places).sum())
        return Inverted(
            noise_multiplier=noise,
            pictures=as_pictures(guesses[:SHOWN]),
            relative_error=float((guesses - targets).norm() / (blind_guess - targets).norm()),
            picked=share_of(picked, TARGETS),
            # Hayes et al., arXiv 2302.07225: a blind guess's chance acts as a false-positive rate.
            most_picked=1 - tradeoff(run, fpr=1 / LINE_UP),
        )

    exposed, private, state = attacked(0, NO_CLIPPING), {}, generator.get_state()
    for done, each in enumerate(epsilons := sorted({epsilon, *EPSILONS})):
        progress(done / len(epsilons))
        generator.set_state(state)  # The same draws at every ε, so that only their size differs.
        private[each] = attacked(gaussian_noise(each), CLIP)
    shown = targets[:SHOWN], blind_guess.expand(SHOWN, -1)
    return GradientInversion(as_pictures(shown[0]), as_pictures(shown[1]), exposed, private)
