"""The claims of the lessons that train models."""

import numpy as np
import pytest

import dpscope
from dpscope.core.progress import unwatched
from dpscope.lessons.experiments import LINE_UP, WATCHED_RECORDS, WATCHED_RUN
from dpscope.lessons.gradient_inversion import invert_gradients
from dpscope.lessons.membership import infer_membership
from dpscope.lessons.scoring import DELTA
from dpscope.lessons.training_steps import watch_training
from tests.bands import is_under


@pytest.mark.parametrize("clip", [0.05, 1])
def test_one_records_pull_over_the_noise_is_the_same_for_any_norm_and_size(clip):
    found = watch_training(clip, 0, unwatched)
    assert found.models[-1].size > 10 * found.models[0].size
    for model in found.models:
        assert model.pull == pytest.approx(clip, rel=1e-5)
        assert model.noise == pytest.approx(WATCHED_RUN.noise_multiplier * clip, rel=0.01)
        assert model.accuracy[-1] > 0.55
    sizes, rate = np.array([step.batch_size for step in found.steps]), WATCHED_RUN.sampling_rate
    assert len(sizes) == WATCHED_RUN.steps
    assert sizes.mean() == pytest.approx(rate * WATCHED_RECORDS, rel=0.03)
    assert sizes.var() == pytest.approx(rate * (1 - rate) * WATCHED_RECORDS, rel=0.5)


def test_membership_is_certain_without_dp_and_near_a_guess_at_epsilon_1():
    found = infer_membership(1, "marked", 0, unwatched)
    assert 0.99 <= dpscope.epsilon(found.run, delta=DELTA) <= 1
    assert found.exposed.attack.accuracy > 0.99
    assert not is_under(found.exposed.attack, found.limit)
    assert found.private.attack.accuracy < 0.58
    assert is_under(found.private.attack, found.limit)
    assert found.private.accuracy > 0.9


def test_the_membership_attack_comes_close_to_a_weak_limit():
    found = infer_membership(8, "marked", 1, unwatched)
    assert is_under(found.private.attack, found.limit)
    assert found.private.attack.accuracy > found.limit.accuracy - 0.08


def test_a_gradient_gives_its_image_away_without_dp_and_not_at_epsilon_1():
    found = invert_gradients(1, 0, unwatched)
    np.testing.assert_allclose(found.exposed.pictures, found.originals, atol=1e-3)
    assert found.exposed.relative_error < 1e-3
    assert found.exposed.picked.accuracy == 1
    assert found.private[1].relative_error > 0.95
    assert 1 / LINE_UP < found.private[1].most_picked < 0.16
    assert found.private[1000].relative_error < 0.6
    for epsilon, each in found.private.items():
        assert dpscope.epsilon(dpscope.Gaussian(each.noise_multiplier), delta=DELTA) <= epsilon
        assert each.picked.accuracy - each.picked.margin <= each.most_picked
