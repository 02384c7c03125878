"""The reconstruction floor in plain words, in each space's own units."""

import math

from dpscope import ReconstructionFloor, SourceProfile
from dpscope.reconstruction.backbone import MissingWeightsError
from dpscope.records.messages import counted
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.answers.assumptions import assumed, per_person
from dpscope_dashboard.answers.statements import REMEDY, not_covered
from dpscope_dashboard.text.rounding import (
    about,
    down,
    percent_down,
    percent_setting,
    percent_up,
    setting,
    up,
)
from dpscope_dashboard.text.statement import Statement

TITLE = "Reconstruction floor"
UNKNOWN = {
    "pixel": "The attacker must know nothing of the target image already: no pixel, not its label.",
    "region": "The attacker must not know the rest of the image or its label, which can give the "
    "region away with no model at all.",
    "lpips": "The attacker must know nothing of the target image already: no pixel, not its label.",
    "features": "The attacker must know none of the target’s features already, nor its label.",
    "labels": "The attacker must not know the target’s image or features, which often give its "
    "label away.",
    "table": "The attacker must know none of the target’s cells already.",
}
_REBUILT = {"region": "the marked region", "labels": "labels", "table": "rows"}


def reconstruction(
    answers: Answers, *, in_full: bool = False, unabridged: bool = False
) -> Statement:
    """`in_full` spells out what the attacker must not know, and the run's assumptions.

    It or `unabridged` gives every warning and column left out. A small card gives the first.
    """
    scenario, status = answers.scenario, answers.profile
    singling_out = (
        f"Of {setting(1 / scenario.blind_guess)} equally likely records, the true one is "
        f"picked at most {percent_up(answers.reconstruction_success)} of the time."
    )
    if answers.record_refusal:
        return not_covered(answers, TITLE, "floor", singling_out)
    profile, floor = status.result, answers.floor
    if profile is None or floor is None:
        waiting = f"Profiling {answers.data_name}: {status.progress:.0%}."
        stopped = f"The profile of {answers.data_name} was cancelled."
        reason = str(status.error or (waiting if status.busy else stopped))
        if isinstance(status.error, MissingWeightsError):
            reason = "A floor in LPIPS needs weights that are not on this machine yet."
        return Statement(
            title=TITLE,
            lead="",
            figure=None,
            absent="Working…" if status.busy else "Not available",
            busy=status.busy,
            unit="",
            sentence=reason,
            assumptions=singling_out,
        )
    gist = ""
    if floor.squared_error > 0:
        gist = (
            f"Without prior knowledge, nobody rebuilds {_REBUILT.get(profile.space, 'records')} "
            f"of {answers.data_name} more closely, on average."
        )
        sentence = f"On {answers.data_name}, {_in_own_units(profile, floor)}"
    elif profile.entropy > 0:
        sentence = f"Training may leak enough to pin down a record of {answers.data_name}. {REMEDY}"
    else:
        sentence = f"The sample of {answers.data_name} is too small or too uniform for a floor."
    if status.is_early:
        so_far = f" So far from {profile.sample_size:,} records: it may still rise."
        sentence, gist = sentence + so_far, gist and gist + so_far
    assumptions = (
        f"Mean over independent, wholly unknown records; {percent_setting(profile.confidence)} "
        f"confidence; the % is an estimate. {singling_out}"
    )
    if not status.is_early and (used := records_used(profile)):
        assumptions += f" {used}"
    if condition := per_person(scenario):
        assumptions += f" {condition}"
    brief = not (in_full or unabridged)
    if covered := coverage(profile, most_columns=3 if brief else None):
        assumptions += f" {covered}"
    if in_full:
        if floor.psnr is not None and math.isfinite(floor.psnr):
            sentence += f" The PSNR of that mean error is at most {up(floor.psnr)} dB."
        assumptions += f" {UNKNOWN[profile.space]} {assumed(scenario)}."
    return Statement(
        title=TITLE,
        lead="≥",
        figure=percent_down(floor.relative_error) if floor.squared_error > 0 else None,
        unit="of a blind guess’s error",
        sentence=sentence,
        gist=gist,
        assumptions=assumptions,
        warnings=_first_of(answers.data_warnings) if brief else answers.data_warnings,
    )


def records_used(profile: SourceProfile) -> str:
    """Empty if it used them all."""
    if not profile.unused_records:
        return ""
    given = profile.sample_size + profile.unused_records
    return f"The profile used {profile.sample_size:,} of {given:,} records: more no longer helped."


def region_of(profile: SourceProfile) -> str | None:
    """The region that the profile was made for, in words. None in other spaces."""
    return str(profile.region or "unknown") if profile.space == "region" else None


def coverage(profile: SourceProfile | None, *, most_columns: int | None = None) -> str:
    """Which part of a record the floor is about. Empty if that is the whole of it."""
    if profile is None:
        return ""
    if profile.region:
        return f"The marked region is {profile.region}."
    if profile.space == "region":
        return "The marked region is unknown: the profile did not keep it."
    if not profile.left_out:
        return ""
    shown = profile.left_out[:most_columns]
    names = ", ".join(shown) + (" and others" if shown != profile.left_out else "")
    return f"The floor leaves out {names}, which must give no hint of the other columns."


def _first_of(warnings: tuple[str, ...]) -> tuple[str, ...]:
    if len(warnings) < 2:
        return warnings
    return warnings[0], f"Reconstruction shows {counted(len(warnings) - 1, 'more warning')}."


def _in_own_units(profile: SourceProfile, floor: ReconstructionFloor) -> str:
    error, blind = down(floor.squared_error), about(profile.variance)
    if profile.space == "lpips":
        return (
            f"the best attacker’s copies are at least {error} away in LPIPS, on average. A blind "
            f"guess is {blind} away."
        )
    if profile.space == "labels":
        return (
            f"the best guess at a label has a Brier score of at least {error}. A blind guess has "
            f"{blind}."
        )
    if profile.space == "table":
        return (
            f"the best attacker’s copy of a row is off by at least {down(floor.rmse)} standard "
            f"deviations a column (RMS). A blind guess is off by {about(profile.blind_rmse)}."
        )
    unit = {"pixel": "a pixel", "region": "a marked pixel", "features": "a feature"}[profile.space]
    return (
        f"the best attacker’s copies are off by at least {down(floor.rmse)} {unit} (RMS). A blind "
        f"guess is off by {about(profile.blind_rmse)}."
    )
