"""Exercises for the lessons on training, and on what a trained model gives away."""

import dataclasses
from random import Random

from dpscope.lessons import error_floor, overfitting
from dpscope.lessons.exercises.kinds import (
    Goal,
    Pick,
    Prediction,
    Setter,
    drawn,
    spelt_down,
    spelt_up,
)
from dpscope.lessons.experiments import LINE_UP, WATCHED_RUN, membership_run
from dpscope.lessons.same_epsilon import most_caught
from dpscope.lessons.scoring import DELTA, gaussian_noise, limit_of
from dpscope.lessons.subsampling import sampled_epoch
from dpscope.measures.epsilon import upper_epsilon
from dpscope.mechanisms import DPSGD, Gaussian


def _noise_for_a_norm(random: Random) -> Prediction:
    clip = drawn(random, 0.2, 20)
    return Prediction(
        question=f"The noise multiplier is {WATCHED_RUN.noise_multiplier} and the clipping norm is "
        f"{clip:g}. What is the standard deviation of the noise on each weight’s gradient?",
        truth=WATCHED_RUN.noise_multiplier * clip,
        why="The noise is their product. It grows with the norm, which is why ε does not.",
        values={"clip": clip},
    )


def _step_for_a_budget(random: Random) -> Goal:
    return Goal(
        task="Move through the run until ε is",
        control="step",
        solution=random.randint(25, 95),
        figure=lambda step: upper_epsilon(
            dataclasses.replace(WATCHED_RUN, steps=step), delta=DELTA
        ),
        spell=spelt_up,
        width=0.03,
        why="Every step is a release. ε grows roughly with the square root of their number.",
        values={"step": 5},
    )


def _shuffled_epsilon(random: Random) -> Prediction:
    batches, noise = random.randint(10, 100), random.randint(10, 30) / 20
    epsilon = upper_epsilon(Gaussian(noise), delta=DELTA)
    return Prediction(
        question=f"With σ = {noise:g}, one step on all the data has ε ≤ {spelt_up(epsilon)}. Now "
        f"the data is shuffled into {batches} batches. What ε is guaranteed for that epoch?",
        truth=epsilon,
        tolerance=0.2,
        spell=spelt_up,
        why="The target is still in exactly one step, and the guarantee takes no credit for the "
        "shuffle. Only random sampling can leave it out.",
        values={"batches": batches, "noise": noise},
    )


def _batches_for_a_budget(random: Random) -> Goal:
    noise = random.randint(14, 30) / 20
    return Goal(
        task="Change the number of batches until ε under Poisson sampling is",
        control="batches",
        solution=random.randint(20, 80),
        figure=lambda batches: upper_epsilon(sampled_epoch(batches, noise), delta=DELTA),
        spell=spelt_up,
        width=0.05,
        why="With smaller batches, any one step is less likely to hold the target.",
        values={"batches": 2, "noise": noise},
    )


def _reported_attack(random: Random) -> Pick:
    epsilon = drawn(random, 1, 4)
    limit, is_over = limit_of(membership_run(epsilon)).accuracy, random.random() < 0.5
    reported = limit + 0.15 if is_over else (0.5 + limit) / 2
    return Pick(
        question=f"A team trains these models at ε = {epsilon:g}. An audit of a million of them "
        f"finds an attack that is right {reported:.0%} of the time. What follows?",
        options=("The training has a bug", "The claim may be true", "The claim is proved"),
        truth=0 if is_over else 1,
        why=f"This run’s limit is {spelt_up(100 * limit)}%. An attack above it refutes the "
        "claim. One below it proves nothing, because a better one may exist.",
        values={"epsilon": epsilon},
    )


def _epsilon_against_membership(random: Random) -> Goal:
    return Goal(
        task="Move ε until the limit on any attack is",
        control="epsilon",
        solution=drawn(random, 3, 15),
        figure=lambda epsilon: 100 * limit_of(membership_run(epsilon)).accuracy,
        spell=spelt_up,
        unit="%",
        width=0.02,
        why="The limit comes from the run’s whole trade-off curve, and not from its ε alone.",
        values={"epsilon": 1},
    )


def _most_picked(epsilon: float) -> float:
    return most_caught(DPSGD(1, gaussian_noise(epsilon), 1), 1 / LINE_UP)


def _line_up(random: Random) -> Pick:
    epsilon = drawn(random, 0.5, 60)
    limit = _most_picked(epsilon)
    return Pick(
        question=f"The gradient is clipped and noised for ε = {epsilon:g}. How often can the best "
        f"server pick the image from a line-up of {LINE_UP}?",
        options=(
            "At most 30% of the time",
            "The limit is from 30% to 90%",
            "The limit is over 90%",
        ),
        truth=(limit > 0.3) + (limit > 0.9),
        why=f"It is {spelt_up(100 * limit)}%: the trade-off curve at a blind guess’s chance.",
        values={"epsilon": epsilon},
    )


def _epsilon_against_the_line_up(random: Random) -> Goal:
    return Goal(
        task="Move ε until the limit on picking the image is",
        control="epsilon",
        solution=drawn(random, 3, 10),
        figure=lambda epsilon: 100 * _most_picked(epsilon),
        spell=spelt_up,
        unit="%",
        width=0.06,
        why="A server can pick an image out long before it can draw it.",
        values={"epsilon": 1},
    )


def _exact_copy(random: Random) -> Pick:
    epsilon, answers = drawn(random, 15, 100), random.randint(3, 40)
    bits = error_floor.leaked_bits(epsilon)
    return Pick(
        question=f"A record is {answers} fair yes-or-no answers. At ε = {epsilon:g}, its release "
        f"leaks at most {spelt_up(bits)} bits. Does that rule out an attacker who is always "
        "right?",
        options=("Yes", "No"),
        truth=0 if error_floor.floor_of(epsilon, answers) else 1,
        why=f"Being always right takes all {answers} bits. With fewer there is a floor. With more "
        "there is no guarantee, although the attack may still err.",
        values={"epsilon": epsilon, "answers": answers},
    )


def _epsilon_for_a_floor(random: Random) -> Goal:
    answers = random.randint(20, 60)
    return Goal(
        task="Move ε until the floor on wrong answers is",
        control="epsilon",
        solution=drawn(random, 8, 20),
        figure=lambda epsilon: 100 * error_floor.floor_of(epsilon, answers),
        spell=spelt_down,
        unit="%",
        width=0.04,
        why="All the answers share the leaked bits, so even a large ε leaves a floor.",
        values={"epsilon": 1, "answers": answers},
    )


def _accuracy_on_new_records(random: Random) -> Prediction:
    rules = 10 * random.randint(5, 100)
    return Prediction(
        question=f"Without DP, the learner keeps the best of {rules:,} coin-tossing rules, which "
        "looks good in training. What share of new records will it get right?",
        truth=50,
        unit="%",
        tolerance=1,
        why="The labels are coin tosses. Its training accuracy was luck, and luck does not last.",
        values={"rules": rules},
    )


def _epsilon_for_a_gap(random: Random) -> Goal:
    return Goal(
        task="Lower ε until the limit on the gap, in points, is",
        control="epsilon",
        solution=drawn(random, 0.04, 0.4),
        figure=lambda epsilon: 100 * overfitting.gap_limit(epsilon),
        spell=spelt_up,
        width=0.1,
        why="While ε is small the limit is about ε ÷ 2, however many rules are tried.",
        values={"epsilon": 0.8},
    )


EXERCISES: dict[str, tuple[Setter, ...]] = {
    "dpsgd": (_noise_for_a_norm, _step_for_a_budget),
    "subsampling": (_shuffled_epsilon, _batches_for_a_budget),
    "membership": (_reported_attack, _epsilon_against_membership),
    "leakage": (_line_up, _epsilon_against_the_line_up),
    "floor": (_exact_copy, _epsilon_for_a_floor),
    "overfitting": (_accuracy_on_new_records, _epsilon_for_a_gap),
}
