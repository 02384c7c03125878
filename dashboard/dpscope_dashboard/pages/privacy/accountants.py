"""Why other tools print other numbers for the same run."""

from dpscope_dashboard.pages.privacy import wording
from dpscope_dashboard.pages.privacy.accountants_figure import accountants_figure
from dpscope_dashboard.pages.privacy.settings import PrivacyState
from dpscope_dashboard.text.rounding import setting
from dpscope_dashboard.ui.cards import panel, table
from dpscope_dashboard.ui.nodes import Node, chart, element


def tab(state: PrivacyState) -> Node:
    answers = state.answers
    rows = wording.accountants(answers)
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
