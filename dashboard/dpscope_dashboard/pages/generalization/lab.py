"""The training lab: what to train, and its certificates."""

from dpscope.generalization.certificates import CONFIDENCE, Outcome
from dpscope.generalization.lab_plan import MODEL, Plan, training_size
from dpscope.reconstruction.catalogue import SOURCES
from dpscope_dashboard.answers.answers import RecordAnswers
from dpscope_dashboard.pages.generalization import training, wording
from dpscope_dashboard.pages.generalization.figures import certificates_figure
from dpscope_dashboard.pages.generalization.settings import (
    LAB_MODEL,
    LAB_SETTINGS,
    LAB_TRIES,
    GeneralizationState,
)
from dpscope_dashboard.text.rounding import percent_setting, setting
from dpscope_dashboard.ui import waiting
from dpscope_dashboard.ui.cards import card, panel, table
from dpscope_dashboard.ui.controls import box, button, chooser, upload_button
from dpscope_dashboard.ui.data_choice import data_menu
from dpscope_dashboard.ui.nodes import Child, Node, chart, element

ACTIONS = {
    **waiting.ACTIONS,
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


def tab(state: GeneralizationState, record: RecordAnswers) -> Node:
    status = training.unfinished(state)
    plans = list(results := training.shown(state))
    try:
        plan, refusal = training.plan_of(state), ""
    except ValueError as error:
        plan, refusal = None, str(error)
    is_new = plan is not None and plan not in plans[-1:]
    form = element(
        "section.card.form.lab",
        data_menu(state, _BUNDLED),
        element(
            "div.switch",
            upload_button("Choose files"),
            upload_button("Choose a folder", folder=True),
        ),
        chooser(LAB_MODEL, state),
        chooser(LAB_SETTINGS, state),
        box(LAB_TRIES, state),
        button("Train", action="train", main=is_new) if plan else None,
        element("p.problem", refusal, data_testid="refusal")
        if refusal and (plans or status)
        else None,
        aria_label="What to train",
    )
    if status and not (status.cancelled and plans):
        shown = waiting.stand_in("Training", status, "Three certificates will follow.")
    elif plans:
        shown = _results(state, plans, results[plans[-1]], is_stale=plan != plans[-1])
    elif plan:
        shown = _invitation(state, plan)
    else:
        shown = panel(
            "The lab cannot train this", element("p.note", refusal, data_testid="refusal")
        )
    return element("div.sidebarred", form, shown)


def _invitation(state: GeneralizationState, plan: Plan) -> Node:
    size = training_size(training.records_of(state))
    cards = (
        panel(title, element("p.sentence", _CLASSIFIERS[name]))
        for name, title in wording.CLASSIFIERS.items()
    )
    rows = (
        [setting(run.sampling_rate), setting(run.noise_multiplier), f"{run.steps:,}"]
        for run in plan.runs
    )
    summary = panel(
        "Train a real model, and certify it",
        element(
            "p.sentence",
            f"Press Train. The lab trains on {size:,} records of {state.answers.data.title}, and "
            "holds the rest out. Three classifiers then each get a certificate: a ceiling "
            "on its true error, which you can check against its error on the held-out records.",
        ),
        element("p.sentence", "It tries each setting below, and keeps the best."),
        table(
            ["Sampling rate q", "Noise multiplier σ", "Steps T"],
            rows,
            style="--columns:repeat(3,1fr);min-width:0",
        ),
        _warnings(state),
        element(
            "p.assumptions",
            "Uploads stay in the memory of the machine that runs dpscope, for this browser tab.",
        ),
    )
    return element("div.stack.invitation", summary, element("div.row", *cards))


def _results(
    state: GeneralizationState, plans: list[Plan], outcome: Outcome, *, is_stale: bool
) -> Node:
    plan, title = plans[-1], wording.verdict(outcome)
    found = wording.certificates(outcome)
    cards = (card(statement, None, name=name) for name, statement in found.items())
    stale = "The settings have changed since this run. Train again for theirs."
    summary = panel(
        title,
        _unpaid(state, plans),
        element("p.warning", stale) if is_stale else None,
        _warnings(state),
        chart(certificates_figure(outcome), label=f"Chart. {title}."),
        element(
            "p.assumptions",
            f"{MODEL.options[plan.model]}, {wording.tried(outcome)}, on "
            f"{outcome.training_size:,} records of {state.answers.data.title}, with torch on "
            f"{outcome.device}. All three hold together at {percent_setting(CONFIDENCE)} "
            "confidence, for independent records, and pay for each setting and for Monte Carlo "
            f"error. Held-out errors are estimates from {outcome.held_out_size:,} records. The "
            "lab’s results are not differentially private.",
        ),
        tool=button("Apply to the sliders", action="apply-lab"),
    )
    return element("div.stack", element("div.row.certificates", *cards), summary)


def _unpaid(state: GeneralizationState, plans: list[Plan]) -> Child:
    count, planned = len({(each.runs, each.model) for each in plans}), min(p.tries for p in plans)
    if count > planned:
        text = (
            f"You have tried {count} settings on these records, and had planned {planned}. These "
            "certificates do not cover a setting that earlier results led you to, even if you "
            "raise the planned tries now. Use fresh records for that."
        )
    elif state.scenario.runs > 1:
        text = (
            f"These certificates pay for your {state.scenario.runs:,} training runs as a list made "
            "beforehand. They do not cover settings that were tuned on these records."
        )
    else:
        return None
    return element("p.warning", text, role="alert")


def _warnings(state: GeneralizationState) -> Child:
    texts = state.answers.data.warnings
    return element("p.warning", " ".join(texts)) if texts else None
