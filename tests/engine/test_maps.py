import subprocess
import sys

import numpy as np
import pytest
import torch

import dpscope
from benchmarks import syncs
from dpscope.measures.epsilon import upper_epsilon
from dpscope.mechanisms import Assumptions, loss_of
from dpscope.pld.stacked import stackable
from tests import oracles
from tests.cases import MAPS, cpu_as_gpu, sweep


def singly(measure, *, sampling_rates, noise_multipliers, epochs, **assumed):
    trained = Assumptions(**assumed).for_epochs
    return [[measure(trained(q, s, epochs)) for s in noise_multipliers] for q in sampling_rates]


@pytest.mark.filterwarnings("ignore::dpscope.LooseBoundWarning")
@pytest.mark.parametrize(("settings", "delta"), MAPS.values(), ids=MAPS)
def test_maps_agree_with_single_queries(settings, delta):
    epsilons = singly(lambda run: upper_epsilon(run, delta=delta), **settings)
    np.testing.assert_allclose(dpscope.epsilon_map(**settings, delta=delta), epsilons, rtol=1e-3)
    advantages = singly(dpscope.advantage, **settings)
    np.testing.assert_allclose(dpscope.advantage_map(**settings), advantages, rtol=1e-3)


def test_never_below_the_truth():
    rates, noises = [0.001, 0.01, 0.1], [1.5, 3, 5]
    found = dpscope.epsilon_map(
        sampling_rates=rates, noise_multipliers=noises, epochs=1000, delta=1e-9
    )
    for (row, column), epsilon in np.ndenumerate(found):
        setting = rates[row], noises[column], round(1000 / rates[row])
        assert oracles.contour_delta(*setting, epsilon) <= 1e-9
        assert oracles.contour_delta(*setting, epsilon / 1.002) > 1e-9


def test_each_list_gives_an_axis():
    def shape(*settings):
        names = ("sampling_rates", "noise_multipliers", "epochs")
        return dpscope.advantage_map(**dict(zip(names, settings, strict=True))).shape

    assert shape([0.1], [1, 2], 1) == (1, 2)
    assert shape(0.1, [1, 2], [1, 2, 3]) == (2, 3)
    assert shape([0.1, 0.2], 1, np.arange(1, 4)) == (2, 3)
    assert shape([], [1, 2], 1) == (0, 2)
    over_epochs = dpscope.advantage_map(sampling_rates=0.1, noise_multipliers=2, epochs=[9, 1])
    singles = [dpscope.advantage(dpscope.DPSGD(0.1, 2, steps)) for steps in (90, 10)]
    assert over_epochs == pytest.approx(singles)


class StrictTensors(torch.overrides.TorchFunctionMode):
    """Fails on what the CPU forgives and a GPU does not, and on any loss of precision."""

    def __torch_function__(self, function, types, arguments=(), options=None):
        flat = [each for part in arguments for each in (part if type(part) is tuple else [part])]
        if function is not torch.as_tensor:
            assert not any(isinstance(each, np.ndarray) for each in flat), function
        assert function is not torch.Tensor.__array__
        result = function(*arguments, **options or {})
        if isinstance(result, torch.Tensor):
            assert result.device.type == "cpu", function
            assert result.dtype not in (torch.float32, torch.complex64), function
        return result


@pytest.mark.filterwarnings("ignore::dpscope.LooseBoundWarning")
@pytest.mark.parametrize(("settings", "delta"), MAPS.values(), ids=MAPS)
def test_every_tensor_is_double_and_on_the_chosen_device(settings, delta):
    with cpu_as_gpu(), torch.device("meta"), StrictTensors():
        found = dpscope.epsilon_map(**settings, delta=delta, device=torch.device("cpu"))
    expected = dpscope.epsilon_map(**settings, delta=delta, device="cpu")
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_a_gpu_would_seldom_wait_and_need_few_plans():
    counts = syncs.counted(size=12)
    assert 0 < counts.syncs <= syncs.MOST_SYNCS
    assert 0 < len(counts.plans) <= syncs.MOST_PLANS


@pytest.mark.parametrize(
    "assumed",
    [
        {"sampling": dpscope.WithoutReplacement()},
        {"sampling": dpscope.WithoutReplacement(), "neighbours": "replace"},
        {"sampling": "cyclic_poisson"},
        {"microbatching": True},
    ],
)
def test_other_schemes_join_a_stack(assumed):
    assert stackable(loss_of(Assumptions(**assumed).for_epochs(0.01, 2, 5)))


@pytest.mark.parametrize("baseline", [dpscope.DPSGD(0.01, 0.541515, 500), dpscope.Laplace(0.5)])
def test_the_same_epsilon_sweep_agrees_with_single_queries(baseline):
    with cpu_as_gpu(), torch.device("meta"), StrictTensors():
        found = sweep(torch.device("cpu"), baseline=baseline, progress=(progress := []).append)
    assert progress == sorted(progress)
    assert progress[0] < 0.2 < progress[-1] < 1
    for (row, column), noise in np.ndenumerate(found.noise):
        run = dpscope.DPSGD(np.geomspace(0.01, 0.9, 3)[column], noise, 500 * (row + 1))
        assert 7.96 <= dpscope.epsilon(run, delta=1e-5) <= 8
        gap = dpscope.delta_divergence(baseline, run)
        assert found.divergence[row, column] == pytest.approx(gap, abs=1e-5)
        success = 1 - dpscope.tradeoff(run, fpr=0.01)
        assert success - 1e-9 <= found.reconstruction[row, column] <= success * 1.001


def test_the_sweep_reaches_the_published_corner_and_leaves_gaps_where_it_must():
    assert sweep("cpu").divergence[-1, -1] == pytest.approx(0.1284, abs=5e-4)
    found = sweep("cpu", size=2, steps=[10, 10**8], epsilon=0.1, assumptions=Assumptions(runs=2))
    assert np.isnan(found.divergence).tolist() == [[False, False], [True, True]]
    assert np.isnan(sweep("cpu", size=2, steps=[10**8], epsilon=1e-3).noise).all()


def test_loose_cells_are_counted_in_a_warning():
    with pytest.warns(dpscope.LooseBoundWarning, match="but 1 may be"):
        dpscope.epsilon_map(
            sampling_rates=0.004, noise_multipliers=[0.02, 2], epochs=17_600, delta=1e-3
        )


def test_refusals():
    settings = {"sampling_rates": [0.1], "noise_multipliers": [1], "epochs": 1}
    with pytest.raises(ValueError, match=r"device must .*cpu.*got 'cuda:99'"):
        dpscope.advantage_map(**settings, device="cuda:99")
    with pytest.raises(ValueError, match="at most 100,000 cells, got 100,001"):
        dpscope.advantage_map(**settings | {"epochs": np.ones(100_001)})
    with pytest.raises(ValueError, match="steps must"):
        dpscope.advantage_map(**settings | {"epochs": 1e8})
    assert dpscope.advantage_map(**settings, device="mps") == dpscope.advantage_map(**settings)


def test_a_map_needs_only_numpy_scipy_and_torch():
    script = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['dp_accounting', 'streamlit', 'plotly', 'click']))\n"
        "import dpscope\n"
        "dpscope.epsilon_map(sampling_rates=[0.1], noise_multipliers=[1], epochs=1, delta=1e-5)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
