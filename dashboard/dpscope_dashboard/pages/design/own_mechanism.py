"""A viewer's own mechanism: its latest versions, and their form in a scenario file."""

import dataclasses
import math
import re
import secrets
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from dpscope.leakage import channels
from dpscope.leakage.csv_table import ChannelTable, Readings
from dpscope.leakage.frontier import FrontierPoint
from dpscope.records.messages import one_line
from dpscope_dashboard.pages.design.sheet import (
    OPENING_SHEET,
    SHEET_OUTPUTS,
    SHEET_ROWS,
    Sheet,
    in_every_shape,
)
from dpscope_dashboard.session.page_work import PageWork
from dpscope_dashboard.ui.page import AnyText

TABLE_PREFIX = "table-"
TABLE_NAME = TABLE_PREFIX + "[0-9a-f]{12}"
MOST_VERSIONS = 4
"""Earlier ones stay, so that an upload, a scenario file or an Undo loses no table."""


class OwnTable(NamedTuple):
    name: str
    """What a link calls it. It is random, so that no link can mean another table."""
    title: str
    shapes: dict[tuple[int, ...], ChannelTable]
    """The table under each list of record sizes that its rows allow."""
    sizes: tuple[int, ...] | None
    """None until the viewer says which of them is meant."""

    @classmethod
    def of(cls, title: str, readings: Readings) -> "OwnTable":
        tables, sizes, is_certain = readings
        return cls(_new_name(), title, tables, sizes if is_certain else None)

    @property
    def content(self) -> ChannelTable | None:
        return self.shapes[self.sizes] if self.sizes else None

    @property
    def datasets(self) -> int:
        return math.prod(self.sizes or next(iter(self.shapes)))


@dataclass
class Version:
    """A table that was read, and the grid in which the viewer edits it."""

    table: OwnTable | None = None
    sheet: Sheet | None = OPENING_SHEET
    """None while the table is too large to edit, or its shape is not known."""
    sheet_when_read: Sheet | None = OPENING_SHEET

    @classmethod
    def of(cls, table: OwnTable) -> Self:
        sheet = Sheet.of(table.content)
        return cls(table, sheet, sheet)

    @property
    def is_saveable(self) -> bool:
        """Not an untouched grid, nor a table that could still be read in several ways."""
        return self.table.sizes is not None if self.table else self.sheet != OPENING_SHEET

    def open_sheet(self) -> Sheet:
        if self.sheet is None:
            raise ValueError("This table cannot be edited here.")
        return self.sheet

    def as_typed(self) -> "Version":
        """With the grid as its table. Raise `ValueError` if the grid is no mechanism."""
        title, sheet = "the typed table", self.open_sheet()
        return Version(OwnTable.of(title, sheet.read(title)), sheet, sheet)

    def reshaped(self, sizes: tuple[int, ...]) -> "Version":
        """Another shape is another mechanism, and gets another name. Edits in the grid stay."""
        if self.table is None or sizes not in self.table.shapes:
            raise ValueError("That shape does not fit the table that is here.")
        version = Version.of(self.table._replace(name=_new_name(), sizes=sizes))
        if self.sheet != self.sheet_when_read:
            version.sheet = self.sheet
        return version


class OwnMechanism(PageWork):
    key = "mechanism"

    def __init__(self) -> None:
        self.versions = [Version()]
        """The latest last."""
        self.problem: str | None = None
        """Why the last table was refused. The one before it stays."""
        self.pasted = ""
        """Text that was refused, for the viewer to mend."""
        self.frontier: tuple[Hashable, list[FrontierPoint]] = None, []
        """The latest frontier's job, and its points so far."""

    def version(self, name: str) -> Version:
        """The one whose table has this name, or else the latest."""
        named = (each for each in self.versions if each.table and each.table.name == name)
        return next(named, self.versions[-1])

    def add(self, version: Version) -> None:
        """Make it the latest."""
        earlier = [each for each in self.versions if each not in (version, Version())]
        self.versions, self.problem = [*earlier, version][-MOST_VERSIONS:], None

    def before(self, version: Version) -> Version | None:
        return next((each for each in reversed(self.versions) if each is not version), None)

    def clear(self) -> None:
        self.versions, self.problem, self.pasted = [Version()], None, ""

    @property
    def description(self) -> str:
        count = sum(version.is_saveable for version in self.versions)
        return {0: "", 1: "your mechanism"}.get(count, f"{count} versions of your mechanism")

    @property
    def left_out(self) -> str:
        tables = (version.table for version in self.versions[-1:] if version.table)
        return "".join(f"{t.title}, whose shape is not chosen" for t in tables if t.sizes is None)

    def saved(self) -> list[dict[str, Any]]:
        return [
            {
                "table": each.table and _saved_table(each.table),
                "edits": dataclasses.asdict(each.sheet)
                if each.sheet and each.sheet != each.sheet_when_read
                else None,
            }
            for each in self.versions
            if each.is_saveable
        ]

    @classmethod
    def opened(cls, saved: Any) -> Self:
        own = cls()
        try:
            for entry in saved:
                table, edits = entry["table"], entry["edits"]
                version = Version.of(_opened_table(table)) if table else Version()
                version.sheet = _opened_sheet(edits) if edits else version.sheet
                own.add(version)
        except (LookupError, TypeError, ValueError):
            raise ValueError("its mechanism is damaged.") from None
        return own

    def take_in(self, opened: Self) -> None:
        """The file's two latest versions leave room for the viewer's own."""
        here = {each.table.name for each in self.versions if each.table}
        for version in opened.versions[-MOST_VERSIONS // 2 if here else 0 :]:
            if version.is_saveable and not (version.table and version.table.name in here):
                self.add(version)


def _new_name() -> str:
    return TABLE_PREFIX + secrets.token_hex(6)


def _saved_table(table: OwnTable) -> dict[str, Any]:
    content = table.shapes[table.sizes or ()]
    return {
        "name": table.name,
        "title": table.title,
        "sizes": content.record_sizes,
        "outputs": content.outputs,
        "rows": content.channel.tolist(),
    }


def _opened_table(saved: Any) -> OwnTable:
    sizes, text = channels.check_sizes(saved["sizes"]), AnyText().check
    table = ChannelTable(
        channel=channels.read_only(channels.check_channel(saved["rows"], sizes)),
        record_sizes=sizes,
        outputs=tuple(one_line(text(output)) for output in saved["outputs"]),
        notes=("It comes from a scenario file.",),
    )
    if len(table.outputs) != table.channel.shape[1] or not re.fullmatch(TABLE_NAME, saved["name"]):
        raise ValueError
    shapes = in_every_shape(table) | {sizes: table}
    return OwnTable(saved["name"], one_line(text(saved["title"])), shapes, sizes)


def _opened_sheet(saved: Any) -> Sheet:
    sizes, text = channels.check_sizes(saved["sizes"]), AnyText().check
    cells = tuple(tuple(one_line(text(cell)) for cell in row) for row in saved["cells"])
    (outputs,) = {len(row) for row in cells}
    if not (len(cells) == math.prod(sizes) <= SHEET_ROWS and 1 <= outputs <= SHEET_OUTPUTS):
        raise ValueError
    return Sheet(sizes, cells)
