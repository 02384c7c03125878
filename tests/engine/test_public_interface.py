"""The public names, signatures and flags. They may grow, and nothing here may change."""

import csv
import dataclasses
import inspect
import io
import pickle
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import dpscope
from dpscope.planning.calibration import Options
from dpscope_dashboard.commands.main import command

MANUAL = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")

ASSUMED = "sampling='poisson', neighbours='add_remove', group_size=1"
GRID = "*, sampling_rates, noise_multipliers, epochs"
QUERY = "query, *, records, min_entropy"

SIGNATURES = {
    "DPSGD": f"sampling_rate, noise_multiplier, steps, *, {ASSUMED}, microbatching=False",
    "DPSGD.from_training": f"*, dataset_size, batch_size, epochs, noise_multiplier, {ASSUMED}, "
    "microbatching=False",
    "Gaussian": "noise_multiplier",
    "Laplace": "scale, *, sampling_rate=1.0",
    "RandomizedResponse": "epsilon",
    "WorstCase": "epsilon, delta",
    "TruncatedPoisson": "*, dataset_size, max_batch",
    "TruncatedPoisson.suggested": "*, dataset_size, sampling_rate, steps, delta",
    "BallsInBins": "*, same_bins=False",
    "Shuffled": "*, same_order=False",
    "WithoutReplacement": "",
    "Tree": "",
    "BandedRoot": "bands",
    "BLT": "theta, omega",
    "DPFTRL": "strategy, noise_multiplier, steps, *, participations=None, separation=None, "
    "neighbours='zero_out', sampling_rate=None, dataset_size=None, max_batch=None",
    "schedule": f"*, sampling_rates, noise_multipliers, {ASSUMED}, microbatching=False",
    "best_of": "run, *, mean_runs, shape=0",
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
    "plan": "*, dataset_size, compute, min_steps, strategy=None, tuning=None, people=None, "
    "**options",
    "epsilon_map": f"{GRID}, delta, {ASSUMED}, microbatching=False, runs=1, device=None",
    "advantage_map": f"{GRID}, {ASSUMED}, microbatching=False, runs=1, device=None",
    "load_records": "path, *, label_column=None, sheet=None, folder=None",
    "load_run": "path, *, sampling=None, neighbours=None, accountant=None, dataset_size=None, "
    "batch_size=None, noise_multiplier=None",
    "audit_counts": "*, true_positives, false_negatives, false_positives, true_negatives, delta, "
    "confidence=0.95",
    "audit_one_run": "*, canaries, guesses, correct, delta, confidence=0.95",
    "load_table": "path, *, sheet=None, roles=None, label_column=None",
    "column_risks": "run, table, *, tolerances=None, fpr=0.01, confidence=0.95, "
    "covers_people=False, seed=0",
    "column_estimates": "run, table, *, columns=None, tolerances=None, covers_people=False, "
    "seed=0, progress=...",
    "profile_source": "records, *, space='pixel', region=None, sensitive=(), confidence=0.95, "
    "seed=0, lpips_weights=None, device=None, progress=..., on_stage=None",
    "load_pilots": "path",
    "train_pilots": "records, *, seed=0, device=None, progress=...",
    "Pilots": "rows, metric='accuracy', dataset_size=None",
    "Pilots.estimate": "self, *, batch_size, steps, noise_multiplier",
    "load_profile": "name_or_path",
    "SourceProfile.save": "self, path",
    "reconstruction_floor": "mechanism, profile",
    "max_record_leakage": "channel, *, record_sizes, min_entropy, progress=...",
    "least_leakage": f"{QUERY}, max_distortion, progress=...",
    "least_distortion": f"{QUERY}, max_leakage, progress=...",
}
CALIBRATION_OPTIONS = (
    "epsilon delta advantage tpr fpr relative_error profile sampling neighbours group_size runs "
    "microbatching spent success table column tolerances confidence covers_people"
)
ATTRIBUTES = {
    "Mechanism": "",
    "DPSGD": "sampling_rate noise_multiplier steps sampling neighbours group_size from_training "
    "microbatching",
    "Gaussian": "noise_multiplier",
    "Laplace": "scale sampling_rate",
    "RandomizedResponse": "epsilon",
    "WorstCase": "epsilon delta",
    "EpsilonBounds": "lower upper tight",
    "GaussianDP": "mu regret",
    "LooseBoundWarning": "",
    "Plans": "recommended economical hopeless remedies count index",
    "Plan": "batch_size steps noise_multiplier update_noise overhead mechanism",
    "Remedy": "name label asks changes plan saving",
    "Pilots": "rows metric dataset_size estimate non_private",
    "Records": "values labels notes left_out are_images table folders",
    "SourceProfile": "space confidence sample_size dimension variance peak pair_rows block_rows "
    "warnings left_out region entropy blind_rmse save shares table unused_records",
    "ReconstructionFloor": "squared_error rmse relative_error psnr",
    "RecordLeakage": "lower upper record prior ascent",
    "MechanismDesign": "lower upper channel leakage distortion worst_distortion epsilon",
}
RUN_FLAGS = (
    "sampling-rate noise-multiplier epochs steps delta dataset-size batch-size sampling "
    "neighbours group-size runs fpr max-batch participations separation strategy bands theta "
    "omega schedule unit microbatching tuning spent spent-sampling spent-microbatching run "
    "accountant"
)
DATA_FLAGS = "profile table sheet role covers-people"
FLAGS = {
    "": "host port allow-host workers no-browser lpips-weights version",
    "report": f"{RUN_FLAGS} {DATA_FLAGS} format tolerance blind-guess training-error title "
    "scenario baseline rho label-column sensitive",
    "calibrate": f"{RUN_FLAGS} {DATA_FLAGS} format tolerance epsilon advantage tpr relative-error "
    "success column",
    "claim": f"{RUN_FLAGS} rho epsilon",
    "check": f"{RUN_FLAGS} {DATA_FLAGS} format rho policy title scenario label-column",
    "plan": f"{DATA_FLAGS} format tolerance epsilon advantage tpr relative-error success column "
    "dataset-size compute min-steps people pilots device-batch delta fpr sampling neighbours "
    "group-size runs max-batch participations separation strategy bands theta omega unit "
    "microbatching tuning spent spent-sampling spent-microbatching",
    "profile": "output force space region label-column confidence seed device lpips-weights "
    "download-weights folder sheet role tolerance sensitive",
}
SHORT_FLAGS = {"profile": {"-o"}}
ARGUMENTS = {"calibrate": ["solved"], "profile": ["path"]}
DEFAULTS = {
    "": {"host": "127.0.0.1"},
    "report": {"format": "text"},
    "claim": {},
    "plan": {"format": "text"},
    "check": {"format": "text"},
    "calibrate": {"solved": "noise", "format": "text"},
    "profile": {"space": "pixel", "confidence": "0.95", "seed": "0"},
}
"""Of the flags that have one of their own. Those of a run default to `OPENING_RUN`."""
OPENING_RUN = {
    "sampling_rate": 256 / 60_000,
    "noise_multiplier": 1.1,
    "epochs": 60,
    "steps": 14_063,
    "dataset_size": 60_000,
    "delta": 1e-5,
    "sampling": "poisson",
    "neighbours": "add_remove",
    "group_size": 1,
    "runs": 1,
    "fpr": 0.01,
    "blind_guess": 0.001,
    "training_error": 0.1,
    "data": "Fashion-MNIST",
}
CHOICES = {
    ("report", "format"): "text json markdown html csv",
    ("report", "sampling"): "poisson fixed",
    ("report", "neighbours"): "add_remove replace",
    ("calibrate", "solved"): "noise epochs batch-size",
    ("calibrate", "format"): "text json",
    ("plan", "format"): "text json python",
    ("profile", "space"): "pixel region lpips features labels table",
}
FIXED = "sampling='fixed', neighbours='replace', group_size=2"
REPRS = [
    f"DPSGD(sampling_rate=0.5, noise_multiplier=1.0, steps=3, {ASSUMED})",
    f"DPSGD(sampling_rate=0.5, noise_multiplier=1.0, steps=3, {FIXED})",
    "Gaussian(noise_multiplier=2.0)",
    "Laplace(scale=2.0)",
    "Laplace(scale=2.0, sampling_rate=0.5)",
    "RandomizedResponse(epsilon=2.0)",
    "WorstCase(epsilon=2.0, delta=0.1)",
    "EpsilonBounds(lower=1.0, upper=2.0)",
    "GaussianDP(mu=1.0, regret=0.0)",
    "ReconstructionFloor(squared_error=1.0, rmse=0.5, relative_error=0.1, psnr=None)",
]


def parameters_of(name):
    """By the name that a user types, without dashes."""
    return {each.opts[0].lstrip("-"): each for each in command.commands.get(name, command).params}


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


@pytest.mark.parametrize("name", FLAGS)
def test_arguments_short_flags_and_defaults(name):
    parameters = parameters_of(name)
    spellings = [spelling for each in parameters.values() for spelling in each.opts]
    assert [each for each in spellings if each[0] != "-"] == ARGUMENTS.get(name, [])
    assert {each for each in spellings if re.match(r"-\w", each)} == SHORT_FLAGS.get(name, set())
    defaults = {key: each.to_info_dict()["default"] for key, each in parameters.items()}
    assert {key: default for key, default in defaults.items() if default} == DEFAULTS[name]
    assert not any(each.required for each in parameters.values())


@pytest.mark.parametrize(("name", "flag"), CHOICES)
def test_choices(name, flag):
    values = CHOICES[name, flag].split()
    assert [parameters_of(name)[flag].type(value) for value in values] == values


def test_a_report_without_flags_is_of_the_opening_run():
    table = CliRunner().invoke(command, ["report", "--format", "csv"]).stdout
    (row,) = csv.DictReader(io.StringIO(table))
    for name, value in OPENING_RUN.items():
        assert (row[name] if isinstance(value, str) else float(row[name])) == value, name


@pytest.mark.parametrize("text", REPRS)
def test_values_print_compare_hash_and_pickle_by_their_fields(text):
    value, twin = (eval(text, vars(dpscope)) for _ in range(2))
    assert repr(value) == text
    assert value == twin == pickle.loads(pickle.dumps(value))
    assert hash(value) == hash(twin) == hash(dataclasses.astuple(value))


def test_a_composition_prints_its_parts():
    whole = dpscope.compose(dpscope.Gaussian(2), repeat=3)
    assert repr(whole) == "Composition(parts=(Gaussian(noise_multiplier=2.0),), repeat=3)"


def test_the_manual_names_all_of_it():
    code = " ".join(re.findall("`+([^`]+)`+", MANUAL))
    spelt = " ".join([*dpscope.__all__, *ATTRIBUTES.values(), CALIBRATION_OPTIONS])
    flags = {f"--{flag}" for flags in FLAGS.values() for flag in flags.split()}
    assert {*spelt.split(), *flags} - set(re.findall(r"--[\w-]+|\w+", code)) == set()
