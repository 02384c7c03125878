"""Programs that reproduce a scenario's run in other libraries."""

import math

from dpscope.mechanisms import DPSGD, sensitivity, unsampled_uses
from dpscope.records.messages import counted
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.answers.assumptions import is_zeroed

_OPACUS = """\
{imports}
from opacus import GradSampleModule
from opacus.optimizers import DPOptimizer
from opacus.optimizers.utils import params
from opacus.validators import ModuleValidator
from torch import nn
from torch.utils.data import {loading}

{constants}

# A model may hold only these layers, which treat each record alone
# and keep nothing of it. No BatchNorm is safe, even a frozen one.
# Add a class of your own only if its forward meets both conditions.
LAYERS = {{
    nn.Sequential, nn.Identity, nn.Flatten, nn.Dropout, nn.Linear,
    nn.Conv1d, nn.Conv2d, nn.Embedding, nn.GroupNorm, nn.LayerNorm,
    nn.MaxPool2d, nn.AvgPool2d, nn.AdaptiveAvgPool2d,
    nn.ReLU, nn.LeakyReLU, nn.GELU, nn.SiLU, nn.Tanh, nn.Sigmoid,
}}


def validate(model, optimizer, dataset):
    for layer in model.modules():
        if (
            type(layer) not in LAYERS
            or list(layer.buffers(recurse=False))
            or layer._forward_hooks or layer._forward_pre_hooks
            or getattr(layer, "max_norm", None) is not None
            or getattr(layer, "start_dim", 1) < 1
        ):
            raise ValueError(f"{{layer}} may mix or keep records.")
    ModuleValidator.validate(model, strict=True)
    trained = {{p for p in model.parameters() if p.requires_grad}}
    if trained != set(params(optimizer)):
        raise ValueError("Optimize all trainable parameters, no others.")
    # This fails if a layer takes the batch for one of its own axes.
    model(default_collate([dataset[0]])[0])


def train(model, optimizer, loss_fn, dataset, max_grad_norm=1.0):
    validate(model, optimizer, dataset)
{loader}
    model = GradSampleModule(model, loss_reduction="sum")
    optimizer = DPOptimizer(
        optimizer,
        noise_multiplier=NOISE_MULTIPLIER,
        max_grad_norm=max_grad_norm,
        expected_batch_size=BATCH_SIZE,
    )
    optimizer.zero_grad()
    for inputs, labels in batches:
        # A loss for each record, so that no reduction can mix them.
        records = zip(model(inputs).split(1), labels.split(1), strict=True)
        sum(loss_fn(*record) for record in records).backward()
        for p in optimizer.params:  # NaN would get past the clipping.
            p.grad_sample.nan_to_num_(0, 0, 0)
        optimizer.step()
        optimizer.zero_grad()  # Or the model would keep raw gradients.
    model.to_standard_module()


{accounting}
"""
_POISSON = {
    "imports": "from itertools import chain, islice, repeat\n\n"
    "from opacus.data_loader import DPDataLoader",
    "loading": "default_collate",
    "loader": "    # make_private would round the rate to 1 / len(loader), and the\n"
    "    # sampler would round it up to a multiple of 2**-24.\n"
    "    rate = int(SAMPLE_RATE * 2**24) / 2**24\n"
    "    loader = DPDataLoader(dataset, sample_rate=rate)\n"
    "    batches = islice(chain.from_iterable(repeat(loader)), STEPS)",
}
_FIXED = {
    "imports": "from itertools import chain, repeat\n",
    "loading": "DataLoader, default_collate",
    "loader": "    # Each record must be used at most once an epoch. Batches that are\n"
    "    # drawn afresh for each step are not covered.\n"
    "    loader = DataLoader(dataset, BATCH_SIZE, shuffle=True)\n"
    "    batches = chain.from_iterable(repeat(loader, EPOCHS))",
}
_ZEROED = (
    "# This ε covers only zeroing the gradient of {}, with each\n"
    "# record used at most once an epoch. It does not cover really adding\n"
    "# or removing a record, which shifts the others between batches.\n"
)
DIFFERENCES = (
    "Opacus adds its error allowance, eps_error, to ε, so a run solved to 3 can print 3.008. "
    "dp-accounting rounds up to its grid.",
    "At a δ near 1e-12, rounding in both libraries’ Fourier transforms rivals δ. They can then "
    "print far more than this page, or less than the true ε. Quote this page’s bound.",
    "Above ε = 709, exp(ε) overflows a float, and either library can print inf.",
)
"""Why the programs can print another ε than the page."""
_NO_NOISE = '# Without noise there is no guarantee.\nepsilon = float("inf")'


def opacus(answers: Answers) -> str:
    scenario, run = answers.scenario, answers.scenario.run
    uses, parts = unsampled_uses(run), _FIXED if run.sampling == "fixed" else _POISSON
    constants: dict[str, float] = {"NOISE_MULTIPLIER": run.noise_multiplier}
    if run.sampling == "fixed":
        constants |= {"BATCH_SIZE": max(round(scenario.batch_size), 1), "EPOCHS": uses}
    else:
        constants |= {"SAMPLE_RATE": run.sampling_rate, "STEPS": run.steps}
        # A constant: dividing the update by the dataset's own size would give that size away.
        constants["BATCH_SIZE"] = float(f"{scenario.batch_size:.6g}")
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
        **parts | {"imports": f"{parts['imports']}\n{needs}".removesuffix("\n")},
        constants="\n".join(f"{name} = {value!r}" for name, value in constants.items()),
        accounting=_zeroed(run) + accounting,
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

{_zeroed(run)}{step}

accountant = dp.pld.PLDAccountant(
    dp.NeighboringRelation.{relation},
    value_discretization_interval={_one_digit(interval)},  # The grid's spacing.
)
accountant.compose(step, {_times(scenario.runs, str(count))})
epsilon = accountant.get_epsilon({scenario.delta!r})
print(epsilon)
"""


def _zeroed(run: DPSGD) -> str:
    if not is_zeroed(run.sampling, run.neighbours) or run.noise_multiplier == 0:
        return ""
    return _ZEROED.format(counted(run.group_size, "record"))


def _unaccounted(case: str) -> str:
    return f"# Opacus cannot account for {case}.\n# The dp-accounting program gives ε."


def _times(factor: int, expression: str) -> str:
    return expression if factor == 1 else f"{factor} * {expression}"


def _one_digit(value: float) -> float:
    return float(f"{value:.0e}")
