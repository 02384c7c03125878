"""Each lesson's exercises. A seed gives their numbers, and the accountant their answers."""

from random import Random

from dpscope.lessons.exercises import on_counts, on_sums, on_training
from dpscope.lessons.exercises.kinds import Exercise

EXERCISES = on_counts.EXERCISES | on_training.EXERCISES | on_sums.EXERCISES
"""By the lesson's name."""


def exercise(lesson: str, number: int, seed: int) -> Exercise:
    """`number` counts from 1."""
    return EXERCISES[lesson][number - 1](Random(f"{lesson} {number} {seed}"))
