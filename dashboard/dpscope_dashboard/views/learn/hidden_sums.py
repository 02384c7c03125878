"""Lessons on sums whose terms are hidden: secure aggregation and homomorphic encryption."""

import functools
from collections.abc import Callable

from dpscope.lessons import sums
from dpscope.lessons.sums import HiddenSum
from dpscope_dashboard.figures import lessons as figures
from dpscope_dashboard.live.cards import panel, pictured, table
from dpscope_dashboard.live.nodes import Child, Node, element
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.views.learn.slide import Fact, against, measured, percent, slide, waiting
from dpscope_dashboard.wording.rounding import about, setting

SHOWN_CLIENTS = 5
_WARNING = "This is a demonstration, not cryptography to deploy."
AGGREGATION_SETUP = (
    f"Each pair of clients shares a random mask, which one adds and the other subtracts. {_WARNING}"
)
ENCRYPTION_SETUP = (
    "Clients encrypt their numbers with Paillier’s scheme. The server multiplies the ciphertexts, "
    f"and a key holder decrypts the sum. {_WARNING}"
)


def aggregation(scenario: Scenario) -> Node:
    found = sums.masked_sum(*scenario.lesson.values)
    return _slide(
        scenario,
        found,
        panel("One round: the masks cancel", _table(found, "Sum mod 2³²", "{:,}".format)),
        "The masks cancel exactly, and each message alone is random",
        "One seeded generator stands in for key agreement, and no client drops out.",
    )


def encryption(scenario: Scenario) -> Node:
    work = functools.partial(sums.encrypted_sum, *scenario.lesson.values)
    status = scenario.desk.studies.poll(scenario.lesson, work)
    if (found := status.result) is None:
        return waiting("Encrypting", status)
    return _slide(
        scenario,
        found,
        panel("One round: the sum is made unseen", _table(found, "Product", _abridged)),
        "Encryption hides every term from a server without the key, and the sum decrypts exactly",
        f"The library phe encrypts the first round, with a {sums.KEY_BITS:,}-bit key that is too "
        "short for real use. The other rounds add in the clear. Keys and ciphertexts are "
        "not seeded.",
    )


def _slide(scenario: Scenario, found: HiddenSum, exchange: Node, hides: str, method: str) -> Node:
    (plain, _), (bare, noisy) = found.exchanges, found.inferences
    here = f"ε = {setting(scenario.lesson['epsilon'])}"
    return slide(
        [
            Fact(
                "The total that comes out",
                f"{plain.total:,}",
                f"and the true sum is {sum(plain.inputs):,}",
            ),
            Fact("Client 1 exposed, no noise", percent(bare.exact), "of rounds, measured"),
            measured(f"High or low, at {here}", noisy.halves),
            Fact("Error of the noisy total", about(noisy.error), "measured"),
        ],
        [
            exchange,
            pictured("The total, less the other clients’ values", figures.inference_figure(found)),
        ],
        f"{hides}. But whoever sees the total and knows the other values can read client 1’s. "
        f"With secret noise for {here} on top, they tell high from low "
        f"{against(noisy.halves, found.most_accuracy)}. If the other clients pool their noise too, "
        f"that limit is void: they were right {percent(found.collusion.accuracy)} of the time.",
        f"Values run from 0 to {sums.LARGEST}, over {sums.ROUNDS:,} rounds. Each client adds a "
        f"share of discrete Laplace noise. {method}",
    )


def _table(found: HiddenSum, combined: str, spell: Callable[[int], str]) -> Node:
    plain, noisy = found.exchanges
    clients = len(plain.inputs)
    rows: list[list[Child]] = [
        [
            f"Client {client + 1}",
            *(
                cell
                for each in found.exchanges
                for cell in (f"{each.inputs[client]:,}", spell(each.messages[client]))
            ),
        ]
        for client in range(min(clients, SHOWN_CLIENTS))
    ]
    if clients > SHOWN_CLIENTS:
        bare, noised = (f"{sum(each.inputs[SHOWN_CLIENTS:]):,}" for each in found.exchanges)
        rows.append([f"{clients - SHOWN_CLIENTS} more", bare, "…", noised, "…"])
    rows.append([combined, "", spell(plain.combined), "", spell(noisy.combined)])
    totals = (f"{n:,}" for each in found.exchanges for n in (sum(each.inputs), each.total))
    rows.append([element("b", cell) for cell in ("Total", *totals)])
    return table(
        ["", "Value", "Server gets", "With noise", "Server gets"],
        rows,
        style="--columns:1.15fr 0.55fr 1.3fr 0.95fr 1.3fr;min-width:500px",
    )


def _abridged(ciphertext: int) -> str:
    return f"{ciphertext:x}"[:8] + "…"
