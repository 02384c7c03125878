"""The viewer's own mechanism: typing it, pasting it or uploading it, and what was read."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from dpscope.core.parameters import Parameter
from dpscope.leakage.channels import MAX_DATASETS, MAX_OUTPUTS, RECORD_SIZE
from dpscope.leakage.csv_labels import dataset_names
from dpscope.leakage.csv_table import MAX_BYTES, write_channel
from dpscope_dashboard.figures.leakage import heat_map
from dpscope_dashboard.live.cards import panel
from dpscope_dashboard.live.controls import button, download_button, field
from dpscope_dashboard.live.nodes import Node, chart, element
from dpscope_dashboard.live.view import Field
from dpscope_dashboard.serving.workbench import (
    FILE,
    OPENING_SHEET,
    PASTED,
    SHEET_OUTPUTS,
    SHEET_ROWS,
    OwnTable,
    Sheet,
    Workbench,
)
from dpscope_dashboard.state.design_settings import BUILT_IN
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.views.design.shape import SizesRule, question, shape_menu, sizes_text
from dpscope_dashboard.views.design.sidebar import audit_table
from dpscope_dashboard.work.designing import fitted

ARRIVED = "table-arrived"
_RECORDS = Parameter(
    name="records",
    label="Records",
    help="There is a row for each combination of their values.",
    low=1,
    high=SHEET_ROWS.bit_length() - 1,
    whole=True,
)
_OUTPUTS = dataclasses.replace(
    _RECORDS, name="outputs", label="Outputs", help="One a column.", high=SHEET_OUTPUTS
)
_EDITED = "These changes are not audited yet."
_LIMITS = (
    f"Type up to {SHEET_ROWS} rows and {SHEET_OUTPUTS} outputs. Paste or upload up to "
    f"{MAX_DATASETS} rows, {MAX_OUTPUTS} outputs and {MAX_BYTES // 2**20} MiB, with up to "
    f"{RECORD_SIZE.high} values a record. The table stays in the memory of the machine that runs "
    "dpscope, for this browser tab alone."
)


class _CellRule:
    """Any short text. It is judged with its row, when the table is audited."""

    name, label, longest = "cell", "Cell", 100

    def check(self, value: object) -> str:
        return " ".join(str(value)[: self.longest].split())

    def parse(self, text: str) -> str:
        return self.check(text)


def tab(scenario: Scenario) -> Node:
    bench = scenario.desk.bench
    if bench.table and bench.table.sizes is None:
        left, read = question(bench.table), None
    else:
        left, read = _typing(bench), _read(bench.table)
    problem = (
        element("p.problem", bench.problem, role="alert", data_testid="table-problem")
        if bench.problem
        else None
    )
    return element(
        "div.own-table",
        problem,
        element("div.grid", left, element("div.stack", _bringing(bench), read)),
    )


def _typing(bench: Workbench) -> Node:
    if (sheet := bench.sheet) is None:
        return panel(
            "This table is too large to edit here",
            element("p.note", "Change it in a spreadsheet, and paste or upload it again."),
            tool=button("Type another table", action="new-sheet"),
        )
    values = element(
        "input.box",
        type="text",
        value=sizes_text(sheet.sizes[:1] if len(set(sheet.sizes)) == 1 else sheet.sizes),
        maxlength=_CellRule.longest,
        autocomplete="off",
        title="How many values a record has: one number for all, or one for each, as in 2, 3.",
        aria_label="Typed Values each",
        data_kind="text",
        data_name="sheet-values",
    )
    shape = element(
        "div.fields",
        field(_RECORDS, len(sheet.sizes), name="sheet-records", owner="Typed"),
        element("label.field", "Values each", values),
        field(_OUTPUTS, sheet.outputs, name="sheet-outputs", owner="Typed"),
    )
    return panel(
        "Type the chance of each output",
        shape,
        _grid(sheet),
        element("p.warning", _EDITED) if sheet != bench.sheet_when_read else None,
        element("p.assumptions", "Each row sums to 1. Write 0.25, 25% or 1/4."),
        tool=button("Audit this table", action="read-sheet", main=True),
    )


def _grid(sheet: Sheet) -> Node:
    headings = ["Row", "Dataset", *(f"Output {output}" for output in range(sheet.outputs))]
    rows = (
        element(
            "tr",
            element("td", str(row + 1)),
            element("th", name, scope="row"),
            *(element("td", _cell(row, output, text)) for output, text in enumerate(cells)),
        )
        for row, (name, cells) in enumerate(
            zip(dataset_names(sheet.sizes), sheet.cells, strict=True)
        )
    )
    head = element("tr", *(element("th", heading, scope="col") for heading in headings))
    return element("div.sheet", element("table", element("thead", head), element("tbody", *rows)))


def _cell(row: int, output: int, text: str) -> Node:
    return element(
        "input.box",
        type="text",
        value=text,
        placeholder="0",
        maxlength=_CellRule.longest,
        autocomplete="off",
        aria_label=f"Row {row + 1}, output {output}",
        data_kind="text",
        data_name=_cell_name(row, output),
    )


def _cell_name(row: int, output: int) -> str:
    return f"cell-{row}-{output}"


def _bringing(bench: Workbench) -> Node:
    chooser = element("input", type="file", data_name=ARRIVED, data_purpose=FILE)
    send = element(
        "button.button",
        "Audit the pasted table",
        type="button",
        data_name=ARRIVED,
        data_purpose=PASTED,
    )
    return panel(
        "Or paste it from a spreadsheet, or upload it",
        element(
            "textarea.paste",
            bench.pasted,
            rows=3,
            wrap="off",
            spellcheck="false",
            aria_label="Pasted table",
            placeholder="A row for each dataset,\nand a column for each output",
        ),
        element("div.switch", send, element("label.button.upload", "Choose a CSV file", chooser)),
        element("p.assumptions", _LIMITS),
    )


def _read(table: OwnTable | None) -> Node:
    if table is None or table.content is None:
        note = "None yet. Until you give one, the figure above is not about your mechanism."
        return panel("What was read", element("p.note", note))
    channel, sizes = table.content.channel, table.content.record_sizes
    title = f"What was read from {table.title}"
    saved = write_channel(channel, record_sizes=sizes)
    figure = heat_map(channel, dataset_names(sizes), table.content.outputs, across="Dataset")
    return panel(
        title,
        shape_menu(table),
        chart(figure, label=f"Heat map. {title}."),
        element("p.assumptions", " ".join(table.content.notes), data_testid="table-notes"),
        tool=element(
            "div.working",
            download_button("Save it", "mechanism.csv", "text/csv", saved),
            button("Forget it", action="forget-table"),
        ),
    )


def _arrived(scenario: Scenario) -> Scenario:
    return scenario if scenario.desk.bench.problem else audit_table(scenario)


def _read_sheet(scenario: Scenario) -> Scenario:
    scenario.desk.bench.read_sheet()
    return _arrived(scenario)


def _new_sheet(scenario: Scenario) -> Scenario:
    scenario.desk.bench.sheet = OPENING_SHEET
    return scenario


def _forget(scenario: Scenario) -> Scenario:
    changed = fitted(scenario, audited=BUILT_IN)
    scenario.desk.bench = Workbench()
    scenario.desk.audits.clear()
    scenario.desk.studies.clear()
    return changed


def _editing(edit: Callable[[Sheet, Any], Sheet]) -> Callable[[Scenario, Any], Scenario]:
    def apply(scenario: Scenario, value: Any) -> Scenario:
        bench = scenario.desk.bench
        bench.sheet = edit(bench.open_sheet(), value)
        return scenario

    return apply


def _typed(row: int, output: int, sheet: Sheet, text: str) -> Sheet:
    return sheet.typed(row, output, text)


FIELDS = {
    "sheet-records": Field(_RECORDS, _editing(lambda sheet, n: sheet.with_records(int(n)))),
    "sheet-values": Field(SizesRule(), _editing(Sheet.with_values)),
    "sheet-outputs": Field(_OUTPUTS, _editing(lambda sheet, n: sheet.with_outputs(int(n)))),
    **{
        _cell_name(row, output): Field(
            _CellRule(), _editing(functools.partial(_typed, row, output))
        )
        for row in range(SHEET_ROWS)
        for output in range(SHEET_OUTPUTS)
    },
}
ACTIONS = {
    ARRIVED: _arrived,
    "read-sheet": _read_sheet,
    "new-sheet": _new_sheet,
    "forget-table": _forget,
}
