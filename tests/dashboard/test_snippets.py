"""The programs on the Code tab, run as they are."""

import pytest
import torch
from opacus.optimizers import DPOptimizer

from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.wording import snippets
from dpscope_dashboard.work.answers import answer

# Opacus warns of its own defaults and hooks.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SHORT = {"sampling_rate": 0.05, "noise_multiplier": 2, "epochs": 4}
BOTH = [
    {},
    {"noise_multiplier": 0},
    {"sampling_rate": 0.001, "noise_multiplier": 5, "epochs": 3, "delta": 1e-7},
    SHORT | {"runs": 3},
    SHORT | {"sampling_rate": 1},
    SHORT | {"sampling": "fixed", "neighbours": "replace", "group_size": 2, "runs": 2},
]
NOT_OPACUS = [SHORT | {"neighbours": "replace"}, SHORT | {"group_size": 3}]


def run(snippet, **settings):
    names = {}
    exec(snippet(answer(Scenario(**settings))), names)
    return names


@pytest.mark.parametrize("settings", BOTH + NOT_OPACUS, ids=str)
def test_dp_accounting_prints_our_epsilon(settings, capsys):
    run(snippets.dp_accounting, **settings)
    expected = answer(Scenario(**settings)).epsilon
    assert float(capsys.readouterr().out) == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("settings", BOTH, ids=str)
def test_opacus_prints_our_epsilon(settings, capsys):
    run(snippets.opacus, **settings)
    expected = answer(Scenario(**settings)).epsilon
    assert float(capsys.readouterr().out) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("settings", NOT_OPACUS, ids=str)
def test_opacus_gives_no_epsilon_for_what_it_cannot_count(settings):
    assert "epsilon" not in run(snippets.opacus, **settings)


@pytest.mark.parametrize(("sampling", "steps"), [("poisson", 67), ("fixed", 80)])
def test_opacus_trains_with_the_runs_settings(sampling, steps, monkeypatch):
    torch.manual_seed(0)
    batches, noises, step = [], set(), DPOptimizer.step

    def counted_step(optimizer):
        noises.add(optimizer.noise_multiplier)
        step(optimizer)

    def loss_fn(outputs, labels):
        batches.append(len(labels))
        return torch.nn.functional.cross_entropy(outputs, labels)

    monkeypatch.setattr(DPOptimizer, "step", counted_step)
    settings = {"sampling_rate": 0.3, "dataset_size": 200, "epochs": 20, "noise_multiplier": 3}
    train = run(snippets.opacus, **settings, sampling=sampling)["train"]
    inputs, model = torch.randn(200, 2), torch.nn.Linear(2, 2)
    labels = (inputs[:, 0] > 0).long()
    dataset = torch.utils.data.TensorDataset(inputs, labels)
    train(model, torch.optim.SGD(model.parameters(), lr=0.5), loss_fn, dataset)
    assert (len(batches), noises) == (steps, {3})
    assert sum(batches) == pytest.approx(20 * 200, rel=0.05 if sampling == "poisson" else 0)
    assert (model(inputs).argmax(1) == labels).float().mean() > 0.9
