"""A table's columns for a scenario: their summary, their answers, and a predictor's estimate."""

import dataclasses
import importlib
from dataclasses import dataclass

from dpscope.core.errors import NotCoveredError
from dpscope.core.lazy import cached_property
from dpscope.core.progress import Progress
from dpscope.reconstruction.columns.exposure import ColumnAnswer, Exposure
from dpscope.reconstruction.columns.predictor import Prediction, predict_columns
from dpscope.reconstruction.columns.summary import ColumnSummary, TableSummary
from dpscope_dashboard.answers.data import Data
from dpscope_dashboard.scenario.columns import key_of
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.session.jobs import HEAVY_POOL, PATIENCE, Jobs, Status
from dpscope_dashboard.session.session import Session

PREDICTING = Jobs(pool=HEAVY_POOL, patience=PATIENCE, remembered=64, exclusive=True, delay=0.2)


@dataclass(frozen=True)
class Columns:
    scenario: Scenario
    title: str
    """Of the data."""
    proposed: TableSummary
    """Before the scenario's tolerances and marks."""
    label: str | None = None

    @cached_property
    def by_key(self) -> dict[str, ColumnSummary]:
        """Each with the scenario's tolerance and mark."""
        tolerances, marks = dict(self.scenario.tolerances), dict(self.scenario.marks)
        columns = {}
        for column in self.proposed.columns:
            key = self.key(column)
            if key in tolerances and column.tolerance is not None:
                column = dataclasses.replace(column, tolerance=tolerances[key])
            if key in marks:
                column = dataclasses.replace(column, sensitive=marks[key] == "yes")
            columns[key if key not in columns else column.name] = column
        return columns

    @cached_property
    def summary(self) -> TableSummary:
        return dataclasses.replace(self.proposed, columns=tuple(self.by_key.values()))

    def key(self, column: ColumnSummary) -> str:
        return key_of(self.title, column.name)

    @property
    def sensitive(self) -> list[ColumnSummary]:
        """Those that are judged by a rare value come last."""
        marked = (column for column in self.summary.columns if column.sensitive)
        return sorted(marked, key=self.summary.is_lopsided)

    @cached_property
    def chosen(self) -> ColumnSummary:
        """The user's choice, or else a sensitive column, the label, a category or the first."""
        return self.by_key.get(self.scenario.column) or max(
            self.sensitive or self.summary.columns,
            key=lambda each: (
                each.name == self.label,
                not self.summary.is_lopsided(each),
                each.kind == "category",
            ),
        )

    @property
    def is_capped(self) -> bool:
        """Whether the user said that training keeps no more rows of a person than it covers."""
        scenario = self.scenario
        is_stated = scenario.words.is_record and scenario.row_cap == scenario.group_size
        return is_stated and self.proposed.most_rows > scenario.group_size

    @property
    def covers_people(self) -> bool:
        return self.is_capped or not self.scenario.words.is_record

    @cached_property
    def exposure(self) -> Exposure | None:
        """None if a person has more rows than the run covers."""
        try:
            return Exposure(self.scenario.mechanism, self.summary, covers_people=self.covers_people)
        except NotCoveredError:
            return None

    @cached_property
    def answers(self) -> dict[str, ColumnAnswer]:
        """By name, in the table's order. Empty where they are not covered."""
        found = self.exposure.answers() if self.exposure else []
        return {answer.column.name: answer for answer in found}

    @cached_property
    def flagged(self) -> float | None:
        """For any rare value, at the scenario's false-positive rate. None if it is not covered."""
        try:
            return self.exposure.flagged(self.scenario.fpr) if self.exposure else None
        except NotCoveredError:
            return None


def prediction_of(
    scenario: Scenario, session: Session, data: Data, name: str
) -> Status[Prediction] | None:
    """For one column from the others, in the background. None without the table's rows."""
    if data.read is None:
        return None
    read = data.read()
    table = read.shaped(scenario).table

    def work(progress: Progress) -> Prediction:
        # scikit-learn looks inside torch if that is loaded, and fails while another job loads it.
        importlib.import_module("torch")
        return predict_columns(table, [name], progress=progress)[name]

    return session.jobs(PREDICTING).poll((scenario.data, read.roles_in(scenario), (name,)), work)
