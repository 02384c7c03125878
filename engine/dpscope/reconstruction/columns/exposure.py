"""From a run and a table's summary to ceilings on what an attacker learns about each column."""

import contextlib
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dpscope.core.arrays import Floats
from dpscope.core.errors import NotCoveredError
from dpscope.core.lazy import cached_property
from dpscope.core.parameters import CONFIDENCE, FPR, Switch, check_fields
from dpscope.measures.attack_risk import advantage, tradeoff
from dpscope.mechanisms import Mechanism
from dpscope.mechanisms.base import checked
from dpscope.mechanisms.relation import ONE_RECORD, Relation
from dpscope.reconstruction.columns.replacing import when_replacing
from dpscope.reconstruction.columns.summary import ColumnSummary, TableSummary
from dpscope.records.messages import counted

COVERS_PEOPLE = Switch(
    "covers_people", "Training samples whole people, or caps their rows at the records a person"
)


class ColumnAnswer(NamedTuple):
    """Ceilings on the share of people for whom an attacker with no side information is right."""

    column: ColumnSummary
    blind_guess: float
    success: float


@dataclass(frozen=True)
class Exposure:
    """A table under a run. Raise `NotCoveredError` unless the run covers all of a person's rows.

    `covers_people` says that it does, whatever its group size: every part of it samples whole
    people, or uses no more rows of each than its group size.
    """

    run: Mechanism
    summary: TableSummary
    _: KW_ONLY
    confidence: float = 0.95
    covers_people: bool = False

    def __post_init__(self) -> None:
        checked(self.run, name="run")
        check_fields(self, CONFIDENCE, COVERS_PEOPLE)
        most, covered = self.summary.most_rows, self._group_size
        if most > covered and not self.covers_people:
            raise NotCoveredError(
                f"One person has {most:,} rows in this table, and the run covers only "
                f"{counted(covered, 'row')} a person. Set the records a person (group_size) to "
                f"{most:,}. Or, if training samples whole people or caps their rows at that "
                "setting, say so (covers_people)."
            )

    @cached_property
    def rows_show(self) -> bool:
        """Whether the run can reveal how many rows a person has, which may hint at a column.

        Rows that are zeroed or replaced keep their places, so only removing them hides that.
        """
        is_hidden = all("add_remove" in leaf._hidden() for leaf in self._leaves)
        return self._has_unequal_groups and not is_hidden

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences to show beside the answers, where people have several rows."""
        notes = []
        if self.summary.most_rows > 1:
            notes.append("Each figure is about one of a person’s rows, chosen at random.")
        elif self._group_size > 1:
            notes.append(
                "The blind guess counts each row as a different person. If people have several "
                "rows, give the column that names them the role “person”."
            )
        if self.rows_show:
            notes.append(
                "This run does not hide how many rows a person has, so the blind guess knows that."
            )
        return tuple(notes)

    @property
    def gain(self) -> float:
        """The most that training on a person adds to the chance of a right guess.

        It holds for every column and tolerance, whatever the attacker knows.
        """
        return advantage(self.run)

    def answers(self, *names: str) -> list[ColumnAnswer]:
        """For these columns, or else for all, in the table's order."""
        columns = [self.summary.column(name) for name in names] or self.summary.columns
        blind = [
            self.summary.blind_guess(column, self.confidence, given_rows=self.rows_show)
            for column in columns
        ]
        return list(map(ColumnAnswer, columns, blind, self.success(blind).tolist()))

    def success(self, without_model: ArrayLike) -> Floats:
        """The most that the model can make of each chance of being right without it."""
        return _tpr(self.run, without_model)

    def flagged(self, fpr: float) -> float:
        """The most of those with some value that can be flagged, along with `fpr` of the others.

        It holds for any value of any column, if the attacker has no side information.
        """
        fpr = FPR.check(fpr)
        if self.rows_show:
            raise NotCoveredError(
                "Flagging a rare value is not covered. People have different numbers of rows, "
                "which this run does not hide, and that alone may give the value away."
            )
        once = _tpr(self.run, fpr)
        if all(_relation(leaf).neighbours == "replace" for leaf in self._leaves):
            return float(once)
        ceiling = _tpr(self.run, once)  # One person leaves, and then another joins.
        if not self._has_unequal_groups:  # Replacing keeps the number of rows.
            with contextlib.suppress(NotCoveredError):
                ceiling = np.minimum(ceiling, _tpr(when_replacing(self.run), fpr))
        return float(ceiling)

    @cached_property
    def _leaves(self) -> set[Mechanism]:
        return self.run._leaves()

    @cached_property
    def _group_size(self) -> int:
        return min(_relation(leaf).group_size for leaf in self._leaves)

    @property
    def _has_unequal_groups(self) -> bool:
        """Under a group size of 1, each person is one record, however many rows that holds."""
        return self._group_size > 1 and self.summary.has_unequal_rows


def _relation(leaf: Mechanism) -> Relation:
    return leaf._relation() or ONE_RECORD


def _tpr(run: Mechanism, fpr: ArrayLike) -> Floats:
    return 1 - np.asarray(tradeoff(run, fpr=fpr))
