import json

import pytest
from click.testing import CliRunner

import dpscope
from dpscope_dashboard.commands.main import command


def calibrate(flags):
    return CliRunner().invoke(command, ["calibrate", *flags.split()])


def as_json(flags):
    result = calibrate(f"{flags} --format json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_noise_is_the_default():
    noise = dpscope.calibrate_noise(sampling_rate=0.01, steps=6000, epsilon=3, delta=1e-6)
    flags = "--epsilon 3 --delta 1e-6 --sampling-rate 0.01 --steps 6000"
    assert f"σ = {noise} noise multiplier" in calibrate(flags).stdout
    found = as_json(flags)
    assert (found["noise_multiplier"], found["target"]) == (noise, {"epsilon": 3, "delta": 1e-6})
    assert found["achieved"] == dpscope.epsilon(dpscope.DPSGD(0.01, noise, 6000), delta=1e-6)


def test_epochs_and_batch_size():
    assert as_json("epochs --tpr 5% --fpr 1% --sampling-rate 1e-6 --noise-multiplier 0.3 --runs 5")[
        "epochs"
    ] == dpscope.calibrate_epochs(
        sampling_rate=1e-6, noise_multiplier=0.3, tpr=0.05, fpr=0.01, runs=5
    )
    found = as_json("batch-size --advantage 0.5 --dataset-size 100 --epochs 9 --neighbours replace")
    assert found["batch_size"] == dpscope.calibrate_batch_size(
        dataset_size=100, epochs=9, noise_multiplier=1.1, advantage=0.5, neighbours="replace"
    )
    assert 0.9 <= as_json("--relative-error 0.9")["achieved"] <= 0.9045


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "exactly one of --epsilon"),
        ("--epsilon 1 --advantage 0.1", "exactly one of"),
        ("--epsilon 1 --noise-multiplier 2", "Leave out --noise-multiplier"),
        ("epochs --epsilon 1 --steps 9", "Leave out --steps"),
        ("batch-size --epsilon 1 --steps 9", "Give --epochs"),
        ("--epsilon -1", "epsilon must be"),
        ("epochs --epsilon 1e-6", "cannot be reached: even a single step"),
    ],
)
def test_bad_input_gets_a_message(flags, message):
    result = calibrate(flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
