"""The lessons that train, on CUDA. It draws other random numbers, so results agree in law."""

import pytest
import torch

from dpscope.core.progress import unwatched
from dpscope.lessons.gradient_inversion import invert_gradients
from dpscope.lessons.membership import infer_membership
from dpscope.lessons.training_steps import watch_training

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
DEVICES = "cuda", "cpu"


def test_training_steps():
    cuda, cpu = (watch_training(1, 0, unwatched, device).models for device in DEVICES)
    for ours, theirs in zip(cuda, cpu, strict=True):
        assert (ours.pull, ours.noise) == pytest.approx((theirs.pull, theirs.noise), rel=0.01)
        assert ours.accuracy[-1] == pytest.approx(theirs.accuracy[-1], abs=0.1)


def test_membership():
    cuda, cpu = (infer_membership(4, "marked", 0, unwatched, device) for device in DEVICES)
    for ours, theirs in ((cuda.exposed, cpu.exposed), (cuda.private, cpu.private)):
        assert abs(ours.attack.accuracy - theirs.attack.accuracy) <= 2 * ours.attack.margin


def test_gradient_inversion():
    cuda, cpu = (invert_gradients(1, 0, unwatched, device) for device in DEVICES)
    assert cuda.exposed.relative_error < 1e-3
    for ours, theirs in zip(cuda.private.values(), cpu.private.values(), strict=True):
        assert ours.relative_error == pytest.approx(theirs.relative_error, abs=0.05)
        assert abs(ours.picked.accuracy - theirs.picked.accuracy) <= 2 * ours.picked.margin
