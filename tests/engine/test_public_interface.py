"""The public names, signatures and flags. They may grow, and nothing here may change."""

import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import dpscope
from dpscope.planning.calibration import Options
from dpscope_dashboard.cli import command

MANUAL = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")

ASSUMED = "sampling='poisson', neighbours='add_remove', group_size=1"
GRID = "*, sampling_rates, noise_multipliers, epochs"
QUERY = "query, *, records, min_entropy"

SIGNATURES = {
    "DPSGD": f"sampling_rate, noise_multiplier, steps, *, {ASSUMED}",
    "DPSGD.from_training": f"*, dataset_size, batch_size, epochs, noise_multiplier, {ASSUMED}",
    "Gaussian": "noise_multiplier",
    "Laplace": "scale",
    "RandomizedResponse": "epsilon",
    "WorstCase": "epsilon, delta",
    "compose": "*mechanisms, repeat=1",
    "epsilon": "mechanism, *, delta",
    "epsilon_bounds": "mechanism, *, delta",
    "gaussian_dp": "mechanism",
    "tradeoff": "mechanism, *, fpr",
    "advantage": "mechanism",
    "information_leakage": "mechanism",
    "delta_divergence": "a, b, *, hyper_prior='uniform'",
    "max_information": "mechanism, *, dataset_size, beta=0.025",
    "risk_bound": "mechanism, *, dataset_size, training_error, confidence=0.95, posterior_kl=0",
    "calibrate_noise": "*, sampling_rate, steps, **options",
    "calibrate_epochs": "*, sampling_rate, noise_multiplier, **options",
    "calibrate_batch_size": "*, dataset_size, epochs, noise_multiplier, **options",
    "epsilon_map": f"{GRID}, delta, {ASSUMED}, runs=1, device=None",
    "advantage_map": f"{GRID}, {ASSUMED}, runs=1, device=None",
    "load_records": "path, *, label_column=None",
    "profile_source": "records, *, space='pixel', region=None, confidence=0.95, seed=0, "
    "lpips_weights=None, device=None, progress=...",
    "load_profile": "name_or_path",
    "SourceProfile.save": "self, path",
    "reconstruction_floor": "mechanism, profile",
    "max_record_leakage": "channel, *, record_sizes, min_entropy, progress=...",
    "least_leakage": f"{QUERY}, max_distortion, progress=...",
    "least_distortion": f"{QUERY}, max_leakage, progress=...",
}
CALIBRATION_OPTIONS = (
    "epsilon delta advantage tpr fpr relative_error profile sampling neighbours group_size runs"
)
ATTRIBUTES = {
    "Mechanism": "",
    "DPSGD": "sampling_rate noise_multiplier steps sampling neighbours group_size from_training",
    "Gaussian": "noise_multiplier",
    "Laplace": "scale",
    "RandomizedResponse": "epsilon",
    "WorstCase": "epsilon delta",
    "EpsilonBounds": "lower upper tight",
    "GaussianDP": "mu regret",
    "LooseBoundWarning": "",
    "Records": "values labels notes left_out are_images",
    "SourceProfile": "space confidence sample_size dimension variance peak pair_rows block_rows "
    "warnings left_out region entropy blind_rmse save",
    "ReconstructionFloor": "squared_error rmse relative_error psnr",
    "RecordLeakage": "lower upper record prior ascent",
    "MechanismDesign": "lower upper channel leakage distortion worst_distortion epsilon",
}
RUN_FLAGS = (
    "sampling-rate noise-multiplier epochs steps delta dataset-size batch-size sampling "
    "neighbours group-size runs fpr profile format"
)
FLAGS = {
    "": "host port allow-host no-browser lpips-weights version",
    "report": f"{RUN_FLAGS} blind-guess training-error title scenario baseline",
    "calibrate": f"{RUN_FLAGS} epsilon advantage tpr relative-error",
    "profile": "output force space region label-column confidence seed device lpips-weights "
    "download-weights",
}


def signature_of(name):
    """Without types. A default that is a function is spelt "..."."""
    owner, _, member = name.partition(".")
    found = getattr(dpscope, owner)
    parameters = inspect.signature(getattr(found, member) if member else found).parameters
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters.values()])
    return re.sub("<function .*?>", "...", str(bare)[1:-1])


def test_the_names():
    assert set(dpscope.__all__) == {name.partition(".")[0] for name in SIGNATURES | ATTRIBUTES}
    assert Options.__optional_keys__ == set(CALIBRATION_OPTIONS.split())
    assert {"", *command.commands} == FLAGS.keys()


@pytest.mark.parametrize("name", SIGNATURES)
def test_signatures(name):
    assert signature_of(name) == SIGNATURES[name]


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_attributes(name):
    kind = getattr(dpscope, name)
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    own = {*dir(kind), *(field.name for field in fields)} - set(dir(Warning))
    assert {each for each in own if not each.startswith("_")} == set(ATTRIBUTES[name].split())


@pytest.mark.parametrize("name", FLAGS)
def test_flags(name):
    options = (flag for each in command.commands.get(name, command).params for flag in each.opts)
    assert {flag[2:] for flag in options if flag.startswith("--")} == set(FLAGS[name].split())


def test_the_manual_names_all_of_it():
    code = " ".join(re.findall("`+([^`]+)`+", MANUAL))
    spelt = " ".join([*dpscope.__all__, *ATTRIBUTES.values(), CALIBRATION_OPTIONS])
    flags = {f"--{flag}" for flags in FLAGS.values() for flag in flags.split()}
    assert {*spelt.split(), *flags} - set(re.findall(r"--[\w-]+|\w+", code)) == set()
