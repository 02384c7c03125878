"""An audit: leakage against the adversary's entropy, and the worst case behind it."""

from dpscope.leakage.audit import RecordLeakage
from dpscope_dashboard.figures.leakage import ascent_figure, curve_figure, prior_figure
from dpscope_dashboard.live.cards import panel
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.serving.jobs import Status
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.views.design.progress import filling
from dpscope_dashboard.views.waiting import stand_in
from dpscope_dashboard.wording import design_statements
from dpscope_dashboard.wording.rounding import up
from dpscope_dashboard.work import designing
from dpscope_dashboard.work.designing import Subject

_COSTS = (
    "The figure says nothing of an adversary who knows more than you assumed. Differential privacy "
    "needs no such assumption, but its ε limits only what a record’s own value changes, and not "
    "what related records reveal of it.",
    "At any b, leakage is an average, so a rare output can still reveal a record.",
    "The figures do not add up over releases. Two answers that each leak nothing can together give "
    "a record away.",
)


def curve_tab(scenario: Scenario, subject: Subject, status: Status[RecordLeakage]) -> Node:
    curve, found = designing.curve(scenario, subject), status.result
    picture = filling(
        "The worst leakage never rises with b, but it need not fall",
        curve_figure(subject.sizes, curve.result, scenario.min_entropy, found),
        "Both bounds are proved at the dots. At every b, the true leakage lies in the shading.",
        status if status.cancelled and curve.result else curve,
    )
    gain = element("p.sentence", design_statements.bought(found, curve.result), data_testid="gain")
    words = element(
        "div.stack",
        panel("What the assumption buys", gain),
        panel("What it costs", *(element("p.sentence", text) for text in _COSTS)),
    )
    return element("div.aside.assumed", picture, words)


def prior_tab(scenario: Scenario, subject: Subject, status: Status[RecordLeakage]) -> Node:
    if (found := status.result) is None:
        return stand_in("Auditing", status)
    return element(
        "div.grid",
        filling(
            "The most revealing prior that was found",
            prior_figure(subject.sizes, found),
            design_statements.prior_note(found, subject.sizes),
            status,
        ),
        filling(
            f"The search ends within {up(found.upper - found.lower)} bits of the proved ceiling",
            ascent_figure(found),
            "A search alone can stop at a local peak and understate leakage. The ceiling is proved "
            "apart from it, for every allowed prior.",
            status,
        ),
    )
