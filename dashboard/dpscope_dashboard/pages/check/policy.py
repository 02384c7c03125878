"""The Policy tab: the limits on one side, and a verdict on each on the other."""

from dpscope.mechanisms.sampling import SAMPLING
from dpscope.planning.policy import NUMBERS, Policy
from dpscope_dashboard.answers import policy_statements as words
from dpscope_dashboard.answers.policy import Outcome, Verdict, meets, verdicts
from dpscope_dashboard.answers.policy_changes import Change, all_changes
from dpscope_dashboard.pages.check import policy_editing as editing
from dpscope_dashboard.pages.check.policy_editing import ACTIONS, FIELDS, RECEIVERS
from dpscope_dashboard.pages.check.settings import CheckState
from dpscope_dashboard.pages.check.verdict_parts import verdict_card
from dpscope_dashboard.scenario.settings import spelt
from dpscope_dashboard.session.jobs import STUDY_POOL, Jobs, Status
from dpscope_dashboard.ui.cards import panel, table
from dpscope_dashboard.ui.controls import button, download_button, file_button, menu, text_box
from dpscope_dashboard.ui.nodes import Child, Node, element

__all__ = ["ACTIONS", "FIELDS", "RECEIVERS", "tab"]

SOLVING = Jobs(pool=STUDY_POOL, remembered=16, exclusive=True, delay=0.2)
_HELP = {
    "max_advantage": "An attack’s share of members caught, less its share of false alarms.",
    "max_tpr": "By an attack that raises few false alarms.",
    "min_relative_error": "Reconstruction error, as a share of a blind guess’s.",
}


def tab(state: CheckState) -> Node:
    policy = state.settings.policy
    shown = _verdicts(state, policy) if policy.rules else _no_policy()
    return element("div.sidebarred.judged", shown, _form(policy))


def _no_policy() -> Node:
    return panel(
        "Does this run meet your organisation’s limits?",
        element("p.sentence", "Type a limit, or open a policy file. Each rule gets a verdict."),
        element("div.switch", button("Start from an example", action="policy.example", main=True)),
    )


def _verdicts(state: CheckState, policy: Policy) -> Node:
    answers = state.answers
    found = verdicts(answers, policy)
    is_waiting = bool(policy.min_relative_error and answers.profile.unfinished)
    is_waiting |= policy.unit == "person" and answers.columns.busy
    solved: Status[dict[str, list[Change]]] = Status(result={})
    if not meets(found):
        key = state.scenario, policy, state.scenario.data, is_waiting
        solved = state.session.jobs(SOLVING).poll(
            key, lambda progress: all_changes(answers, policy, progress)
        )
    rows = [
        (
            words.asked(answers, policy, each.rule),
            element(
                "b.outcome",
                each.outcome.value.capitalize(),
                data_good=each.outcome is Outcome.MET,
                data_testid=f"{each.rule}-outcome",
            ),
            element("span", words.finding(answers, each), data_testid=each.rule),
            _changes(state, each, solved),
        )
        for each in found
    ]
    headings = "Rule", "Verdict", "This run", "Smallest change"
    listing = table(headings, rows, style="--columns:var(--rules)", explained=True)
    statement = words.overall(answers, policy, found)
    return element(
        "div.stack",
        verdict_card(statement, name="policy-verdict", is_good=meets(found)),
        panel("Rule by rule", listing),
        aria_busy=is_waiting,
    )


def _changes(state: CheckState, verdict: Verdict, solved: Status[dict[str, list[Change]]]) -> Child:
    if verdict.outcome is Outcome.MET:
        return None
    if solved.result is None:
        if solved.busy:
            return element("span.detail", "Solving…", aria_busy=True)
        return button("Solve again", action="policy.retry")
    changes = solved.result[verdict.rule]
    buttons = (
        button(words.change_label(each), action=f"policy.{verdict.rule}.{each.setting}")
        for each in changes
    )
    note = words.advice(state.answers, verdict, changes)
    return element("div.changes", *buttons, element("span.detail", note) if note else None)


def _typed(value: float | None) -> str:
    return "" if value is None else spelt(value).replace("e-0", "e-")


def _form(policy: Policy) -> Node:
    given, allowed = policy.given, policy.allowed_sampling or ()
    idle = {
        companion
        for limit, companion in editing.COMPANIONS.items()
        if not given.keys() & {limit, companion}
    }
    boxes = (
        None
        if key in idle
        else text_box(f"policy.{key}", rule.label, _typed(given.get(key)), _HELP.get(key, ""))
        for key, rule in NUMBERS.items()
    )
    unit = menu(editing.UNIT_OR_ANY, policy.unit or editing.ANY, name="policy.unit")
    loaders = (
        element(
            "button.button",
            f"{SAMPLING.options[name]} ✕",
            type="button",
            aria_label=f"Remove {SAMPLING.options[name]}",
            data_kind="action",
            data_name=f"policy.disallow.{name}",
        )
        for name in allowed
    )
    saving = (
        download_button("Save", "policy.toml", "application/toml", policy.file_text),
        button("Clear", action="policy.clear"),
    )
    return panel(
        "Limits",
        element("p.help", "An empty box sets no limit. Type 20% as 0.2."),
        *boxes,
        element("div.control-row", "Protects", unit),
        element(
            "div.control-row", "Batches", menu(editing.ADD_LOADER, editing.ANY, name="policy.allow")
        ),
        element("div.changes", *loaders),
        element(
            "div.switch", file_button("Open a file", editing.PURPOSE), *saving * bool(policy.rules)
        ),
    )
