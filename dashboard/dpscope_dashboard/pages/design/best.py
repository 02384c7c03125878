"""The best mechanism within a budget, and the frontier of all budgets."""

from dpscope.leakage.audit import RecordLeakage
from dpscope.leakage.csv_table import write_channel
from dpscope.leakage.noises import QueryMechanism
from dpscope_dashboard.pages.design import designing
from dpscope_dashboard.pages.design.designing import Designed
from dpscope_dashboard.pages.design.figures import frontier_figure, heat_map
from dpscope_dashboard.pages.design.progress import filling
from dpscope_dashboard.pages.design.settings import DesignState
from dpscope_dashboard.pages.design.wording import error, error_name, interval
from dpscope_dashboard.session.jobs import Status
from dpscope_dashboard.text.rounding import up
from dpscope_dashboard.ui.cards import panel, table
from dpscope_dashboard.ui.controls import download_button
from dpscope_dashboard.ui.nodes import Node, chart, element
from dpscope_dashboard.ui.waiting import stand_in

_MEASURES = {
    "leakage": "Leakage (bits)",
    "distortion": "Distortion",
    "worst": "Worst-input error",
    "epsilon": "Actual ε",
}
_CAVEATS = (
    "The design minimises neither ε nor the error on the worst input, and either can be far larger "
    "than with the usual noises. An ε of ∞ means no guarantee of pure differential privacy.",
    "It is tuned to this b. Against an adversary who knows more, it can leak more: save it, "
    "and audit it under “Your mechanism”. That interval’s top may pass the budget by its width.",
)


def design_tab(state: DesignState, status: Status[Designed]) -> Node:
    if status.result is None:
        return stand_in("Designing", status)
    query, (design, baselines) = designing.query_of(state.settings), status.result
    counts = range(query.records + 1)
    by_count = design.channel[[query.counts.tolist().index(count) for count in counts]]
    outputs = [str(output) for output in range(query.outputs)]
    figure = heat_map(by_count, list(map(str, counts)), outputs, across="Records that are 1")
    title = "The chance of each output"
    saved = write_channel(design.channel, record_sizes=query.record_sizes)
    picture = panel(
        title,
        chart(figure, label=f"Heat map. {title}."),
        element(
            "p.assumptions",
            "It depends only on how many records are 1. The file has a row for each dataset.",
        ),
        tool=download_button("Save the mechanism", "mechanism.csv", "text/csv", saved),
    )
    columns = [
        _column("design", design, design.leakage),
        *(_column(noise, rival, rival.leakage) for noise, rival in baselines.items()),
    ]
    costs = panel(
        "Beside the usual noises, at the same distortion",
        table(
            ["Measure", "Designed", *map(str.capitalize, baselines)],
            zip(_MEASURES.values(), *columns, strict=True),
            style="--columns:repeat(4,1fr)",
        ),
        *(element("p.sentence", text) for text in _CAVEATS),
    )
    return element("div.grid.costed", picture, costs)


def frontier_tab(state: DesignState, designed: Status[Designed]) -> Node:
    status, points = designing.frontier_so_far(state)
    design = designed.result.design if designed.result else None
    return filling(
        "The least leakage at each distortion, beside the usual noises",
        frontier_figure(
            designing.query_of(state.settings),
            points,
            design,
            cost=error_name(state.settings.query),
        ),
        "Each dot is a proved ceiling, with shading down to a proved floor. Between dots, lines "
        "and shading only guide the eye. For some queries, such as parity, all three coincide.",
        designed if designed.cancelled and status.result else status,
    )


def _column(name: str, mechanism: QueryMechanism, leakage: RecordLeakage) -> list[Node]:
    texts = (
        interval(leakage.lower, leakage.upper),
        error(mechanism.distortion),
        error(mechanism.worst_distortion),
        up(mechanism.epsilon),
    )
    return [
        element("span", text, data_testid=f"{name}-{measure}")
        for measure, text in zip(_MEASURES, texts, strict=True)
    ]
