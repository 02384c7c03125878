"""The grid in which a viewer types a mechanism."""

import dataclasses
import math
from dataclasses import dataclass

from dpscope.leakage import channels
from dpscope.leakage.csv_entries import probabilities
from dpscope.leakage.csv_labels import dataset_names
from dpscope.leakage.csv_table import ChannelTable, Readings
from dpscope.records.table_text import Row

SHEET_ROWS, SHEET_OUTPUTS = 64, 8
"""The most that the page offers a box each for."""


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
        return Readings(in_every_shape(table), self.sizes, is_certain=True)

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


def in_every_shape(table: ChannelTable) -> dict[tuple[int, ...], ChannelTable]:
    """The same rows, under each list of record sizes that their number allows."""
    shapes = channels.shapes(len(table.channel))
    return {sizes: dataclasses.replace(table, record_sizes=sizes) for sizes in shapes}


def _typeable_rows(sizes: tuple[int, ...]) -> int:
    if (rows := math.prod(sizes)) > SHEET_ROWS:
        raise ValueError(f"You can type up to {SHEET_ROWS} rows. Paste or upload more.")
    return rows


OPENING_SHEET = Sheet((2, 2), (("0.9", "0.1"), ("0.1", "0.9"), ("0.1", "0.9"), ("0.9", "0.1")))
"""The parity of two records, wrong one time in ten."""
