"""Programs that reproduce a scenario's run in other libraries."""

import math

from dpscope.mechanisms import sensitivity, unsampled_uses
from dpscope_dashboard.work.answers import Answers

_OPACUS = """\
{imports}
from opacus import GradSampleModule
from opacus.optimizers import DPOptimizer

{constants}


def train(model, optimizer, loss_fn, dataset, max_grad_norm=1.0):
{loader}
    model = GradSampleModule(model)
    optimizer = DPOptimizer(
        optimizer,
        noise_multiplier=NOISE_MULTIPLIER,
        max_grad_norm=max_grad_norm,
        expected_batch_size={batch},
    )
    for inputs, labels in batches:
        optimizer.zero_grad()
        loss_fn(model(inputs), labels).backward()
        optimizer.step()


{accounting}
"""
_POISSON = {
    "imports": "from itertools import chain, islice, repeat\n\n"
    "from opacus.data_loader import DPDataLoader",
    "loader": "    # make_private would round the rate to 1 / len(loader).\n"
    "    loader = DPDataLoader(dataset, sample_rate=SAMPLE_RATE)\n"
    "    batches = islice(chain.from_iterable(repeat(loader)), STEPS)",
    "batch": "SAMPLE_RATE * len(dataset)",
}
_FIXED = {
    "imports": "from itertools import chain, repeat\n\nfrom torch.utils.data import DataLoader",
    "loader": "    loader = DataLoader(dataset, BATCH_SIZE, shuffle=True)\n"
    "    batches = chain.from_iterable(repeat(loader, EPOCHS))",
    "batch": "BATCH_SIZE",
}
_NO_NOISE = '# Without noise there is no guarantee.\nepsilon = float("inf")'


def opacus(answers: Answers) -> str:
    scenario, run = answers.scenario, answers.scenario.run
    uses, parts = unsampled_uses(run), _FIXED if run.sampling == "fixed" else _POISSON
    constants: dict[str, float] = {"NOISE_MULTIPLIER": run.noise_multiplier}
    if run.sampling == "fixed":
        constants |= {"BATCH_SIZE": max(round(scenario.batch_size), 1), "EPOCHS": uses}
    else:
        constants |= {"SAMPLE_RATE": run.sampling_rate, "STEPS": run.steps}
    count = _times(scenario.runs, "EPOCHS" if run.sampling == "fixed" else "STEPS")

    needs = ""
    if run.noise_multiplier == 0:
        accounting = f"{_NO_NOISE}\nprint(epsilon)"
    elif uses:
        needs = "from opacus.accountants.analysis.gdp import eps_from_mu"
        accounting = (
            "# With no credit for sampling, training is one Gaussian mechanism.\n"
            f"mu = {_times(sensitivity(run), f'({count}) ** 0.5')} / NOISE_MULTIPLIER\n"
            f"epsilon = eps_from_mu(mu=mu, delta={scenario.delta!r})\nprint(epsilon)"
        )
        if not 0 < answers.epsilon < 500:
            needs, accounting = "", _unaccounted("an ε of 0 or above 500")
    elif sensitivity(run) > 1:
        accounting = _unaccounted("replaced records or groups")
    else:
        needs = "from opacus.accountants import PRVAccountant"
        accounting = (
            "accountant = PRVAccountant()\n"
            f"accountant.history = [(NOISE_MULTIPLIER, SAMPLE_RATE, {count})]\n"
            f"epsilon = accountant.get_epsilon({scenario.delta!r}, "
            f"eps_error={_one_digit(max(answers.epsilon / 200, 1e-4))})\nprint(epsilon)"
        )
    return _OPACUS.format(
        **parts | {"imports": f"{parts['imports']}\n{needs}".strip()},
        constants="\n".join(f"{name} = {value!r}" for name, value in constants.items()),
        accounting=accounting,
    )


def dp_accounting(answers: Answers) -> str:
    scenario, run = answers.scenario, answers.scenario.run
    uses, relation = unsampled_uses(run), "ADD_OR_REMOVE_ONE"
    imports, count = "import dp_accounting as dp", uses or run.steps
    q, sigma, size = run.sampling_rate, run.noise_multiplier, run.group_size
    if sigma == 0:
        return f"{_NO_NOISE}\nprint(epsilon)\n"
    if uses:
        shrunk = f"{sigma!r} / {sensitivity(run)}" if sensitivity(run) > 1 else repr(sigma)
        step = (
            "# With no credit for sampling, each pass is one Gaussian mechanism.\n"
            f"step = dp.GaussianDpEvent({shrunk})"
        )
    elif size > 1:
        imports += "\nfrom scipy.stats import binom"
        step = (
            f"# How many of a person's records join a step.\ncounts = range({size} + 1)\n"
            f"chances = binom.pmf(counts, {size}, {q!r})\n"
            f"step = dp.dp_event.MixtureOfGaussiansDpEvent({sigma!r}, counts, chances)"
        )
    else:
        relation = "REPLACE_ONE" if run.neighbours == "replace" else relation
        step = (
            f"noise = dp.GaussianDpEvent({sigma!r})\nstep = dp.PoissonSampledDpEvent({q!r}, noise)"
        )
    # About a twentieth of one step's loss. The default is far too coarse or fine for some runs.
    scale = min(answers.epsilon, 5 * math.sqrt(answers.epsilon))
    interval = max(scale / (100 * math.sqrt(count * scenario.runs)), 1e-6)
    return f"""\
{imports}

{step}

accountant = dp.pld.PLDAccountant(
    dp.NeighboringRelation.{relation},
    value_discretization_interval={_one_digit(interval)},  # Finer is tighter.
)
accountant.compose(step, {_times(scenario.runs, str(count))})
epsilon = accountant.get_epsilon({scenario.delta!r})
print(epsilon)
"""


def _unaccounted(case: str) -> str:
    return f"# Opacus cannot account for {case}.\n# The dp-accounting program gives ε."


def _times(factor: int, expression: str) -> str:
    return expression if factor == 1 else f"{factor} * {expression}"


def _one_digit(value: float) -> float:
    return float(f"{value:.0e}")
