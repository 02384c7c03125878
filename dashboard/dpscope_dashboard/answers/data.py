"""The data that a scenario names, and its profile in the chosen space."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import dpscope
from dpscope import Records, SourceProfile
from dpscope.core.parameters import SPACE
from dpscope.core.progress import Progress, between
from dpscope.reconstruction.backbone import MissingWeightsError, download_weights, find_weights
from dpscope.reconstruction.catalogue import (
    BUNDLED_PROFILES,
    PATIENTS,
    PATIENTS_SENSITIVE,
    SOURCES,
    bundled_records,
    bundled_table,
    profile_name,
)
from dpscope.reconstruction.columns.summarising import summarise
from dpscope.reconstruction.columns.summary import TableSummary
from dpscope.reconstruction.source import first_profile
from dpscope.reconstruction.spaces import Sample, sample_of
from dpscope.reconstruction.stages import FIRST_RECORDS
from dpscope_dashboard.answers.profile_cache import cached_profile
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.session.jobs import HEAVY_POOL, PATIENCE, Jobs, Pool, Status, publish
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.session.shaped_table import ReadTable
from dpscope_dashboard.session.upload import Upload

if TYPE_CHECKING:
    from dpscope.records.table import Table

IMAGE_SPACES = ("pixel", "region", "lpips")
PROFILING = Jobs(pool=HEAVY_POOL, patience=PATIENCE, remembered=16, exclusive=True, wait=0.02)
_TABLE_POOL = Pool(2, "tables")
READING = Jobs(pool=_TABLE_POOL, patience=PATIENCE, remembered=4, wait=0.1, gives_way=False)
READING_MANY = Jobs(pool=HEAVY_POOL, patience=PATIENCE, remembered=4)
FIRST_FLOORS = Jobs(pool=_TABLE_POOL, remembered=8, wait=0.25, gives_way=False)
SUMMING_UP = Jobs(
    pool=_TABLE_POOL, patience=PATIENCE, remembered=32, exclusive=True, wait=0.25, gives_way=False
)
MOST_COLUMNS = 1000
NO_RECORDS = "This profile holds no records. Choose Fashion-MNIST or MNIST, or upload your own."
NO_TABLE = "Answers for each column need a table, or a profile that holds a table’s columns."
TOO_WIDE = (
    f"Answers for each column take a table of at most {MOST_COLUMNS:,} columns. For this one, use "
    "dpscope.column_risks in Python."
)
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
    """None for a profile that comes without its records. A table's follow the scenario's roles."""
    upload: Upload | None = None
    """None for bundled data, and for data that is not here."""
    read: Callable[[], ReadTable] | None = None
    """The table, if its rows are here."""
    summary: TableSummary | None = None
    """Of a table's columns, if it needs no working out."""
    reading: Status[Any] | None = None
    """Of a sheet or a folder that has not been read yet."""

    @property
    def is_table(self) -> bool:
        return bool(self.read or self.summary or (self.reading and "table" in self.spaces))


def data_of(scenario: Scenario, session: Session) -> Data:
    name = scenario.data
    if name == PATIENTS:
        return _patients(scenario)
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
    if upload.parts and upload.is_unread:
        status = session.jobs(READING_MANY if upload.first else READING).poll(
            (name,), upload.read_part
        )
        if status.result is None:
            spaces = ("table",) if upload.parts.kind == "sheet" else IMAGE_SPACES
            return Data(title=upload.title, spaces=spaces, upload=upload, reading=status)
        upload = session.uploads[name] = status.result
    return _own_table(scenario, upload, upload.table) if upload.table else _own(upload)


def labelled_records(data: Data, scenario: Scenario) -> "Records | Table":
    """To train on. Raise `ValueError` if the records are not here."""
    if data.read:
        return data.read().shaped(scenario).table
    if data.records is None:
        raise ValueError(NO_RECORDS if data.spaces else MISSING)
    return data.records()


def _own(upload: Upload) -> Data:
    spaces, records = tuple(sorted(upload.profiles, key="table".__ne__)), upload.records
    if records:
        own = IMAGE_SPACES if records.are_images else ("features",)
        spaces = own if records.labels is None else (*own, "labels")
    return Data(
        title=upload.title,
        spaces=spaces,
        warnings=upload.warnings,
        records=(lambda: records) if records else None,
        upload=upload,
        summary=next((each.table for each in upload.profiles.values() if each.table), None),
    )


def _own_table(scenario: Scenario, upload: Upload, read: ReadTable) -> Data:
    if (shaped := read.shaped(scenario)) is not read.profiled:
        upload.profiles.clear()  # A scenario file must not keep those for other roles.
        read.profiled = shaped
    spaces = ("features", "table") if _is_too_wide(read) else ("table", "features")
    return Data(
        title=upload.title,
        spaces=(*spaces, "labels") if shaped.table.label else spaces,
        warnings=shaped.warnings,
        records=lambda: shaped.records,
        upload=upload,
        read=lambda: read,
    )


def _patients(scenario: Scenario) -> Data:
    """As it ships, it answers from its profile, and pandas need not load."""
    source = SOURCES[PATIENTS]
    is_changed = bool(scenario.roles and _read_patients().roles_in(scenario))
    return Data(
        title=source.title,
        spaces=("table", "features", "labels"),
        credit=source.credit,
        warnings=_read_patients().shaped(scenario).warnings if is_changed else (),
        records=lambda: _read_patients().shaped(scenario).records,
        read=_read_patients,
        summary=None if is_changed else dpscope.load_profile(PATIENTS).table,
    )


@functools.cache
def _read_patients() -> ReadTable:
    return ReadTable(bundled_table(), SOURCES[PATIENTS].title)


def _is_too_wide(read: ReadTable) -> bool:
    return len(read.table.columns) > MOST_COLUMNS


def summary_of(scenario: Scenario, session: Session, data: Data) -> Status[TableSummary]:
    """Of the data's columns, under the scenario's roles."""
    if data.reading:
        return data.reading
    if data.summary:
        return Status(result=data.summary)
    if data.read is None:
        return Status(error=ValueError(NO_TABLE if data.spaces else MISSING))
    if _is_too_wide(read := data.read()):
        return Status(error=ValueError(TOO_WIDE))
    table = read.shaped(scenario).table
    marked = [] if data.upload else PATIENTS_SENSITIVE

    def work(progress: Progress) -> TableSummary:
        summary = summarise(table, progress=progress)
        return summary.with_sensitive(c.name for c in summary.columns if c.name in marked)

    return session.jobs(SUMMING_UP).poll((scenario.data, read.roles_in(scenario)), work)


def profile_of(scenario: Scenario, session: Session) -> Status[SourceProfile]:
    """A profile that does not ship, and did not come in a file, is worked out in the background."""
    data, space = data_of(scenario, session), scenario.space
    if data.reading:
        return data.reading.with_early(_first_floor(scenario, session, data.upload))
    if space not in data.spaces:
        lacking = f"The space “{SPACE.options[space]}” is not on offer for {data.title}."
        return Status(error=ValueError(lacking if data.spaces else MISSING))
    is_as_shipped = data.summary or not data.read
    if is_as_shipped and (name := profile_name(scenario.data, space)) in BUNDLED_PROFILES:
        return Status(result=dpscope.load_profile(name))
    if data.upload and not data.records:
        return Status(result=data.upload.profiles[space])
    if data.read and summary_of(scenario, session, data).busy:  # The columns' answers come first.
        return Status()
    status = session.jobs(PROFILING).poll(
        sample_key(scenario), lambda progress: _profiled(scenario, session, data, progress)
    )
    if data.upload and status.result:
        data.upload.profiles[space] = status.result
    early = status.early
    # Only one first floor is paid for. If a few images gave it, the engine's own is not shown.
    if status.busy and (early is None or early.sample_size <= FIRST_RECORDS):
        early = (
            _first_floor(scenario, session, data.upload)
            if _has_first(scenario, data.upload)
            else early
        )
    return status.with_early(early)


def _has_first(scenario: Scenario, upload: Upload | None) -> bool:
    return bool(upload and upload.first) and scenario.space in ("pixel", "region")


def _first_floor(
    scenario: Scenario, session: Session, upload: Upload | None
) -> SourceProfile | None:
    """From the few images that were read before the rest."""
    if upload is None or not _has_first(scenario, upload):
        return None
    few = Data(title=upload.title, spaces=IMAGE_SPACES, records=lambda: cast(Records, upload.first))
    jobs = session.jobs(FIRST_FLOORS)
    return jobs.poll(
        sample_key(scenario), lambda _: first_profile(**_sampled(scenario, few))
    ).result


def with_data(scenario: Scenario, session: Session, name: str) -> Scenario:
    """Choose a source. A table opens in its first space, and others keep the space if they can."""
    data = data_of(scenario.changed(data=name), session)
    fits = not data.spaces or (scenario.space in data.spaces and not data.is_table)
    return scenario.changed(data=name, space=scenario.space if fits else data.spaces[0])


def sample_key(scenario: Scenario) -> tuple[str, ...]:
    space = scenario.space
    if space in IMAGE_SPACES:
        return scenario.data, space, str(scenario.region) * (space == "region")
    return scenario.data, space, str(scenario.roles), str(scenario.labels) * (space != "table")


def sample_for(scenario: Scenario, session: Session, device: str | None) -> Sample:
    return sample_of(**_sampled(scenario, data_of(scenario, session)), device=device)


def _sampled(scenario: Scenario, data: Data) -> dict[str, Any]:
    """The records and their space, as the engine's keyword arguments."""
    if data.records is None:
        raise ValueError("This profile holds no records.")
    if data.read and scenario.space == "table":
        return {"records": data.read().shaped(scenario).table, "space": "table"}
    records = data.records()
    region = (
        scenario.region.mask(*records.values.shape[1:3]) if scenario.space == "region" else None
    )
    return {"records": records, "space": scenario.space, "region": region}


def _profiled(
    scenario: Scenario, session: Session, data: Data, progress: Progress
) -> SourceProfile:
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
        return dpscope.profile_source(
            **_sampled(scenario, data), progress=progress, on_stage=publish
        )

    # Nothing that comes from an upload goes to disk.
    return compute() if data.upload else cached_profile(key, compute)
