"""A table as it was read, with a role for each column."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from dpscope.core.lazy import cached_property
from dpscope.records.column import Column
from dpscope.records.columns import find_label
from dpscope.records.messages import counted, is_warning, listed, quoted
from dpscope.records.roles import Proposal

ROLES = ("number", "category", "date", "id", "person", "ignored")


class People(NamedTuple):
    """How the rows divide among people. A row that names nobody is a person of its own."""

    count: int  # type: ignore[assignment]
    most_rows: int


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Table:
    """Every row and column of a table, and what each is for. Make one with `load_table`."""

    name: str
    """The file that it came from."""
    label: str | None
    """The column that a model would learn to predict."""
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    """The sheet that was read, and all that the workbook has."""
    columns: Mapping[str, Column]
    proposals: Mapping[str, Proposal]
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The roles that were set by hand."""
    label_is_guess: bool = False
    reading_notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())).cells.codes)

    def __repr__(self) -> str:
        size = f"{counted(len(self), 'row')} and {counted(len(self.columns), 'column')}"
        return f"<Table of {size} from {quoted(self.name)}>"

    @property
    def roles(self) -> dict[str, str]:
        """For each column: "number", "category", "date", "id", "person" or "ignored"."""
        return {name: self.chosen.get(name, each.role) for name, each in self.proposals.items()}

    @property
    def reasons(self) -> dict[str, str]:
        """Why each column has its role, in a few words."""
        return {
            name: each.reason if self.chosen.get(name, each.role) == each.role else "your choice"
            for name, each in self.proposals.items()
        }

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Numbers as floats, dates as datetimes, ids and ignored as text, the rest categorical."""
        values = {name: self.columns[name].values(role) for name, role in self.roles.items()}
        return pd.DataFrame(values, copy=False)

    @property
    def person_column(self) -> str | None:
        return next((name for name, role in self.roles.items() if role == "person"), None)

    @cached_property
    def people(self) -> People | None:
        if self.person_column is None:
            return None
        column = self.columns[self.person_column]
        rows = np.bincount(column.cells.codes)[~column.gaps]
        return People(len(rows) + column.missing, int(rows.max(initial=1)))

    @property
    def nbytes(self) -> int:
        """About what it takes in memory, with its frame."""
        cells = [column.cells for column in self.columns.values()]
        return sum(each.texts.nbytes + each.codes.nbytes + 8 * len(self) for each in cells)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was read, skipped or guessed. Warnings come last, and start with "Warning: "."""
        notes = list(self.reading_notes)
        gaps = {name: each.missing for name, each in self.columns.items() if each.filled}
        if missing := sum(gaps.values()):
            where = listed([name for name, count in gaps.items() if count])
            notes.append(f"Found {counted(missing, 'missing cell')}, in {where}.")
        if self.label_is_guess and self.label:
            notes.append(f"Column {self.columns[self.label].title} looks like the label.")
        for name, proposal in self.proposals.items():
            if proposal.warning and name not in self.chosen:
                notes.append(f"Warning: {proposal.warning}")
        if self.person_column and self.people and self.people.most_rows > 1:
            count, most = self.people
            notes.append(
                f"Warning: column {self.columns[self.person_column].title} has {count:,} people "
                f"with up to {most:,} rows each. To protect a person and not one row, set the "
                f"records a person to {most:,}."
            )
        return tuple(sorted(notes, key=is_warning))

    def with_roles(self, roles: Mapping[str, str]) -> Self:
        """The same cells under other roles. A column is given by its name, or its number from 1."""
        chosen = {self._named(name): role for name, role in roles.items()}
        for name, role in chosen.items():
            _check_role(self.columns[name], role)
        if len(people := [name for name, role in chosen.items() if role == "person"]) > 1:
            raise ValueError(f"Only one column can name the person, got {listed(people)}.")
        if people and self.person_column:
            chosen.setdefault(self.person_column, "id")
        drops_label = chosen.get(self.label or "") in ("id", "person", "ignored")
        label = None if drops_label else self.label
        return dataclasses.replace(self, chosen={**self.chosen, **chosen}, label=label)

    def with_label(self, name: str | None) -> Self:
        """With another column as the label, or none."""
        label = None if name is None else self._named(name)
        if label and (role := self.roles[label]) not in ("number", "category"):
            raise ValueError(
                f"The label must be a number or a category, but {quoted(label)} has the role "
                f"{role!r}. Change its role first."
            )
        return dataclasses.replace(self, label=label, label_is_guess=False)

    def _named(self, wanted: str) -> str:
        if wanted in self.columns:
            return wanted
        names = list(self.columns)
        try:
            return names[find_label(self.name, names, str(wanted)) or 0]
        except ValueError:
            raise ValueError(
                f"The table has no column {quoted(str(wanted))}. Give one of {listed(names)}, or "
                f"a number from 1 to {len(names)}."
            ) from None


def _check_role(column: Column, role: str) -> None:
    if role not in ROLES:
        raise ValueError(f"A role must be one of {', '.join(ROLES)}, got {quoted(str(role))}.")
    fault = column.number_fault if role == "number" else None
    if role == "date" and not isinstance(column.dates, np.ndarray):
        fault = column.dates or column.fault(~column.gaps, "and not all of the column is dates")
    if role != "ignored" and not column.filled:
        fault = "it is empty."
    if fault:
        raise ValueError(f"Column {column.title} cannot have the role {role!r}: {fault}")
