"""Audits and designs in plain words. Every interval is rounded outwards."""

from typing import Any

from dpscope.leakage import channels
from dpscope.leakage.audit import RecordLeakage
from dpscope.leakage.curve import LeakageCurve
from dpscope.leakage.noises import QueryMechanism, as_answers
from dpscope.leakage.queries import QUERY
from dpscope.records.messages import counted
from dpscope_dashboard.pages.design.designing import Designed, Subject, strength_of
from dpscope_dashboard.pages.design.own_mechanism import OwnTable
from dpscope_dashboard.pages.design.settings import NOISE, STRENGTHS, DesignSettings
from dpscope_dashboard.session.jobs import Status
from dpscope_dashboard.text.rounding import about, down, setting, up
from dpscope_dashboard.text.statement import Statement

WIDE = 0.01
"""An interval that is wider than this is called wide."""
_AUDIT, _DESIGN = "Leakage about one record", "The best mechanism"
_WIDE = " The interval is wide, so rely on its upper end."

MISSING = Statement(
    title=_AUDIT,
    lead="",
    figure=None,
    unit="",
    absent="The table is not here",
    sentence="This link is about a mechanism that someone typed in or uploaded. A table stays in "
    "the browser tab that gave it, and no link holds it.",
    assumptions="Give it again under “Your mechanism”, or audit a built-in query.",
)


def unshaped(table: OwnTable) -> Statement:
    return Statement(
        title=_AUDIT,
        lead="",
        figure=None,
        unit="",
        absent="What are its records?",
        sentence="The table does not say how many records it is about, or how many values each "
        "has. The leakage depends on that, so choose below.",
        assumptions=f"From {table.title}.",
    )


def interval(lower: float, upper: float) -> str:
    """
    >>> interval(0.30268, 0.30301)
    '0.302–0.304'
    """
    return f"{down(lower)}–{up(upper)}"


def error(value: float) -> str:
    """A mean error, rounded up, but not for the last bits of a sum such as 0.1 + 0.2."""
    return up(float(f"{value:.14g}"))


def error_name(query: str) -> str:
    return "mean absolute error" if query == "count" else "chance of a wrong answer"


def audited(settings: DesignSettings, subject: Subject, status: Status[RecordLeakage]) -> Statement:
    assumptions, actual = _mechanism(settings, subject), f"Actual ε = {up(subject.epsilon)}."
    actual += _distortion_of_table(settings, subject)
    adversary = _adversary(settings.min_entropy, channels.most_entropy(subject.sizes))
    if (found := status.result) is None:
        return _pending(_AUDIT, status, f"Against {adversary}. {actual}", assumptions)
    return Statement(
        title=_AUDIT,
        lead="",
        figure=interval(found.lower, found.upper),
        unit="bits",
        sentence=f"On average, {adversary} learns at most {up(found.upper)} bits about any one "
        f"record from one release. The most dangerous one learns at least {down(found.lower)}."
        + _WIDE * (found.upper - found.lower > WIDE)
        + f" {actual}",
        assumptions=assumptions,
    )


def design(settings: DesignSettings, status: Status[Designed]) -> Statement:
    cost = error_name(settings.query)
    assumptions = (
        f"{_query(settings)}, against {_adversary(settings.min_entropy, settings.query_records)}. "
        "Distortion counts all datasets as equally likely."
    )
    for_leakage = settings.design_for == "leakage"
    budget = (
        f"With a {cost} of at most {setting(settings.max_distortion)}"
        if for_leakage
        else f"Leaking at most {setting(settings.max_leakage)} bits about any one record"
    )
    if status.result is None:
        return _pending(_DESIGN, status, f"{budget}.", assumptions)
    found = status.result.design
    least, most = down(found.lower), up(found.upper)
    outcome = (
        f"leaks at most {most} bits about any one record, and none can leak less than {least}"
        if for_leakage
        else f"has a {cost} of at most {most}, and none can have less than {least}"
    )
    return Statement(
        title=_DESIGN,
        lead="",
        figure=interval(found.lower, found.upper),
        unit="bits" if for_leakage else "distortion",
        sentence=f"{budget}, the designed mechanism {outcome}."
        + _WIDE * (found.upper - found.lower > WIDE),
        assumptions=assumptions,
    )


def bought(found: RecordLeakage | None, curve: LeakageCurve | None) -> str:
    """What assuming b gains over assuming nothing. A gain is claimed only where it is proved."""
    if found is None or curve is None:
        return "Ruling out adversaries who know more can lower the figure, though it need not."
    lower, upper = float(curve.lower[0]), float(curve.upper[0])
    unassumed = f"With no assumption, at b = 0, the leakage is {interval(lower, upper)} bits."
    if found.upper < lower:
        return f"{unassumed} This b lowers it by at least {down(lower - found.upper)}."
    if upper - found.lower <= WIDE:
        return f"{unassumed} This b buys next to nothing: {WIDE} bits at most."
    return f"{unassumed} The intervals overlap, so this b buys no proved gain."


def prior_note(found: RecordLeakage, sizes: tuple[int, ...]) -> str:
    return (
        f"An adversary with these beliefs learns at least {down(found.lower)} bits about record "
        f"{found.record + 1} of {len(sizes)}, counted from the left. Others may learn more, up to "
        "the ceiling."
    )


def _adversary(min_entropy: float, bits: float) -> str:
    if min_entropy == 0:
        return "an adversary with any prior knowledge"
    whole = setting(bits) if float(bits).is_integer() else about(bits)
    return f"an adversary who lacks at least {setting(min_entropy)} of the dataset’s {whole} bits"


def _query(settings: DesignSettings) -> str:
    return f"{QUERY.options[settings.query]} of {settings.query_records} binary records"


def _mechanism(settings: DesignSettings, subject: Subject) -> str:
    source, noise = subject.source, settings.query_noise
    if not isinstance(source, QueryMechanism):
        outputs = counted(subject.channel.shape[1], "output")
        return f"From {source.title}: {channels.shape_in_words(subject.sizes)}, and {outputs}."
    return (
        f"{_query(settings)}. {NOISE.options[noise]} at {STRENGTHS[noise].symbol} = "
        f"{setting(strength_of(settings))}. The {error_name(settings.query)} is "
        f"{error(source.distortion)}, and {error(source.worst_distortion)} on the worst input."
    )


def _distortion_of_table(settings: DesignSettings, subject: Subject) -> str:
    """A saved design does not name its query, so this names each one that it answers."""
    table = subject.source.content if isinstance(subject.source, OwnTable) else None
    numbers = [name.removeprefix("output ") for name in table.outputs] if table else []
    if table is None or numbers != list(map(str, range(len(numbers)))):
        return ""
    return "".join(
        f" As an answer to “{QUERY.options[query.name]}”, its distortion is "
        f"{error(mechanism.distortion)}, and {error(mechanism.worst_distortion)} on the worst "
        "input."
        for query, mechanism in as_answers(table.channel, subject.sizes, expected=settings.query)
    )


def _pending(title: str, status: Status[Any], sentence: str, assumptions: str) -> Statement:
    return Statement(
        title=title,
        lead="",
        figure=None,
        unit="",
        absent="Working it out…"
        if status.busy
        else "Cancelled"
        if status.cancelled
        else "No result",
        busy=status.busy,
        sentence=str(status.error or sentence),
        assumptions=assumptions,
    )
