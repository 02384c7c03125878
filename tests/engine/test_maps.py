import subprocess
import sys

import numpy as np
import pytest
import torch

import dpscope
from dpscope.accounting.epsilon import upper_epsilon
from dpscope.planning.assumptions import Assumptions
from tests import oracles
from tests.cases import MAPS


def singly(measure, *, sampling_rates, noise_multipliers, epochs, **assumed):
    trained = Assumptions(**assumed).trained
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
    with torch.device("meta"), StrictTensors():
        assert dpscope.epsilon_map(**settings, delta=delta, device="cpu").min() >= 0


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
