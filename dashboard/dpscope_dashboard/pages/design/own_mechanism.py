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
MOST_VERSIONS = 20
"""Earlier ones stay, so that an upload or an Undo loses no table. Past this the oldest goes."""
MOST_WITH_FILES = 3 * MOST_VERSIONS
"""A scenario file pushes out none of the viewer's own, and is refused past this."""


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


@dataclass(eq=False)
class Version:
    """A table that was read, and the grid in which the viewer edits it."""

    table: OwnTable | None = None
    sheet: Sheet | None = OPENING_SHEET
    """None while the table is too large to edit, or its shape is not known."""
    sheet_when_read: Sheet | None = OPENING_SHEET
    number: int = 0
    """Versions are numbered as they come."""

    @classmethod
    def of(cls, table: OwnTable) -> Self:
        sheet = Sheet.of(table.content)
        return cls(table, sheet, sheet)

    @property
    def is_blank(self) -> bool:
        return self.table is None and self.sheet == OPENING_SHEET

    @property
    def is_saveable(self) -> bool:
        """Not a blank one, nor a table that could still be read in several ways."""
        return self.table.sizes is not None if self.table else not self.is_blank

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
        """The one whose table has this name, or else the latest grid, or else the latest."""
        latest = self.versions[::-1]
        named = [each for each in latest if each.table and each.table.name == name]
        return (named or [each for each in latest if each.table is None] or latest)[0]

    def add(self, version: Version) -> None:
        """Make it the latest. A grid that nobody has touched gives way."""
        if version not in self.versions:
            version.number = self._next_number()
            if len(self.versions) >= MOST_VERSIONS:
                self.remove(min(self.versions, key=lambda each: each.number))
        earlier = [each for each in self.versions if each is not version and not each.is_blank]
        self.versions, self.problem = [*earlier, version], None

    def set_aside(self, sheet: Sheet) -> None:
        """Keep a grid as a version of its own, unless one holds it. The latest stays the latest."""
        has_room = len(self.versions) < MOST_WITH_FILES
        if has_room and all(each.sheet != sheet for each in self.versions):
            self.versions.insert(0, Version(sheet=sheet, number=self._next_number()))

    def _next_number(self) -> int:
        return 1 + max(each.number for each in self.versions)

    def remove(self, version: Version) -> None:
        self.versions = [each for each in self.versions if each is not version] or [Version()]

    @property
    def description(self) -> str:
        count = sum(version.is_saveable for version in self.versions)
        return {0: "", 1: "your mechanism"}.get(count, f"{count} versions of your mechanism")

    @property
    def left_out(self) -> str:
        titles = [each.table.title for each in self.versions if each.table and not each.is_saveable]
        return "; ".join(f"{title}, whose shape is not chosen" for title in titles)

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
        own.versions.clear()
        try:
            for entry in saved:
                table, edits = entry["table"], entry["edits"]
                version = Version.of(_opened_table(table)) if table else Version()
                version.sheet = _opened_sheet(edits) if edits else version.sheet
                own.versions.append(version)
        except (LookupError, TypeError, ValueError):
            raise ValueError("its mechanism is damaged.") from None
        own.versions = own.versions or [Version()]
        return own

    def take_in(self, opened: Self) -> None:
        """A table that is here already stays as it is, and the file's edits of it come apart."""
        if len(self.versions) + len(opened.versions) > MOST_WITH_FILES:
            raise ValueError(
                f"A tab holds at most {MOST_WITH_FILES} tables. Have some forgotten on the "
                "Mechanism design page."
            )
        here = {each.table.name for each in self.versions if each.table}
        for version in opened.versions:
            if version.table and version.table.name not in here:
                version.number = self._next_number()
                self.versions.append(version)
            elif version.sheet and version.sheet != version.sheet_when_read:
                self.set_aside(version.sheet)
        self.versions = [each for each in self.versions if not each.is_blank] or [Version()]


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
