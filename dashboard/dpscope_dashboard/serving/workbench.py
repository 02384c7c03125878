"""A viewer's own mechanism, and the table in which they type it. It lives only in memory."""

import math
import secrets
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dpscope.leakage.channels import read_only
from dpscope.leakage.csv_entries import probabilities
from dpscope.leakage.csv_table import ChannelTable, read_channel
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
    content: ChannelTable


@dataclass(frozen=True)
class Sheet:
    """Cells as they were typed. An empty one is 0."""

    sizes: tuple[int, ...]
    cells: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, table: ChannelTable) -> "Sheet":
        rows = table.channel.tolist()
        return cls(table.record_sizes, tuple(tuple(f"{p:.15g}" for p in row) for row in rows))

    @property
    def outputs(self) -> int:
        return len(self.cells[0])

    def read(self, title: str) -> ChannelTable:
        """Every cell is a probability, so nothing is taken for a label or a header."""
        rows = [Row(line, [cell or "0" for cell in row]) for line, row in enumerate(self.cells, 1)]
        notes: list[str] = []
        return ChannelTable(
            channel=read_only(probabilities(title, rows, 0, notes)),
            record_sizes=self.sizes,
            outputs=tuple(map(str, range(self.outputs))),
            notes=tuple(notes),
        )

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
        sizes = ((2,) * count + self.sizes)[-count:]
        if (rows := math.prod(sizes)) > SHEET_ROWS:
            raise ValueError(f"You can type up to {SHEET_ROWS} rows. Paste or upload more.")
        return Sheet(sizes, tuple(self.cells[row % len(self.cells)] for row in range(rows)))


OPENING_SHEET = Sheet((2, 2), (("0.9", "0.1"), ("0.1", "0.9"), ("0.1", "0.9"), ("0.9", "0.1")))
"""The parity of two records, wrong one time in ten."""


class Workbench:
    def __init__(self) -> None:
        self.table: OwnTable | None = None
        self.problem: str | None = None
        """Why the last table was refused. The one before it stays."""
        self.sheet = self.sheet_when_read = OPENING_SHEET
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
        table = self._read(title, lambda: read_channel(content, name=title))
        if purpose == PASTED:
            self.pasted = "" if table else content.decode(errors="replace")
        if table and len(table.channel) <= SHEET_ROWS and len(table.outputs) <= SHEET_OUTPUTS:
            self.sheet = self.sheet_when_read = Sheet.of(table)

    def read_sheet(self) -> None:
        title = "the typed table"
        self._read(title, lambda: self.sheet.read(title))

    def _read(self, title: str, read: Callable[[], ChannelTable]) -> ChannelTable | None:
        try:
            table = read()
        except ValueError as error:
            self.problem = str(error)
            return None
        self.table = OwnTable(TABLE_PREFIX + secrets.token_hex(6), title, table)
        self.problem, self.sheet_when_read = None, self.sheet
        return table
