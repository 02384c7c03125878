"""Lessons on sums whose terms are hidden: secure aggregation and homomorphic encryption."""

import functools
from collections.abc import Callable

from dpscope.lessons import sums
from dpscope.lessons.sums import HiddenSum
from dpscope_dashboard.pages.learn import figures
from dpscope_dashboard.pages.learn.settings import LearnState
from dpscope_dashboard.pages.learn.slide import Fact, against, measured, percent, slide, waiting
from dpscope_dashboard.session.jobs import STUDIES
from dpscope_dashboard.text.rounding import about, setting
from dpscope_dashboard.ui.cards import panel, pictured, table
from dpscope_dashboard.ui.nodes import Child, Node, element

SHOWN_CLIENTS = 5
_WARNING = "This is a demonstration, not cryptography to deploy."
AGGREGATION_SETUP = (
    f"Each pair of clients shares a random mask, which one adds and the other subtracts. {_WARNING}"
)
ENCRYPTION_SETUP = (
    "Clients encrypt their numbers with Paillier’s scheme. The server multiplies the ciphertexts, "
    f"and a key holder decrypts the sum. {_WARNING}"
)


def aggregation(state: LearnState) -> Node:
    found = sums.masked_sum(*state.settings.lesson.values)
    return _slide(
        state,
        found,
        panel("One round: the masks cancel", _table(found, "Sum mod 2³²", "{:,}".format)),
        "The masks cancel exactly, and each message alone is random",
        "One seeded generator stands in for key agreement, and no client drops out.",
    )


def encryption(state: LearnState) -> Node:
    work = functools.partial(sums.encrypted_sum, *state.settings.lesson.values)
    status = state.session.jobs(STUDIES).poll(state.settings.lesson, work)
    if (found := status.result) is None:
        return waiting("Encrypting", status)
    return _slide(
        state,
        found,
        panel("One round: the sum is made unseen", _table(found, "Product", _abridged)),
        "Encryption hides every term from a server without the key, and the sum decrypts exactly",
        f"The first round is really encrypted, with a {sums.KEY_BITS:,}-bit key that is too short "
        "for real use, and is no secret. The other rounds add in the clear.",
    )


def _slide(state: LearnState, found: HiddenSum, exchange: Node, hides: str, method: str) -> Node:
    (plain, _), (bare, noisy) = found.exchanges, found.inferences
    here = f"ε = {setting(state.settings.lesson['epsilon'])}"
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
        ["Who", "Value", "Server gets", "With noise", "Server gets"],
        rows,
        style="--columns:1.15fr 0.55fr 1.3fr 0.95fr 1.3fr;min-width:500px",
    )


def _abridged(ciphertext: int) -> str:
    return f"{ciphertext:x}"[:8] + "…"
