"""A viewer's own data: records, or only profiles of them."""

import dataclasses
import secrets
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, Self

from dpscope import Records, SourceProfile
from dpscope.core.progress import Progress, checkpoint
from dpscope.reconstruction.caveats import kept_warnings
from dpscope.reconstruction.profile import parse_profile
from dpscope.reconstruction.stages import FIRST_RECORDS, STAGED_ABOVE
from dpscope.records import read_records, read_table
from dpscope.records.files import in_memory
from dpscope.records.messages import is_warning, one_line, shortened
from dpscope.records.reader import TABLE_KINDS, read_first_images
from dpscope.records.table_cells import table_in
from dpscope_dashboard.scenario.rules import OWN_PREFIX
from dpscope_dashboard.session.shaped_table import ReadTable

if TYPE_CHECKING:
    from dpscope.records.table import Table

Files = Sequence[tuple[str, bytes]]
"""The name and content of each."""
NO_ROOM = "The server has no room for more records now. Forget an earlier upload, or try a sample."


@dataclass(frozen=True, kw_only=True, eq=False)
class Parts:
    """Files that hold several sheets, or folders with the same names. They are kept to choose."""

    files: Files
    kind: str
    """Either "sheet" or "folder"."""
    names: tuple[str, ...]
    room: Callable[[], int]
    """How many more bytes of records the server can hold."""


@dataclass(frozen=True, kw_only=True)
class Upload:
    name: str
    """What a link calls it. It is random, so that no link can mean other data."""
    title: str
    records: Records | None = None
    """Images or arrays."""
    table: ReadTable | None = None
    profiles: dict[str, SourceProfile] = field(default_factory=dict)
    """By space: those that came with it, or the latest that were worked out from its records."""
    shown_in: set[str] = field(default_factory=set)
    """Where the viewer has allowed its images to appear: on the "screen", or in an "export"."""
    parts: Parts | None = None
    part: str | None = None
    """The sheet or folder that this is. None for all folders."""
    first: Records | None = None
    """Of very many image files, a random few that were read at once. A job reads them all."""

    @classmethod
    def of(cls, title: str, *contents: "Records | Table | SourceProfile", name: str = "") -> Self:
        """The title becomes one short line."""
        title = one_line(title[:40]) or "your files"
        table = next((each for each in map(table_in, contents) if each is not None), None)
        records = next((each for each in contents if isinstance(each, Records)), None)
        return cls(
            name=name or OWN_PREFIX + secrets.token_hex(6),
            title=title,
            records=records if table is None else None,
            table=None if table is None else ReadTable(table, title),
            profiles={each.space: each for each in contents if isinstance(each, SourceProfile)},
        )

    @classmethod
    def read(cls, files: Files, room: Callable[[], int] = lambda: sys.maxsize) -> Self:
        """One JSON file is a saved profile, and anything else is records."""
        if is_json(files):
            try:
                return cls.of(_title(files), parse_profile(files[0][1]))
            except ValueError as error:
                name = shortened(repr(_title(files)))
                raise ValueError(f"Cannot open the profile {name}: {error}") from None
        if first := read_first_images(files, FIRST_RECORDS, above=STAGED_ABOVE):
            parts = Parts(files=files, kind="folder", names=(), room=room)
            upload = dataclasses.replace(cls.of(_title(files)), parts=parts, first=first)
            return upload._within(room)
        upload = cls.of(_title(files), _contents(files, progress=checkpoint))
        if upload.table and len((table := upload.table.table).sheets) > 1:
            parts = Parts(files=files, kind="sheet", names=table.sheets, room=room)
            upload = dataclasses.replace(upload, parts=parts, part=table.sheet)
        elif upload.records and upload.records.folders:
            parts = Parts(files=files, kind="folder", names=upload.records.folders, room=room)
            upload = dataclasses.replace(upload, parts=parts)
        return upload._within(room)

    def other_part(self, part: str) -> "Upload":
        """Another sheet or folder of the same files, as an upload that `is_unread`."""
        assert self.parts
        upload = Upload.of(f"{part} in {_title(self.parts.files) or 'your files'}")
        return dataclasses.replace(upload, parts=self.parts, part=part)

    def read_part(self, progress: Progress) -> "Upload":
        assert self.parts
        chosen = {self.parts.kind: self.part}
        found = Upload.of(self.title, _contents(self.parts.files, progress=progress, **chosen))
        parts: Parts | None = self.parts
        if self.first and found.records:
            names = found.records.folders
            parts = dataclasses.replace(self.parts, names=names) if names else None
        read = dataclasses.replace(self, records=found.records, table=found.table, parts=parts)
        # The server counts this upload already, with the files that it holds.
        room, held = self.parts.room, self.nbytes
        return read._within(lambda: room() + held)

    @property
    def is_unread(self) -> bool:
        return self.parts is not None and not (self.records or self.table)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Of images, arrays or profiles. A table's depend on its roles."""
        if self.records:
            return kept_warnings(filter(is_warning, self.records.notes))
        return kept_warnings(text for each in self.profiles.values() for text in each.warnings)

    @property
    def nbytes(self) -> int:
        held = sum(len(content) for _, content in self.parts.files) if self.parts else 0
        if self.table:  # With room for its columns as features.
            table = self.table.table
            return held + table.nbytes + 8 * len(table) * len(table.columns)
        return held + (self.records.values.nbytes if self.records else 0)

    def _within(self, room: Callable[[], int]) -> Self:
        if self.nbytes > room():
            raise ValueError(NO_ROOM)
        return self


def _contents(files: Files, **options: Any) -> "Records | Table":
    if len(files) == 1 and in_memory(*files[0]).kind in TABLE_KINDS:
        table = read_table(files, **options)
        _ = table.notes  # It counts the missing cells here, so that no frame has to.
        return table
    return read_records(files, **options)


def with_notes(profile: SourceProfile, notes: Sequence[str]) -> SourceProfile:
    """Add the warnings that an older scenario file kept beside a profile."""
    warnings = kept_warnings([*filter(is_warning, notes), *profile.warnings])
    return dataclasses.replace(profile, warnings=warnings)


def is_json(files: Files) -> bool:
    return len(files) == 1 and files[0][0].lower().endswith(".json")


def _title(files: Files) -> str:
    """The one file, or the one folder."""
    tops = {PurePosixPath(name).parts[:1] for name, _ in files}
    return "".join(tops.pop()) if len(tops) == 1 else ""
