"""Exercises for the lessons on noisy counts."""

import math
from decimal import Decimal
from random import Random

from dpscope.lessons import budget, composition, one_count, same_epsilon
from dpscope.lessons.budget import simple_sum
from dpscope.lessons.exercises.kinds import Goal, Pick, Prediction, Setter, drawn, spelt_up
from dpscope.lessons.failure_chance import chance_of_exposure
from dpscope.lessons.scoring import DELTA, limit_of
from dpscope.measures.epsilon import upper_epsilon
from dpscope.mechanisms import Laplace, RandomizedResponse, compose


def _best_guess(random: Random) -> Prediction:
    epsilon = drawn(random, 0.3, 3)
    return Prediction(
        question=f"At ε = {epsilon:g}, an attacker guesses one person’s answer from even odds. At "
        "most what share of such guesses are right?",
        truth=100 * limit_of(RandomizedResponse(epsilon)).accuracy,
        unit="%",
        tolerance=2,
        spell=spelt_up,
        why="An output can shift even odds to exp(ε) to 1, which is a chance of "
        "exp(ε) ÷ (1 + exp(ε)).",
        values={"epsilon": epsilon},
    )


def _error_of_a_count(random: Random) -> Goal:
    return Goal(
        task="Move ε until the noisy count’s error, in people, is",
        control="epsilon",
        solution=drawn(random, 0.08, 0.6),
        figure=lambda epsilon: math.sqrt(2) / epsilon,
        width=0.1,
        why="Laplace noise errs by √2 ÷ ε, however many people there are.",
        values={"epsilon": 2},
    )


def _more_people(random: Random) -> Pick:
    people, times = 100 * random.randint(1, 9), random.choice((3, 4, 5, 10))
    is_central = random.random() < 0.5
    return Pick(
        question=f"The survey grows from {people} people to {people * times**2:,}. What happens to "
        f"the error of {'the noisy count' if is_central else 'randomized response'}, in people?",
        options=("It stays the same", f"It grows {times} times", f"It grows {times**2} times"),
        truth=0 if is_central else 1,
        why="A curator adds noise once. Under randomized response everyone adds their own, and "
        "independent errors grow with the square root of their number.",
        values={"people": people * times**2},
    )


def _answers_given(random: Random) -> Prediction:
    allowed = random.randint(5, 99) / 10
    return Prediction(
        question=f"The budget is ε = {allowed:g}, and each query costs {budget.COST}. An analyst "
        "asks 200 times. How many answers do they get?",
        truth=_answered(allowed),
        why="The curator adds up ε, and refuses the first query that would overspend.",
        values={"budget": allowed, "queries": 200},
    )


def _budget_for_an_error(random: Random) -> Goal:
    def error(allowed: float) -> float:
        answers = _answered(allowed)
        return math.sqrt(2 / answers) / budget.COST if answers else math.inf

    return Goal(
        task="Move the budget until the error with it, in people, is",
        control="budget",
        solution=random.randint(10, 45) / 5,
        figure=error,
        width=0.08,
        why="The error of a mean falls with the square root of the answers, so half the error "
        "takes four times the budget.",
        values={"budget": 0.4, "queries": 200},
    )


def _answered(allowed: float) -> int:
    return int(Decimal(str(allowed)) // Decimal(str(budget.COST)))


def _simple_total(random: Random) -> Prediction:
    queries, epsilon = random.randint(12, 90), random.randint(2, 40) / 100
    return Prediction(
        question=f"{queries} queries each have ε = {epsilon:g}. What total ε holds with δ = 0?",
        truth=simple_sum(epsilon, queries),
        why="Pure ε values add up. Tight accounting gives less only by allowing a small δ.",
        values={"queries": queries, "epsilon": epsilon},
    )


def _queries_for_a_total(random: Random) -> Goal:
    epsilon = random.randint(5, 30) / 100
    return Goal(
        task="Change the number of queries until tight accounting gives an ε",
        control="queries",
        solution=random.randint(30, 90),
        figure=lambda count: upper_epsilon(
            compose(Laplace(1 / epsilon), repeat=count), delta=DELTA
        ),
        spell=spelt_up,
        width=0.04,
        why="At first the total grows with the number of queries, and later more like its root.",
        values={"queries": 5, "epsilon": epsilon},
    )


def _cost_of_groups(random: Random) -> Prediction:
    groups, overlap = random.randint(6, 30), random.randint(1, 5)
    return Prediction(
        question=f"There are {groups} groups, and each person is in {overlap}. What ε do all the "
        "counts cost together?",
        truth=simple_sum(composition.GROUP_EPSILON, overlap),
        why="Only the counts that one person can move add up.",
        values={"groups": groups, "overlap": overlap},
    )


def _overlap_for_a_cost(random: Random) -> Goal:
    return Goal(
        task="Change the groups a person is in until the ε for one person is",
        control="overlap",
        solution=random.randint(2, 5),
        figure=lambda overlap: simple_sum(composition.GROUP_EPSILON, overlap),
        width=0.1,
        why=f"Each group that a person is in adds {composition.GROUP_EPSILON}.",
        values={"groups": random.randint(6, 30), "overlap": 1},
    )


def _after_a_transformation(random: Random) -> Pick:
    name, epsilon = random.choice(list(one_count.TRANSFORMS)), drawn(random, 0.5, 3)
    transform = one_count.TRANSFORMS[name]
    how = ", by taking a cube root" if transform.reversible else ""
    return Pick(
        question=f"A count at ε = {epsilon:g} is transformed: “{transform.label}”{how}. What "
        "happens to the best attacker’s trade-off curve?",
        options=("It rises somewhere", "It stays the same everywhere", "It falls somewhere"),
        truth=1 if transform.reversible else 2,
        why="No transformation can raise it. One that can be undone loses nothing, and this one "
        f"{'can' if transform.reversible else 'cannot'}.",
        values={"transform": name, "epsilon": epsilon},
    )


def _epsilon_for_a_limit(random: Random) -> Goal:
    return Goal(
        task="Move ε until the limit on both attacks is",
        control="epsilon",
        solution=drawn(random, 0.7, 3),
        figure=lambda epsilon: 100 * limit_of(Laplace(1 / epsilon)).accuracy,
        spell=spelt_up,
        unit="%",
        width=0.02,
        why="The limit depends on the noise alone, and holds after any transformation.",
        values={"epsilon": 0.2},
    )


def _cost_of_a_family(random: Random) -> Prediction:
    size, correlation = random.randint(2, 10), random.randint(1, 9) / 10
    return Prediction(
        question=f"A family has {size} records, with a correlation of {correlation:g}. What ε does "
        "group privacy give for all of them?",
        truth=simple_sum(one_count.RECORD_EPSILON, size),
        why="It is the ε of one record times their number, whatever the correlation.",
        values={"size": size, "correlation": correlation},
    )


def _family_for_a_limit(random: Random) -> Goal:
    return Goal(
        task="Change the family’s size until the limit for the whole family is",
        control="size",
        solution=random.randint(2, 9),
        figure=lambda size: 100 * limit_of(Laplace(1 / (size * one_count.RECORD_EPSILON))).accuracy,
        spell=spelt_up,
        unit="%",
        width=0.01,
        why="A family moves the count by its size, so the same noise hides it less well.",
        values={"size": 1, "correlation": random.randint(5, 10) / 10},
    )


def _records_published(random: Random) -> Prediction:
    people, delta = 100_000 * random.randint(1, 9), float(f"{random.randint(1, 9)}e-5")
    return Prediction(
        question=f"{people:,} people are in the data, and δ = {delta:.5f}. How many records does "
        "the lottery publish, on average?",
        truth=round(people * delta),
        why="Each has chance δ, so the mean is δ times the number of people.",
        values={"delta": delta, "people": people},
    )


def _delta_for_a_risk(random: Random) -> Goal:
    people = 10_000 * random.randint(1, 50)
    return Goal(
        task="Lower δ until the share of releases that expose someone is",
        control="delta",
        solution=drawn(random, 0.1 / people, 0.5 / people),
        figure=lambda delta: 100 * chance_of_exposure(delta, people),
        unit="%",
        width=0.15,
        why="That share is 1 − (1 − δ)ⁿ for n people, or about n·δ while it is small.",
        values={"delta": 1e-3, "people": people},
    )


def _allowed_by_epsilon(random: Random) -> Prediction:
    epsilon, fpr = drawn(random, 0.5, 2), random.randint(2, 10) / 100
    return Prediction(
        question=f"You know only that ε = {epsilon:g}. An attacker wrongly flags {fpr:.0%} of "
        "non-members. At most what share of members can they catch?",
        truth=100 * same_epsilon.allowed_by_epsilon(epsilon, fpr),
        unit="%",
        tolerance=2,
        spell=spelt_up,
        why="A member is flagged at most exp(ε) times as often as a non-member, plus δ.",
        values={"epsilon": epsilon, "fpr": fpr},
    )


def _riskier_twin(random: Random) -> Pick:
    epsilon, fpr = drawn(random, 0.5, 4), random.randint(2, 30) / 100
    caught = [same_epsilon.most_caught(each, fpr) for each in same_epsilon.twins(epsilon)]
    order = random.sample(range(2), 2)
    names = "The Laplace count", "The Gaussian count"
    return Pick(
        question=f"Both counts have ε = {epsilon:g}. At {fpr:.0%} false alarms, which lets an "
        "attacker catch more members?",
        options=(*(names[place] for place in order), "Neither: one ε means one risk"),
        truth=order.index(caught.index(max(caught))),
        why=f"The limits are {spelt_up(100 * caught[0])}% for Laplace and "
        f"{spelt_up(100 * caught[1])}% for Gaussian noise, whose ε is set by its rarest outputs.",
        values={"epsilon": epsilon, "fpr": fpr},
    )


EXERCISES: dict[str, tuple[Setter, ...]] = {
    "epsilon": (_best_guess, _error_of_a_count, _more_people),
    "budget": (_answers_given, _budget_for_an_error),
    "sequential": (_simple_total, _queries_for_a_total),
    "parallel": (_cost_of_groups, _overlap_for_a_cost),
    "postprocessing": (_after_a_transformation, _epsilon_for_a_limit),
    "groups": (_cost_of_a_family, _family_for_a_limit),
    "delta": (_records_published, _delta_for_a_risk),
    "tradeoff": (_allowed_by_epsilon, _riskier_twin),
}
