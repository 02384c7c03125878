"""Every scheme through every tab, report and export: a checked figure, or "not covered"."""

import csv
import html
import io
import json
import math
import re
from urllib.parse import urlencode

import pytest
from click.testing import CliRunner

from dpscope.mechanisms.sampling import SAMPLING, STAND_INS, scheme_of
from dpscope_dashboard.commands.main import command
from dpscope_dashboard.commands.report import FORMATS
from dpscope_dashboard.pages.registry import PAGES
from dpscope_dashboard.scenario.settings import declared
from dpscope_dashboard.session.jobs import Jobs, Status
from dpscope_dashboard.text.units import UNITS
from dpscope_dashboard.ui.frame import draw
from tests.contract.measures import TOLERANCE, ceiling
from tests.contract.references import CASES, DELTA, PAGE_CASES
from tests.contract.shown import BASELINE_NOISE, SETTINGS, Expected
from tests.frames import downloads, figures, frame, loader_figures, marked, nodes, text

WORDS_ONLY = {"map-status", "sweep-status", "file-contents", "reason", "noise-details"}
WORDS_ONLY |= {"decision", "policy", "accuracy"}
"""Marked elements with no figure about the run, or only those that test_noise_tab.py checks."""
BOUND = r"(ε ≤ [\d.]+|Not covered)"
IN_TEXT = {
    "epsilon": f"Privacy budget: {BOUND}",
    "reconstruction": "Reconstruction floor: (.*)",
    "generalization": "Generalization: (.*)",
    "tradeoff": "Trade-off curve: (.*)",
}
IN_A_STATEMENT = {
    "epsilon": rf"Guarantee\W+{BOUND}",
    "unsampled": rf"Without credit for sampling\W+{BOUND}",
    "advantage": r"Membership advantage\W+(At most [\d.]+%)",
    "reconstruction": r"Reconstruction floor\W+(At least [\d.]+%|Not covered)",
    "caught": r"(?:who was in the data for at|members\b.*?At) most (\d+) of 1,000",
    "rebuilt": r"(?:picks out at|look-alikes.*?At) most (\d+)",
}
IN_A_BRIEF = {"membership": "caught", "rebuilding": "rebuilt"}
IN_A_ROW = {
    "epsilon": "epsilon",
    "unsampled": "epsilon_without_sampling",
    "advantage": "advantage_percent",
    "caught": "caught_of_1000",
    "rebuilt": "rebuilt_of_1000",
    "reconstruction": "floor_percent",
    "generalization": "true_error_percent",
}
IN_A_REPORT = {
    "epsilon": "epsilon",
    "microbatched": "microbatched_epsilon",
    "advantage": "tradeoff.advantage",
    "leakage": "reconstruction.information_leakage",
    "reconstruction": "reconstruction.relative_error",
    "reconstruction-chance": "reconstruction.success",
    "kappa": "generalization.max_information",
    "kappa-name": "generalization.max_information_bound",
    "generalization": "generalization.risk_bound",
    "average": "generalization.average_risk_bound",
}

each_covered_case = pytest.mark.parametrize("case", PAGE_CASES, ids=str)


@pytest.fixture(autouse=True)
def no_background_work(monkeypatch):
    """Jobs take seconds, so all are cancelled. test_engine.py checks what maps and sweeps call."""
    monkeypatch.setattr(Jobs, "poll", lambda *_: Status(cancelled=True))


def tabs():
    """The page and the settings of every tab that is about a run."""
    for name, page in PAGES.items():
        rules = [each.rule for key, each in declared(page.settings).items() if key.endswith("_tab")]
        if not page.controls or name == "explore":
            views = [{rule.name: tab} for rule in rules for tab in rule.options]
            for view in views or [{}]:  # A topic shows only within its own tab.
                yield (
                    name,
                    view | ({"privacy_tab": "assumptions"} if "assumptions_tab" in view else {}),
                )


def drawn(case, page, **view):
    return frame(page, **SETTINGS, **case.settings, baseline=f"gaussian:{BASELINE_NOISE}", **view)


def run_command(case, *arguments, leaving_out=()):
    settings = (SETTINGS | case.settings).items()
    flags = [
        f"--{key.replace('_', '-')}={value}" for key, value in settings if key not in leaving_out
    ]
    return CliRunner().invoke(command, [*arguments, *flags], catch_exceptions=False)


def say(case, sentence):
    return UNITS[case.settings.get("unit", "record")].say(sentence)


def check_words(case, words, patterns):
    words, expected = html.unescape(re.sub("<[^>]*>", " ", words)), Expected(case)
    for name, pattern in patterns.items():
        expected.check(name, re.search(pattern, words)[1])


def check_statement(case, words):
    check_words(case, words, IN_A_STATEMENT)
    assumptions = case.assumptions
    guarantee = assumptions.guarantee
    for sentence in (assumptions.scheme.formally, guarantee.change.formally, *guarantee.limits):
        assert say(case, sentence) in html.unescape(words)


def check_row(case, row):
    expected = Expected(case)
    for name, key in IN_A_ROW.items():
        is_percent = key.endswith("_percent") and str(row[key])[0].isdigit()
        expected.check(name, f"{row[key]}%" if is_percent else row[key])
    assert row["sampling"] == case.sampling
    assert say(case, case.assumptions.guarantee.caveat) in row["assumptions"]


def check_table(case, table):
    (row,) = csv.DictReader(io.StringIO(table))
    check_row(case, row)


def check_brief(case, document):
    (row,) = json.loads(document)["scenarios"]
    check_row(case, row)


def check_report(case, document):
    expected, report = Expected(case), json.loads(document)
    for name, path in IN_A_REPORT.items():
        section, _, key = path.rpartition(".")
        expected.check(name, report.get(section, report)[key])
    for fpr, fnr in zip(report["tradeoff"]["fpr"], report["tradeoff"]["fnr"], strict=True):
        ceiling(1 - fnr, 1 - case.law().fnr(fpr))


def check_text(case, words):
    check_words(case, words, IN_TEXT)
    assert "".join(say(case, case.assumptions.guarantee.caveat).split()) in "".join(words.split())


REPORTS = {
    "text": check_text,
    "json": check_report,
    "markdown": check_statement,
    "html": check_statement,
    "csv": check_table,
}
EXPORTS = {
    "privacy-statement.md": check_statement,
    "brief.html": check_statement,
    "brief.csv": check_table,
    "brief.json": check_brief,
}


@each_covered_case
def test_every_tab(case):
    expected = Expected(case)
    for page, view in tabs():
        shown = marked(drawn(case, page, **view), "data-testid")
        assert "steps" in shown, (page, view)
        for name in shown.keys() - WORDS_ONLY:
            if name in IN_A_BRIEF:
                expected.check(IN_A_BRIEF[name], re.match(r"At most (\d+) of", shown[name])[1])
            else:
                expected.check(f"{page}-solution" if name == "solution" else name, shown[name])


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.sampling == "fixed" and case.runs == 1], ids=str
)
def test_the_cost_of_every_other_scheme(case):
    (chart,) = figures(drawn(case, "privacy", privacy_tab="assumptions"))
    shown = loader_figures(chart)
    for name, label in SAMPLING.options.items():
        if scheme_of(name) not in STAND_INS:
            other, figure = case._replace(sampling=name), shown[label]
            assert other.is_covered == (figure != "Not covered")
            if other.is_covered:
                Expected(other).check("epsilon", figure.rpartition(" to ")[2])


@pytest.mark.parametrize("case", [case for case in PAGE_CASES if case.runs > 1], ids=str)
def test_the_code_tab(case, capsys):
    """Opacus is slow to load, so test_snippets.py runs its program."""
    tree = drawn(case, "privacy", privacy_tab="code")["tree"]
    programs = [text(node) for node in nodes(tree) if node["tag"] == "pre"]
    assert len(programs) + text(tree).count("Not covered. ") == 2
    assert len(programs) == 2 or not case.is_released
    for program in programs:
        code = compile(program, "program", "exec")
        if "import dp_accounting" in program:
            exec(code, {})
            printed, truth = float(capsys.readouterr().out), case.law().epsilon(DELTA)
            # A program that says that it has a looser method is held only to the safe side.
            ceiling(printed, truth, math.inf if "looser" in program else TOLERANCE)


@each_covered_case
def test_every_export(case, tmp_path):
    files = downloads(drawn(case, "brief", brief_tab="export", brief_appendix="yes"))
    (saved := tmp_path / "scenario.json").write_text(files.pop(saved.name), encoding="utf-8")
    for name, content in files.items():
        EXPORTS[name](case, content)
    reopened = CliRunner().invoke(command, ["report", f"--scenario={saved}", "--format=json"])
    check_report(case, reopened.stdout)
    gaps, expected = json.loads(reopened.stdout)["delta_divergence"], Expected(case)
    expected.check("baseline-epsilon", gaps["baseline"]["epsilon"])
    expected.check("uniform-candidate", gaps["run_over_baseline"])
    expected.check("uniform-baseline", gaps["baseline_over_run"])


@each_covered_case
def test_every_report(case):
    for form in FORMATS:
        REPORTS[form](case, run_command(case, "report", f"--format={form}").stdout)


@each_covered_case
def test_a_calibration(case):
    unused = "noise_multiplier", "training_error", "blind_guess"
    result = run_command(case, "calibrate", "--epsilon=1", "--format=json", leaving_out=unused)
    Expected(case).check("privacy-solution", json.loads(result.stdout)["noise_multiplier"])


@pytest.mark.parametrize(
    "case", [case for case in CASES if not case.is_covered and case.runs == 1], ids=str
)
def test_assumptions_that_are_not_covered_get_no_figure(case):
    result = run_command(case, "report")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "not covered" in result.stderr
    assumed = urlencode(case.settings)
    faulty = frame("explore")["link"].replace("&", f"&{assumed}&", 1)
    shown = draw(PAGES, "explore", faulty)
    assert "not covered" in text(shown["tree"])
    assert "epsilon" not in marked(shown, "data-testid")
