"""The data that a scenario names, and its profile in the chosen space."""

import contextlib
import hashlib
import json
import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

import dpscope
from dpscope import Records, SourceProfile
from dpscope.core.parameters import SPACE
from dpscope.core.progress import Progress, between
from dpscope.reconstruction.backbone import MissingWeightsError, download_weights, find_weights
from dpscope.reconstruction.catalogue import (
    BUNDLED_PROFILES,
    SOURCES,
    bundled_records,
    profile_name,
)
from dpscope.reconstruction.profile import profile_text
from dpscope.reconstruction.spaces import Sample, sample_of
from dpscope_dashboard.serving.jobs import Status
from dpscope_dashboard.state.scenario import Scenario

CACHE_VARIABLE = "DPSCOPE_CACHE"
MOST_CACHED = 200
IMAGE_SPACES = ("pixel", "region", "lpips")
NO_RECORDS = "This profile holds no records. Choose Fashion-MNIST or MNIST, or upload your own."
MISSING = (
    "This link is about data that someone uploaded, and that is not here. Upload it on the "
    "Reconstruction page, or choose other data."
)


@dataclass(frozen=True, kw_only=True)
class Data:
    title: str
    spaces: tuple[str, ...]
    credit: str = ""
    warnings: tuple[str, ...] = ()
    records: Callable[[], Records] | None = None
    """None for a profile that comes without its records."""
    profile: SourceProfile | None = None
    """One that was saved elsewhere."""


def data_of(scenario: Scenario) -> Data:
    if source := SOURCES.get(name := scenario.profile):
        if not source.has_records:
            return Data(title=source.title, spaces=source.spaces, credit=source.credit)
        spaces: tuple[str, ...] = (*IMAGE_SPACES, "labels")
        return Data(
            title=source.title,
            spaces=spaces,
            credit=source.credit,
            warnings=source.warnings,
            records=lambda: bundled_records(name),
        )
    upload = scenario.desk.upload
    if upload is None or upload.name != name:
        return Data(title="data that is not here", spaces=())
    content = upload.content
    if isinstance(content, SourceProfile):
        return Data(
            title=upload.title, spaces=(content.space,), warnings=content.warnings, profile=content
        )
    own = IMAGE_SPACES if content.are_images else ("features",)
    labelled = () if content.labels is None else ("labels",)
    spaces = (*own, *labelled)
    return Data(
        title=upload.title, spaces=spaces, warnings=upload.warnings, records=lambda: content
    )


def profile_of(scenario: Scenario) -> Status[SourceProfile]:
    """A profile that does not ship is worked out in the background."""
    data, name = data_of(scenario), profile_name(scenario.profile, scenario.space)
    if scenario.space not in data.spaces:
        lacking = f"The space “{SPACE.options[scenario.space]}” is not on offer for {data.title}."
        return Status(error=ValueError(lacking if data.spaces else MISSING))
    if data.profile or name in BUNDLED_PROFILES:
        return Status(result=data.profile or dpscope.load_profile(name))
    return scenario.desk.profiles.poll(sample_key(scenario), lambda told: _profiled(scenario, told))


def with_data(scenario: Scenario, name: str) -> Scenario:
    """Choose a source, and keep the space if the source has it."""
    chosen = scenario.changed(profile=name)
    spaces = data_of(chosen).spaces
    return chosen.changed(space=spaces[0]) if spaces and chosen.space not in spaces else chosen


def sample_key(scenario: Scenario) -> tuple[str, ...]:
    return scenario.profile, scenario.space, str(scenario.region) * (scenario.space == "region")


def sample_for(scenario: Scenario, device: str | None) -> Sample:
    return sample_of(**_sampled(scenario), device=device)


def _sampled(scenario: Scenario) -> dict[str, Any]:
    """The records and their space, as the engine's keyword arguments."""
    load = data_of(scenario).records
    if load is None:
        raise ValueError("This profile holds no records.")
    records = load()
    region = (
        scenario.region.mask(*records.values.shape[1:3]) if scenario.space == "region" else None
    )
    return {"records": records, "space": scenario.space, "region": region}


def _profiled(scenario: Scenario, progress: Progress) -> SourceProfile:
    key = [dpscope.__version__, *sample_key(scenario)]
    if scenario.space == "lpips":
        try:
            weights = find_weights()
        except MissingWeightsError:
            if not scenario.desk.may_download:
                raise
            weights, progress = (
                download_weights(between(progress, 0, 0.5)),
                between(progress, 0.5, 1),
            )
        key += [str(weights), str(weights.stat().st_mtime_ns)]

    def compute() -> SourceProfile:
        return dpscope.profile_source(**_sampled(scenario), progress=progress)

    # Nothing that comes from an upload goes to disk.
    return _cached(key, compute) if scenario.profile in SOURCES else compute()


def _cached(key: list[str], compute: Callable[[], SourceProfile]) -> SourceProfile:
    """A damaged file or an unwritable folder costs a recomputation, and nothing else."""
    folder = Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("dpscope"))
    path = folder / f"profile-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.json"
    with contextlib.suppress(ValueError, OSError):
        saved = dpscope.load_profile(path)
        if path.read_bytes() == _sealed(key, saved):
            return saved
    profile = compute()
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"profile-{secrets.token_hex(12)}.json")
        try:
            partial.write_bytes(_sealed(key, profile))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        files = filter(Path.is_file, folder.glob("profile-*.json"))
        for old in sorted(files, key=lambda each: each.stat().st_mtime)[:-MOST_CACHED]:
            old.unlink()
    return profile


def _sealed(key: list[str], profile: SourceProfile) -> bytes:
    """A profile file with a checksum, which tells a changed digit, or another key's profile."""
    text = profile_text(profile)
    checksum = hashlib.sha256(repr((key, text)).encode()).hexdigest()
    return json.dumps({**json.loads(text), "checksum": checksum}).encode()
