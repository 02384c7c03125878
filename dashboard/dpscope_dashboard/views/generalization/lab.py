"""The training lab: what to train, and its certificates."""

from dpscope.generalization.certificates import CONFIDENCE, Outcome
from dpscope.generalization.lab_plan import MODEL, Plan, training_size
from dpscope.reconstruction.catalogue import SOURCES
from dpscope_dashboard.figures.generalization import certificates_figure
from dpscope_dashboard.live.cards import card, panel, table
from dpscope_dashboard.live.controls import box, button, chooser, upload_button
from dpscope_dashboard.live.nodes import Child, Node, chart, element
from dpscope_dashboard.state.generalization_settings import LAB_MODEL, LAB_SETTINGS, LAB_TRIES
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.views import uploads, waiting
from dpscope_dashboard.views.data_choice import data_menu
from dpscope_dashboard.wording import generalization_statements
from dpscope_dashboard.wording.rounding import percent_setting, setting
from dpscope_dashboard.work import training
from dpscope_dashboard.work.answers import Answers, RecordAnswers
from dpscope_dashboard.work.data import data_of

ACTIONS = {
    **waiting.ACTIONS,
    **uploads.ACTIONS,
    "train": training.start,
    "apply-lab": training.applied,
}
_BUNDLED = {name: source.title for name, source in SOURCES.items() if source.has_records}
_CLASSIFIERS = {
    "model": "Trained with real clipping and noise. Its certificate pays for max-information κ.",
    "from-dpsgd": "A network with random weights, tuned from that model. It pays for κ, and for "
    "the KL of the tuning.",
    "from-nothing": "The same network, tuned from a start that saw no data. It has no κ to pay "
    "for, only the KL of the tuning.",
}


def tab(answers: Answers, record: RecordAnswers) -> Node:
    scenario, plans = answers.scenario, training.started(answers.scenario)
    try:
        plan, refusal = training.plan_of(scenario), ""
    except ValueError as error:
        plan, refusal = None, str(error)
    is_new = plan is not None and plan not in plans[-1:]
    form = element(
        "section.card.form.lab",
        data_menu(scenario, _BUNDLED),
        element(
            "div.switch",
            upload_button("Choose files"),
            upload_button("Choose a folder", folder=True),
        ),
        chooser(LAB_MODEL, scenario),
        chooser(LAB_SETTINGS, scenario),
        box(LAB_TRIES, scenario),
        button("Train", action="train", main=is_new) if plan else None,
        element("p.problem", refusal, data_testid="refusal") if refusal and plans else None,
        aria_label="What to train",
    )
    if plans:
        status = training.outcome_of(scenario, plans[-1])
        if status.result is None:
            shown = waiting.stand_in("Training", status, "Three certificates will follow.")
        else:
            shown = _results(scenario, plans, status.result, is_stale=plan != plans[-1])
    elif plan:
        shown = _invitation(scenario, plan)
    else:
        shown = panel(
            "The lab cannot train this", element("p.note", refusal, data_testid="refusal")
        )
    return element("div.sidebarred", form, shown)


def _invitation(scenario: Scenario, plan: Plan) -> Node:
    size = training_size(training.records_of(scenario))
    cards = (
        panel(title, element("p.sentence", _CLASSIFIERS[name]))
        for name, title in generalization_statements.CLASSIFIERS.items()
    )
    rows = (
        [setting(run.sampling_rate), setting(run.noise_multiplier), f"{run.steps:,}"]
        for run in plan.runs
    )
    summary = panel(
        "Train a real model, and certify it",
        element(
            "p.sentence",
            f"Press Train. The lab trains on {size:,} records of {data_of(scenario).title}, and "
            "holds the rest out. Three classifiers then each get a certificate: a ceiling "
            "on its true error, which you can check against its error on the held-out records.",
        ),
        element("p.sentence", "It tries each setting below, and keeps the best."),
        table(
            ["Sampling rate q", "Noise multiplier σ", "Steps T"],
            rows,
            style="--columns:repeat(3,1fr);min-width:0",
        ),
        _warnings(scenario),
        element(
            "p.assumptions",
            "Uploads stay in the memory of the machine that runs dpscope, for this browser tab.",
        ),
    )
    return element("div.stack.invitation", summary, element("div.row", *cards))


def _results(scenario: Scenario, plans: list[Plan], outcome: Outcome, *, is_stale: bool) -> Node:
    plan, title = plans[-1], generalization_statements.verdict(outcome)
    found = generalization_statements.certificates(outcome)
    cards = (card(statement, None, name=name) for name, statement in found.items())
    stale = "The settings have changed since this run. Train again for theirs."
    summary = panel(
        title,
        _unpaid(scenario, plans),
        element("p.warning", stale) if is_stale else None,
        _warnings(scenario),
        chart(certificates_figure(outcome), label=f"Chart. {title}."),
        element(
            "p.assumptions",
            f"{MODEL.options[plan.model]}, {generalization_statements.tried(outcome)}, on "
            f"{outcome.training_size:,} records of {data_of(scenario).title}, with torch on "
            f"{outcome.device}. All three hold together at {percent_setting(CONFIDENCE)} "
            "confidence, for independent records, and pay for each setting and for Monte Carlo "
            f"error. Held-out errors are estimates from {outcome.held_out_size:,} records. The "
            "lab’s results are not differentially private.",
        ),
        tool=button("Apply to the sliders", action="apply-lab"),
    )
    return element("div.stack", element("div.row.certificates", *cards), summary)


def _unpaid(scenario: Scenario, plans: list[Plan]) -> Child:
    count, planned = len({(each.runs, each.model) for each in plans}), min(p.tries for p in plans)
    if count > planned:
        text = (
            f"You have tried {count} settings on these records, and had planned {planned}. These "
            "certificates do not cover a setting that earlier results led you to, even if you "
            "raise the planned tries now. Use fresh records for that."
        )
    elif scenario.runs > 1:
        text = (
            f"These certificates pay for your {scenario.runs:,} training runs as a list made "
            "beforehand. They do not cover settings that were tuned on these records."
        )
    else:
        return None
    return element("p.warning", text, role="alert")


def _warnings(scenario: Scenario) -> Child:
    texts = data_of(scenario).warnings
    return element("p.warning", " ".join(texts)) if texts else None
