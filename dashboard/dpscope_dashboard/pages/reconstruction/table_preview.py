"""A table before it is used: each column's first cells, its role and why, and the label."""

import dataclasses
import math
from typing import TYPE_CHECKING

from dpscope.core.parameters import Choice
from dpscope.reconstruction.columns.summary import ColumnSummary
from dpscope.records.messages import counted, one_line, shortened
from dpscope_dashboard.answers.column_statements import short
from dpscope_dashboard.pages.reconstruction.settings import (
    PREVIEW_PAGE,
    RECONSTRUCTION_TAB,
    ReconstructionState,
)
from dpscope_dashboard.scenario.columns import MARK, NO_LABEL, ROLE, ByKey, ByKeyRule, key_of
from dpscope_dashboard.session.shaped_table import ReadTable
from dpscope_dashboard.ui.cards import panel, table
from dpscope_dashboard.ui.controls import field, menu, shortcut
from dpscope_dashboard.ui.nodes import Child, Node, element
from dpscope_dashboard.ui.page import AnyText, Field

if TYPE_CHECKING:
    from dpscope.records.column import Column

COLUMNS_A_PAGE = 40
FIRST_CELLS = 4
LONGEST_CELL = 24
MOST_LABELS = 1000
_GONE = "That column is not in the table that is now in use."


def preview(state: ReconstructionState, read: ReadTable) -> Node:
    shaped, columns = read.shaped(state.scenario).table, state.answers.columns.result
    roles, reasons, pages = (
        shaped.roles,
        shaped.reasons,
        math.ceil(len(read.names) / COLUMNS_A_PAGE),
    )
    page = min(state.settings.preview_page, pages)
    rows: list[list[Child]] = [
        [
            element("b", short(name)),
            _role_menu(key, name, roles[name]),
            element("span.detail", reasons[name]),
            element("span.cells", *_first_cells(shaped.columns[name]), data_records=True),
            mark_button(key, columns.by_key[key], "Sensitive")
            if columns and key in columns.by_key
            else None,
        ]
        for key, name in list(read.names.items())[(page - 1) * COLUMNS_A_PAGE :][:COLUMNS_A_PAGE]
    ]
    fit = [(key, name) for key, name in read.names.items() if roles[name] in ("number", "category")]
    label = NO_LABEL if shaped.label is None else key_of(read.title, shaped.label)
    options = {key: short(name) for key, name in fit[:MOST_LABELS]}
    options |= {label: short(shaped.label or "")} | {NO_LABEL: "None"}
    tools = element(
        "div.fields",
        element(
            "label.field",
            element("b", "Label"),
            menu(Choice(name="label", label="Label", options=options), label, name="label"),
        ),
        element("span.detail", "The column that a model would learn to predict."),
        field(dataclasses.replace(PREVIEW_PAGE, symbol=f"Page, of {pages:,}"), page)
        if pages > 1
        else None,
    )
    size = f"{counted(len(shaped), 'row')} and {counted(len(roles), 'column')}"
    return panel(
        f"{read.title} has {size}. Check their roles",
        tools,
        table(
            ["Column", "Role", "Why", "First cells", "Lead the Brief"],
            rows,
            style="--columns:minmax(0,1fr) 104px 1.2fr minmax(0,2fr) 96px;min-width:720px",
        ),
        element(
            "p.assumptions",
            "Numbers, categories and dates get answers. A person column says whose row it is. Ids "
            "and ignored columns take no part. These cells are shown only to you.",
        ),
        tool=shortcut("See each column’s answer", RECONSTRUCTION_TAB, "columns"),
    )


def mark_button(key: str, column: ColumnSummary, label: str) -> Node:
    return element(
        "button.button",
        label,
        type="button",
        aria_label=f"{short(column.name)} is sensitive",
        aria_pressed=str(column.sensitive).lower(),
        data_kind="text",
        data_name=MARK.name,
        value=f"{key}:{'no' if column.sensitive else 'yes'}",
    )


def _role_menu(key: str, name: str, role: str) -> Node:
    options = {f"{key}:{each}": label for each, label in ROLE.options.items()}
    listed = dataclasses.replace(ROLE, options=options)
    return menu(listed, f"{key}:{role}", name=ROLE.name, owner=short(name))


def _first_cells(column: "Column") -> list[Node]:
    """As the file has them."""
    cells = column.cells
    texts = (cells.texts[code].as_py() or "" for code in cells.codes[:FIRST_CELLS].tolist())
    return [element("span", one_line(shortened(text, LONGEST_CELL))) for text in texts]


def _read(state: ReconstructionState) -> ReadTable:
    if (read := state.answers.data.read) is None:
        raise ValueError("The data that is now in use has no table to change.")
    return read()


def _set_roles(state: ReconstructionState, chosen: ByKey) -> ReconstructionState:
    """A role can change another, since only one column names the person."""
    read, scenario = _read(state), state.scenario
    if not read.names.keys() >= dict(chosen).keys():
        raise ValueError(_GONE)
    asked = {read.names[key]: role for key, role in chosen}
    roles, proposed = read.shaped(scenario).table.with_roles(asked).roles, read.table.roles
    own = {
        key: None if roles[name] == proposed[name] else roles[name]
        for key, name in read.names.items()
    }
    return state.changed(roles=scenario.roles.updated(own))


def _set_label(state: ReconstructionState, label: str) -> ReconstructionState:
    read, scenario = _read(state), state.scenario
    if label != NO_LABEL and label not in read.names:
        raise ValueError(_GONE)
    read.shaped(scenario).table.with_label(read.names.get(label))  # It refuses an id or a date.
    return state.changed(labels=scenario.labels.updated({key_of(read.title): label}))


def _set_marks(state: ReconstructionState, chosen: ByKey) -> ReconstructionState:
    columns = state.answers.ready_columns
    marked = {columns.key(column) for column in columns.proposed.columns if column.sensitive}
    own = {key: None if (mark == "yes") == (key in marked) else mark for key, mark in chosen}
    # A mark can change which column leads, and the one on show must stay.
    shown = columns.key(columns.chosen) if state.settings.reconstruction_tab == "columns" else None
    after = state.changed(marks=state.scenario.marks.updated(own))
    moved = shown and shown != columns.key(after.answers.ready_columns.chosen)
    return after.changed(column=shown) if moved else after


FIELDS = {
    ROLE.name: Field(ByKeyRule(ROLE.name, ROLE.label, ROLE.parse), _set_roles),
    MARK.name: Field(ByKeyRule(MARK.name, MARK.label, MARK.parse), _set_marks),
    "label": Field(AnyText(), _set_label),
}
