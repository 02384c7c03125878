"""Lessons that train models: DP-SGD, membership inference and gradient inversion.

Their work runs in the background and imports its module there, because that loads torch.
"""

import dataclasses

from dpscope.core.progress import Progress
from dpscope.lessons import experiments
from dpscope.lessons.experiments import LINE_UP, WATCHED_RUN, GradientInversion, Membership, Watched
from dpscope.lessons.scoring import DELTA
from dpscope.measures.epsilon import upper_epsilon
from dpscope_dashboard.answers.statements import describe
from dpscope_dashboard.pages.learn import figures
from dpscope_dashboard.pages.learn.settings import LearnState
from dpscope_dashboard.pages.learn.slide import (
    BANDS,
    Fact,
    against,
    ceiling,
    measured,
    percent,
    slide,
    strips,
    waiting,
)
from dpscope_dashboard.session.jobs import STUDIES
from dpscope_dashboard.text.rounding import about, setting, up
from dpscope_dashboard.ui.cards import panel, pictured
from dpscope_dashboard.ui.nodes import Node

DPSGD_SETUP = (
    f"Three models of different sizes learn from {experiments.WATCHED_RECORDS:,} handwritten "
    "digits. Each step samples, clips, adds noise and updates."
)
MEMBERSHIP_SETUP = (
    f"{experiments.MODELS:,} small models train with a planted record, and as many without. The "
    "attacker says “with” when a model’s loss on that record is low."
)
INVERSION_SETUP = (
    "A client sends a server the gradient of one image. The server inverts it, and tries to pick "
    f"the image from a line-up of {LINE_UP}."
)
_MNIST = "The digits are MNIST’s, by Yann LeCun and Corinna Cortes."
_AT_DELTA = f"δ = {setting(DELTA)}"


def dpsgd(state: LearnState) -> Node:
    step, clip, seed = state.settings.lesson.values

    def work(progress: Progress) -> Watched:
        from dpscope.lessons.training_steps import watch_training

        return watch_training(clip, seed, progress)

    status = state.session.jobs(STUDIES).poll(("dpsgd", clip, seed), work)
    if (found := status.result) is None:
        return waiting("Training three models", status)
    stages, sigma = found.steps[step - 1], WATCHED_RUN.noise_multiplier
    epsilon = up(upper_epsilon(dataclasses.replace(WATCHED_RUN, steps=step), delta=DELTA))
    sizes = (
        Fact(
            f"Pull ÷ noise, {model.size:,} weights",
            f"{model.pull / model.noise:.2f}",
            f"measured: {about(model.pull)} ÷ {about(model.noise)}",
        )
        for model in found.models
    )
    pictures = strips(
        (f"1. Sample: {stages.batch_size} records join this batch", stages.batch),
        (
            f"2. Clip and sum their gradients: {stages.clipped_share:.0%} were too long",
            stages.clipped_sum,
        ),
        (f"3. Add noise of standard deviation {setting(sigma * clip)}", stages.noisy_sum),
        ("4. Update the weights for each digit, 0 to 9", stages.weights),
    )
    return slide(
        [Fact(f"Each model, after step {step}", f"ε ≤ {epsilon}", f"at {_AT_DELTA}"), *sizes],
        [
            panel(f"Step {step} of the smallest model", pictures),
            pictured("Measured accuracy", figures.learning_figure(found.models, step)),
        ],
        f"One record pulls a step by at most the clipping norm, {setting(clip)}, however many "
        f"weights there are. The noise in every direction is {sigma} times that norm. ε depends on "
        "their ratio, so the norm and the model’s size change accuracy, and never ε.",
        f"Poisson sampling, {describe(WATCHED_RUN)}. Releasing all three models would cost "
        "more. The pull is the longest clipped gradient among the first records of "
        f"every batch. ε covers rows 3 and 4 only. {_MNIST}",
    )


def membership(state: LearnState) -> Node:
    planted, epsilon, seed = state.settings.lesson.values

    def work(progress: Progress) -> Membership:
        from dpscope.lessons.membership import infer_membership

        return infer_membership(epsilon, planted, seed, progress)

    status = state.session.jobs(STUDIES).poll(state.settings.lesson, work)
    if (found := status.result) is None:
        return waiting(f"Training {4 * experiments.MODELS:,} models", status)
    exposed, private = found.exposed.attack, found.private.attack
    bare = (
        f"Without DP the attack is right {percent(exposed.accuracy)} of the time"
        if exposed.accuracy - exposed.margin > 0.5
        else f"Even without DP, the attack’s {percent(exposed.accuracy)} is level with guessing"
    )
    caveat = " A weak attack on one record is no proof of privacy." if planted == "ordinary" else ""
    attacks = {f"ε = {setting(epsilon)}": private, "Without DP": exposed}
    return slide(
        [
            measured("The attack without DP", exposed),
            measured(f"The attack at ε = {setting(epsilon)}", private),
            ceiling("The limit", found.limit.accuracy),
            Fact(
                "The models’ accuracy with DP",
                percent(found.private.accuracy),
                f"measured, and {percent(found.exposed.accuracy)} without",
            ),
        ],
        [
            pictured(
                "What the attacker sees with DP",
                figures.outputs_figure(
                    found.private.scores,
                    "Trained with it",
                    "Without",
                    axis="Log-odds of the record’s label",
                    of="models",
                ),
            ),
            pictured(BANDS, figures.attack_figure(attacks, {"Limit with DP": found.limit})),
        ],
        f"{bare}. With DP-SGD at ε = {setting(epsilon)} it is right "
        f"{against(private, found.limit.accuracy)}.{caveat}",
        f"Each linear model tells 3 from 7, on its own draw of {experiments.MODEL_RECORDS} small "
        f"images. The outlier has ink only in its corners. Poisson sampling, "
        f"{describe(found.run)}, {_AT_DELTA}. Guessing is right half the time. {_MNIST}",
    )


def inversion(state: LearnState) -> Node:
    epsilon, seed = state.settings.lesson.values

    def work(progress: Progress) -> GradientInversion:
        from dpscope.lessons.gradient_inversion import invert_gradients

        return invert_gradients(epsilon, seed, progress)

    status = state.session.jobs(STUDIES).poll(state.settings.lesson, work)
    if (found := status.result) is None:
        return waiting("Inverting gradients", status)
    exposed, private, here = found.exposed, found.private[epsilon], f"ε = {setting(epsilon)}"
    pictures = strips(
        ("The records", found.originals),
        ("Inverted from the bare gradient", exposed.pictures),
        (f"Inverted after clipping and noise for {here}", private.pictures),
        ("A blind guess: the mean image", found.blind_guess),
    )
    note = "of a blind guess’s, measured"
    return slide(
        [
            Fact("Error without noise", percent(exposed.relative_error), note),
            Fact(f"Error at {here}", percent(private.relative_error), note),
            measured(f"The line-up at {here}", private.picked),
            ceiling("The limit", private.most_picked),
        ],
        [
            panel("What the server gets back", pictures),
            pictured("The line-up, with 95% margins", figures.line_up_figure(found, epsilon)),
        ],
        f"A bare gradient gives its image back with {percent(exposed.relative_error)} of a blind "
        f"guess’s error. At {here} that error is {percent(private.relative_error)}, and the server "
        f"picks the right image {against(private.picked, private.most_picked)}.",
        f"A linear layer’s gradient is its input times its error. One step on one record, "
        f"σ = {setting(private.noise_multiplier)}, {_AT_DELTA}, {experiments.TARGETS} targets. "
        "ε compares a record with none: between two given images it is larger. "
        f"Guessing picks right {1 / LINE_UP:.0%} of the time. The images are Fashion-MNIST’s, by "
        "Zalando Research.",
    )
