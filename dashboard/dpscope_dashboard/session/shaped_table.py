"""A table under the roles and the label that a viewer chose."""

import contextlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dpscope import Records
from dpscope.core.lazy import cached_property
from dpscope.reconstruction.caveats import kept_warnings
from dpscope.records.messages import is_warning
from dpscope_dashboard.scenario.columns import NO_LABEL, key_of
from dpscope_dashboard.scenario.scenario import Scenario

if TYPE_CHECKING:
    from dpscope.records.table import Table


@dataclass(frozen=True, eq=False)
class ShapedTable:
    table: "Table"
    notes: tuple[str, ...]
    """The table's own, and a warning for each choice that does not fit it."""

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        return kept_warnings(filter(is_warning, self.notes))

    @cached_property
    def records(self) -> Records:
        from dpscope.records.table_records import records_of

        return records_of(self.table)


@dataclass(eq=False)
class ReadTable:
    """A table as it was read. It keeps only its latest shape, since each can be large."""

    table: "Table"
    title: str
    profiled: ShapedTable | None = None
    """The shape that its upload's profiles are of."""
    _latest: dict[object, ShapedTable] = field(default_factory=dict)

    @cached_property
    def names(self) -> dict[str, str]:
        """Of its columns, by their keys."""
        return {key_of(self.title, name): name for name in self.table.columns}

    def roles_in(self, scenario: Scenario) -> tuple[tuple[str, str], ...]:
        """Those of the scenario's roles that are for this table, by column."""
        return tuple((self.names[key], role) for key, role in scenario.roles if key in self.names)

    def label_in(self, scenario: Scenario) -> str | None:
        """The label's key or `NO_LABEL`, or None to keep the proposal."""
        return dict(scenario.labels).get(key_of(self.title))

    def shaped(self, scenario: Scenario) -> ShapedTable:
        asked = self.roles_in(scenario), self.label_in(scenario)
        if (found := self._latest.get(asked)) is None:
            found = self._shaped(*asked)
            self._latest = {asked: found}
        return found

    def _shaped(self, roles: tuple[tuple[str, str], ...], label: str | None) -> ShapedTable:
        table, unfit = self.table.with_roles({}), []
        for name, role in sorted(roles, key=lambda each: each[1] == "person"):
            try:
                table = table.with_roles({name: role})
            except ValueError as error:  # The choice was made for another file of this name.
                unfit.append(f"Warning: a chosen role was not used. {error}")
        if label == NO_LABEL or label in self.names:
            table = table.with_label(None)
            with contextlib.suppress(ValueError):  # Its role has changed since, so there is none.
                table = table.with_label(self.names.get(label))
        return ShapedTable(table, (*table.notes, *unfit))
