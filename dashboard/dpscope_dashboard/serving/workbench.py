"""A viewer's own mechanism, and the table in which they type it. It lives only in memory."""

import dataclasses
import math
import secrets
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dpscope.leakage import channels
from dpscope.leakage.csv_entries import probabilities
from dpscope.leakage.csv_labels import dataset_names
from dpscope.leakage.csv_table import ChannelTable, Readings, read_shapes
from dpscope.leakage.frontier import FrontierPoint
from dpscope.records.table_text import Row

TABLE_PREFIX = "table-"
FILE, PASTED = "mechanism", "pasted-mechanism"
"""The purposes of an upload that holds a mechanism."""
SHEET_ROWS, SHEET_OUTPUTS = 64, 8
"""The most that the page offers a box each for."""


class OwnTable(NamedTuple):
    name: str
    """What a link calls it. It is random, so that no link can mean another table."""
    title: str
    shapes: dict[tuple[int, ...], ChannelTable]
    """The table under each list of record sizes that its rows allow."""
    sizes: tuple[int, ...] | None
    """None until the viewer says which of them is meant."""

    @property
    def content(self) -> ChannelTable | None:
        return self.shapes[self.sizes] if self.sizes else None

    @property
    def datasets(self) -> int:
        return math.prod(self.sizes or next(iter(self.shapes)))


@dataclass(frozen=True)
class Sheet:
    """Cells as they were typed. An empty one is 0."""

    sizes: tuple[int, ...]
    cells: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, table: ChannelTable | None) -> "Sheet | None":
        """None for a table that is too large to edit."""
        if not table or len(table.channel) > SHEET_ROWS or len(table.outputs) > SHEET_OUTPUTS:
            return None
        rows = table.channel.tolist()
        return cls(table.record_sizes, tuple(tuple(f"{p:.15g}" for p in row) for row in rows))

    @property
    def outputs(self) -> int:
        return len(self.cells[0])

    def read(self, title: str) -> Readings:
        """Every cell is a probability, so nothing is taken for a label or a header."""
        rows = [Row(line, [cell or "0" for cell in row]) for line, row in enumerate(self.cells, 1)]
        notes: list[str] = []
        table = ChannelTable(
            channel=channels.read_only(probabilities(title, rows, 0, notes)),
            record_sizes=self.sizes,
            outputs=tuple(map(str, range(self.outputs))),
            notes=tuple(notes),
        )
        shapes = channels.shapes(len(rows))
        tables = {sizes: dataclasses.replace(table, record_sizes=sizes) for sizes in shapes}
        return Readings(tables, self.sizes, is_certain=True)

    def typed(self, row: int, output: int, text: str) -> "Sheet":
        if row >= len(self.cells) or output >= self.outputs:
            raise ValueError("The table no longer has that cell.")
        cells = [list(each) for each in self.cells]
        cells[row][output] = text
        return Sheet(self.sizes, tuple(map(tuple, cells)))

    def with_outputs(self, count: int) -> "Sheet":
        return Sheet(self.sizes, tuple((row + ("",) * count)[:count] for row in self.cells))

    def with_records(self, count: int) -> "Sheet":
        """Records come and go at the front, and a new one changes no row.

        >>> Sheet((2,), (("1", ""), ("", "1"))).with_records(2).cells
        (('1', ''), ('', '1'), ('1', ''), ('', '1'))
        """
        sizes = (self.sizes[:1] * count + self.sizes)[-count:]
        rows = _typeable_rows(sizes)
        return Sheet(sizes, tuple(self.cells[row % len(self.cells)] for row in range(rows)))

    def with_values(self, counts: tuple[int, ...]) -> "Sheet":
        """One count for every record, or one for each. A new dataset's row is empty.

        >>> Sheet((2,), (("1", ""), ("", "1"))).with_values((3,)).cells
        (('1', ''), ('', '1'), ('', ''))
        """
        sizes = counts * len(self.sizes) if len(counts) == 1 else counts
        _typeable_rows(sizes)
        before = self.with_records(len(sizes))
        rows = dict(zip(dataset_names(before.sizes), before.cells, strict=True))
        empty = ("",) * self.outputs
        return Sheet(sizes, tuple(rows.get(name, empty) for name in dataset_names(sizes)))


def _typeable_rows(sizes: tuple[int, ...]) -> int:
    if (rows := math.prod(sizes)) > SHEET_ROWS:
        raise ValueError(f"You can type up to {SHEET_ROWS} rows. Paste or upload more.")
    return rows


OPENING_SHEET = Sheet((2, 2), (("0.9", "0.1"), ("0.1", "0.9"), ("0.1", "0.9"), ("0.9", "0.1")))
"""The parity of two records, wrong one time in ten."""


class Workbench:
    def __init__(self) -> None:
        self.table: OwnTable | None = None
        self.problem: str | None = None
        """Why the last table was refused. The one before it stays."""
        self.sheet: Sheet | None = OPENING_SHEET
        """None while the table is too large to edit, or its shape is not known."""
        self.sheet_when_read: Sheet | None = OPENING_SHEET
        self.pasted = ""
        """Text that was refused, for the viewer to mend."""
        self.frontier: tuple[Hashable, list[FrontierPoint]] = None, []
        """The latest frontier's job, and its points so far."""

    @property
    def is_empty(self) -> bool:
        return self.table is None and self.sheet == OPENING_SHEET

    def receive(self, files: Sequence[tuple[str, bytes]], purpose: str) -> None:
        """Read an upload as a mechanism, or else set `problem`."""
        if len(files) != 1:
            self.problem = f"A mechanism is one file, and {len(files)} were chosen."
            return
        name, content = files[0]
        title = "the pasted table" if purpose == PASTED else name[:40]
        table = self._read(title, lambda: read_shapes(content, name=title))
        if purpose == PASTED:
            self.pasted = "" if table else content.decode(errors="replace")
        if table:
            self.sheet = self.sheet_when_read = Sheet.of(table.content)

    def open_sheet(self) -> Sheet:
        if self.sheet is None:
            raise ValueError("This table cannot be edited here.")
        return self.sheet

    def read_sheet(self) -> None:
        title, sheet = "the typed table", self.open_sheet()
        if self._read(title, lambda: sheet.read(title)):
            self.sheet_when_read = sheet

    def reshape(self, sizes: tuple[int, ...]) -> None:
        """Another shape is another mechanism, and gets another name. Edits in the sheet stay."""
        if self.table is None or sizes not in self.table.shapes:
            raise ValueError("That shape does not fit the table that is here.")
        self.table, self.problem = self.table._replace(name=_new_name(), sizes=sizes), None
        sheet = Sheet.of(self.table.content)
        if self.sheet == self.sheet_when_read:
            self.sheet = sheet
        self.sheet_when_read = sheet

    def _read(self, title: str, read: Callable[[], Readings]) -> OwnTable | None:
        try:
            tables, sizes, is_certain = read()
        except ValueError as error:
            self.problem = str(error)
            return None
        self.table = OwnTable(_new_name(), title, tables, sizes if is_certain else None)
        self.problem = None
        return self.table


def _new_name() -> str:
    return TABLE_PREFIX + secrets.token_hex(6)
