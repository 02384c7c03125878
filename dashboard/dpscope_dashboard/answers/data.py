"""The data that a scenario names, and its profile in the chosen space."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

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
from dpscope.reconstruction.spaces import Sample, sample_of
from dpscope_dashboard.answers.profile_cache import cached_profile
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.session.jobs import HEAVY_POOL, PATIENCE, Jobs, Status
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.session.upload import Upload

IMAGE_SPACES = ("pixel", "region", "lpips")
PROFILING = Jobs(pool=HEAVY_POOL, patience=PATIENCE, remembered=16, exclusive=True, wait=0.02)
NO_RECORDS = "This profile holds no records. Choose Fashion-MNIST or MNIST, or upload your own."
MISSING = (
    "This link is about data that someone uploaded, and that is not here. An upload stays with the "
    "browser tab that made it. Upload it on the Reconstruction page, or choose other data."
)


@dataclass(frozen=True, kw_only=True)
class Data:
    title: str
    spaces: tuple[str, ...]
    credit: str = ""
    warnings: tuple[str, ...] = ()
    records: Callable[[], Records] | None = None
    """None for a profile that comes without its records."""
    upload: Upload | None = None
    """None for bundled data, and for data that is not here."""


def data_of(name: str, session: Session) -> Data:
    if source := SOURCES.get(name):
        return Data(
            title=source.title,
            spaces=(*IMAGE_SPACES, "labels") if source.has_records else source.spaces,
            credit=source.credit,
            warnings=source.warnings,
            records=(lambda: bundled_records(name)) if source.has_records else None,
        )
    if (upload := session.uploads.get(name)) is None:
        return Data(title="data that is not here", spaces=())
    spaces, records = tuple(upload.profiles), upload.records
    if records:
        own = IMAGE_SPACES if records.are_images else ("features",)
        spaces = own if records.labels is None else (*own, "labels")
    return Data(
        title=upload.title,
        spaces=spaces,
        warnings=upload.warnings,
        records=(lambda: records) if records else None,
        upload=upload,
    )


def profile_of(scenario: Scenario, session: Session) -> Status[SourceProfile]:
    """A profile that does not ship, and did not come in a file, is worked out in the background."""
    data, space = data_of(scenario.data, session), scenario.space
    if space not in data.spaces:
        lacking = f"The space “{SPACE.options[space]}” is not on offer for {data.title}."
        return Status(error=ValueError(lacking if data.spaces else MISSING))
    if (name := profile_name(scenario.data, space)) in BUNDLED_PROFILES:
        return Status(result=dpscope.load_profile(name))
    if data.upload and not data.records:
        return Status(result=data.upload.profiles[space])
    status = session.jobs(PROFILING).poll(
        sample_key(scenario), lambda progress: _profiled(scenario, session, progress)
    )
    if data.upload and status.result:
        data.upload.profiles[space] = status.result
    return status


def with_data(scenario: Scenario, session: Session, name: str) -> Scenario:
    """Choose a source, and keep the space if the source has it."""
    spaces = data_of(name, session).spaces
    fits = not spaces or scenario.space in spaces
    return scenario.changed(data=name, space=scenario.space if fits else spaces[0])


def sample_key(scenario: Scenario) -> tuple[str, ...]:
    return scenario.data, scenario.space, str(scenario.region) * (scenario.space == "region")


def sample_for(scenario: Scenario, session: Session, device: str | None) -> Sample:
    return sample_of(**_sampled(scenario, session), device=device)


def _sampled(scenario: Scenario, session: Session) -> dict[str, Any]:
    """The records and their space, as the engine's keyword arguments."""
    load = data_of(scenario.data, session).records
    if load is None:
        raise ValueError("This profile holds no records.")
    records = load()
    region = (
        scenario.region.mask(*records.values.shape[1:3]) if scenario.space == "region" else None
    )
    return {"records": records, "space": scenario.space, "region": region}


def _profiled(scenario: Scenario, session: Session, progress: Progress) -> SourceProfile:
    key = [dpscope.__version__, *sample_key(scenario)]
    if scenario.space == "lpips":
        try:
            weights = find_weights()
        except MissingWeightsError:
            if not session.may_download:
                raise
            weights, progress = (
                download_weights(between(progress, 0, 0.5)),
                between(progress, 0.5, 1),
            )
        key += [str(weights), str(weights.stat().st_mtime_ns)]

    def compute() -> SourceProfile:
        return dpscope.profile_source(**_sampled(scenario, session), progress=progress)

    # Nothing that comes from an upload goes to disk.
    return cached_profile(key, compute) if scenario.data in SOURCES else compute()
