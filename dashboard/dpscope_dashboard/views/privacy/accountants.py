"""Why other tools print other numbers for the same run."""

from dpscope_dashboard.figures.accountants import accountants_figure
from dpscope_dashboard.live.cards import panel, table
from dpscope_dashboard.live.nodes import Node, chart, element
from dpscope_dashboard.wording import privacy_statements
from dpscope_dashboard.wording.rounding import setting
from dpscope_dashboard.work.answers import Answers


def tab(answers: Answers) -> Node:
    rows = privacy_statements.accountants(answers)
    figure = accountants_figure(rows, delta=setting(answers.scenario.delta))
    return panel(
        "One run, four accountants: a higher bound is only looser, and protects no less",
        chart(figure, label="Chart of the values of ε in the table below."),
        table(
            ["Accountant", "ε", "Why it differs"],
            (
                [element("b", row.name), element("b", row.figure, data_testid=row.name), row.why]
                for row in rows
            ),
            style="--columns:130px 130px 1fr",
            explained=True,
        ),
    )
