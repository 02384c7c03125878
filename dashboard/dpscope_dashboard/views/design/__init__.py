"""The live part of Mechanism design: an audit or a design, and one tab at a time."""

from dpscope_dashboard.live.cards import banner, panel
from dpscope_dashboard.live.controls import tabs
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.live.view import View
from dpscope_dashboard.state.design_settings import DESIGNING, TAB
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.views import waiting
from dpscope_dashboard.views.design import audit, best, own_table, shape, sidebar
from dpscope_dashboard.wording import design_statements
from dpscope_dashboard.wording.statements import Statement
from dpscope_dashboard.work import designing


def header(scenario: Scenario) -> Node:
    title = "What is the best mechanism against bounded knowledge?"
    lesson = (
        "ε guards against an adversary who knows all other records. Assume one who knows less, "
        "and see what a noisy query on a small dataset still leaks."
    )
    return element("header.header", element("h1", title), element("p.lesson", lesson))


def body(scenario: Scenario) -> Node:
    statement, content = (_design if scenario.design_tab in DESIGNING else _audit)(scenario)
    return element(
        "div.answers.tabbed.designed",
        banner(statement, name="leakage"),
        *tabs(TAB, scenario, content),
    )


def _design(scenario: Scenario) -> tuple[Statement, Node]:
    status = designing.designed(scenario)
    tab = best.design_tab if scenario.design_tab == "design" else best.frontier_tab
    return design_statements.design(scenario, status), tab(scenario, status)


def _audit(scenario: Scenario) -> tuple[Statement, Node]:
    form = own_table.tab(scenario) if scenario.design_tab == "table" else None
    if (table := designing.table_of(scenario)) and table.sizes is None:
        return design_statements.unshaped(table), form or shape.question(table)
    if (subject := designing.subject_of(scenario)) is None:
        note = element("p.note", "dpscope shows no other mechanism in its place.")
        return design_statements.MISSING, form or panel("There is nothing to audit", note)
    status = designing.audit(scenario, subject)
    tab = audit.curve_tab if scenario.design_tab == "audit" else audit.prior_tab
    statement = design_statements.audited(scenario, subject, status)
    return statement, form or tab(scenario, subject, status)


VIEW = View(
    header=header,
    body=body,
    controls=sidebar.sidebar,
    fields={**sidebar.FIELDS, **own_table.FIELDS, **shape.FIELDS},
    actions={**waiting.ACTIONS, **sidebar.ACTIONS, **own_table.ACTIONS},
)
