"""The Brief view, its exports, and scenario files."""

import base64
import csv
import html
import io
import json
import math
import re
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

import dpscope
from dpscope_dashboard.brief.figures import figures_of
from dpscope_dashboard.brief.wording import facts
from dpscope_dashboard.cli import command
from dpscope_dashboard.serving.desk import Desk
from dpscope_dashboard.state.link import read_link
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.work.answers import Answers
from tests import frames
from tests.cases import SAMPLES, bundled
from tests.frames import marked, nodes, text

frame, after = partial(frames.frame, "brief"), partial(frames.after, "brief")
NO_IMAGES = {"profile": "paper-mnist"}
"""A source with no gallery, so that no attack has to run."""
TITLES = [
    '<img src=x onerror="a()">',
    "**b** [c](http://d.invalid) | `e` &amp;",
    '=1+1,"x"',
    "a:b,c%20",
]


def files(**settings):
    drawn = frames.finished("brief", brief_tab="export", **settings)
    links = (
        node["attributes"] for node in nodes(drawn["tree"]) if "download" in node["attributes"]
    )
    return {a["download"]: base64.b64decode(a["href"].partition(",")[2]).decode() for a in links}


def opened(content, name="saved.json", **settings):
    desk = settings.setdefault("desk", Desk())
    desk.receive([(name, content.encode() if isinstance(content, str) else content)])
    return frame(("action", "uploaded", ""), **NO_IMAGES | settings)


def visible(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup.partition("</head>")[2] or markup))


@pytest.fixture
def own():
    np.save(file := io.BytesIO(), bundled("mnist", 100).values)
    (desk := Desk(waits=True)).receive([("=mine.npy", file.getvalue())])
    return {"desk": desk, "profile": desk.upload.name}


def test_natural_frequencies_round_up():
    shown = text(frame(**NO_IMAGES)["tree"])
    assert "at most 41 on average, unless they wrongly accuse more than 10 of 1,000" in shown
    assert facts(figures_of(Answers(Scenario()))[0])["Without credit for sampling"] == (
        "ε ≤ 54.1 at δ = 1e-5 for a unit that is zeroed, if each run uses a record at most 60 times"
    )
    assert "picks out 1 of 1,000 records, an attacker with the model picks out at most 7" in shown
    assert "Ordinary shuffling does not earn them" in shown
    assert "might identify all" in text(frame(**NO_IMAGES, noise_multiplier=0)["tree"])


@pytest.mark.parametrize(
    "settings",
    [{}, {"noise_multiplier": 0}, {"sampling": "fixed", "group_size": 2, "runs": 3, "epochs": 2}],
)
def test_every_export_has_the_pages_figures_on_the_safe_side(settings):
    scenario, saved = Scenario(**NO_IMAGES, **settings), files(**NO_IMAGES, **settings)
    (data,) = json.loads(saved["brief.json"])["scenarios"]
    (row,) = csv.DictReader(io.StringIO(saved["brief.csv"].removeprefix("\ufeff")))
    assert row == {name: str(value) for name, value in data.items()}

    epsilon = dpscope.epsilon(scenario.mechanism, delta=1e-5)
    assert epsilon <= float(data["epsilon"]) <= 1.01 * epsilon
    assert data["caught_of_1000"] == math.ceil(
        1000 * (1 - dpscope.tradeoff(scenario.mechanism, fpr=0.01))
    )
    if not settings:
        floor = dpscope.reconstruction_floor(scenario.run, dpscope.load_profile("paper-mnist"))
        assert 0 <= 100 * floor.relative_error - data["floor_percent"] < 0.1
        assert (data["epsilon_without_sampling"], data["true_error_percent"]) == (54.1, 81.2)

    cells = [
        text(n)
        for n in nodes(frame(brief_tab="export", **NO_IMAGES, **settings)["tree"])
        if n["tag"] == "td"
    ]
    cells.append(marked(frame(**NO_IMAGES, **settings), "data-testid")["membership"])
    rendered = MarkdownIt().enable("table").render(saved["privacy-statement.md"])
    for document in (visible(saved["brief.html"]), visible(rendered)):
        assert [cell for cell in cells if cell not in document] == []
        assert ("∞" if math.isinf(epsilon) else str(data["epsilon"])) in document


def test_the_statement_names_every_assumption():
    statement = files(**NO_IMAGES, neighbours="replace", runs=5)["privacy-statement.md"]
    for row in (
        "| Trust model | Central",
        "| Privacy unit | One record",
        "| Neighbouring relation | Replace",
        "| Sampling | Poisson",
        "| Without credit for sampling | ε ≤ 630 at δ = 1e-5",
        "| Accountant | Privacy-loss distribution",
        "| Training runs counted | 5 runs",
        f"dpscope {dpscope.__version__}",
    ):
        assert row in statement


@pytest.mark.parametrize("title", TITLES)
def test_a_title_stays_plain_text_everywhere(title):
    titled = after("text", "title", title, **NO_IMAGES)
    kept = after("action", "keep", "", **NO_IMAGES, title=titled.title).kept
    settings = {**NO_IMAGES, "title": title, "kept": kept}
    assert [text(n) for n in nodes(frame(**settings)["tree"]) if n["tag"] == "h2"].count(title) == 2
    saved = files(**settings)
    assert saved["brief.html"].count(f"<h2>{html.escape(title)}</h2>") == 2
    assert "<img src=x" not in saved["brief.html"]
    headings = re.findall(r"<h2>(.*)</h2>", MarkdownIt().render(saved["privacy-statement.md"]))
    assert ["<" not in each and html.unescape(each) for each in headings[:2]] == [title, title]
    assert [each["title"] for each in json.loads(saved["brief.json"])["scenarios"]] == [
        title,
        title,
    ]
    rows = list(csv.reader(io.StringIO(saved["brief.csv"])))
    assert rows[1][0] == ("'" + title if title.startswith("=") else title)


def test_three_scenarios_side_by_side():
    kept = ()
    for noise in (1, 2, 3):
        kept = after("action", "keep", "", **NO_IMAGES, noise_multiplier=noise, kept=kept).kept
    assert [run.noise_multiplier for run in Scenario(kept=kept).kept_scenarios] == [1, 2]
    swapped = after("action", "kept.0.edit", "", **NO_IMAGES, noise_multiplier=9, kept=kept)
    assert [s.noise_multiplier for s in (*swapped.kept_scenarios, swapped)] == [9, 2, 1]
    assert len(after("action", "kept.1.drop", "", **NO_IMAGES, kept=kept).kept) == 1
    found = json.loads(files(**NO_IMAGES, kept=kept)["brief.json"])["scenarios"]
    assert [each["noise_multiplier"] for each in found] == [1, 2, 1.1]


def test_overfitting_is_stated_only_for_a_training_error_that_was_given():
    assert "new data" not in files(**NO_IMAGES)["privacy-statement.md"]
    statement = files(**NO_IMAGES, training_error=0.2)["privacy-statement.md"]
    assert "| Limit on overfitting | With 20% training error, error on new data is" in statement
    kept = after("action", "keep", "", **NO_IMAGES).kept
    mixed = files(**NO_IMAGES, kept=kept, training_error=0.2)
    assert "No training error was given" in mixed["brief.html"]
    sources = [s["training_error_source"] for s in json.loads(mixed["brief.json"])["scenarios"]]
    assert sources == ["example", "entered"]


def test_own_images_face_the_room_only_on_request(own):
    assert "image/png" not in json.dumps(frame(**own))
    assert "image/png" in json.dumps(frame(("action", "present", ""), **own))
    assert "image/png" not in files(**own)["brief.html"]
    assert "image/png" not in json.dumps(frame(("action", "present", ""), **own))


def test_own_images_go_into_an_export_only_on_request(own):
    saved = files(**own)
    assert "image/png" not in saved["brief.html"]
    assert "'=mine.npy" in saved["brief.csv"]
    frame(("action", "share", ""), **own)
    assert files(**own)["brief.html"].count("image/png") == 4


@pytest.mark.parametrize(
    ("form", "name"),
    [("html", "brief.html"), ("markdown", "privacy-statement.md"), ("csv", "brief.csv")],
)
def test_the_command_gives_the_pages_files(form, name, tmp_path):
    settings = {"profile": "mnist" if form == "html" else "paper-celeba", "title": "Plan B"}
    saved = files(**settings, epochs=5, desk=Desk(waits=True))
    (tmp_path / "s.json").write_text(saved["scenario.json"], encoding="utf-8")
    words = ["report", "--format", form, "--scenario", str(tmp_path / "s.json")]
    if form == "html":
        words[3:] = ["--epochs", "5", "--profile", "mnist", "--title", "Plan B"]
    assert CliRunner().invoke(command, words).stdout == saved[name]


def test_a_saved_scenario_is_a_baseline():
    words = ["report", "--format", "json", "--baseline", str(SAMPLES / "scenario-v1.json")]
    baseline = json.loads(CliRunner().invoke(command, words).stdout)["delta_divergence"]["baseline"]
    assert (baseline["sampling_rate"], baseline["noise_multiplier"], baseline["steps"]) == (
        0.02,
        2.5,
        625,
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_opens_whole(encoding):
    content = (SAMPLES / "scenario-v1.json").read_text(encoding="utf-8").replace("\n", "\r\n")
    drawn = opened(content.encode(encoding), "SAVED.JSON")
    expected = read_link((SAMPLES / "link-v2.txt").read_text().strip()).scenario
    changes = {"profile": "own-0123456789ab", "space": "pixel"}
    assert read_link(drawn["link"]).scenario == expected.changed(**changes)
    assert "blind guess’s error, on scans" in text(drawn["tree"])


def test_version_2_opens_whole():
    drawn = opened((SAMPLES / "scenario-v2.json").read_bytes())
    assert read_link(drawn["link"]) == read_link((SAMPLES / "link-v3.txt").read_text().strip())


def test_a_files_long_warning_or_name_is_shortened():
    document, desk = json.loads((SAMPLES / "scenario-v1.json").read_bytes()), Desk()
    document["data"]["warnings"] = ["Warning: " + "a" * 5000, "A note."]
    opened(json.dumps(document), desk=desk)
    assert [len(warning) for warning in desk.upload.warnings] == [600]
    for content in ("{", '"dpscope-profile"'):
        alert = marked(opened(content, "a" * 5000 + ".json"), "role")["alert"]
        assert re.search(r"Cannot open the \w+ 'a{,120}…a{,120}\.json'", alert)


def test_a_scenario_with_own_data_opens_elsewhere_with_its_floor_and_no_record(own):
    saved = files(**own, epochs=7)
    assert len(saved["scenario.json"]) < 10_000
    elsewhere = read_link(opened(saved["scenario.json"], desk=(desk := Desk()))["link"]).scenario
    assert elsewhere == Scenario(**own, epochs=7, brief_tab="export")
    assert (
        files(desk=desk, profile=elsewhere.profile, epochs=7)["brief.json"] == saved["brief.json"]
    )
    opened(saved["scenario.json"], **own)
    assert isinstance(own["desk"].upload.content, dpscope.Records)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 99', "A newer dpscope"),
        ('"version": 1', '"version": "2"', "a whole number from 1 to 3, without quotes, got '2'"),
        ('"epochs": 12.5', '"epochs": NaN', "epochs must be"),
        ('"epochs": 12.5', '"epochs": 1, "epochs": 2', "one key twice"),
        ('"epochs": 12.5,', "", "it lacks epochs"),
        ('"epochs": 12.5', '"epochs": 1, "sigma": 2', "'sigma' is not a setting"),
        ('"shortlist": "', '"shortlist": "x', "shortlist must"),
        ('"variance"', '"varience"', "variance must"),
        ("\n}\n", "", "not valid JSON"),
        pytest.param("12.5", "9" * 5000, "not valid JSON", id="5,000 digits"),
        ("dpscope-", "other-", "it lacks"),
    ],
)
def test_a_damaged_or_newer_file_changes_nothing(old, new, cause):
    content, desk = (SAMPLES / "scenario-v1.json").read_text(encoding="utf-8"), Desk()
    assert old in content
    drawn = opened(content.replace(old, new), epochs=3, desk=desk)
    assert "Cannot open the scenario 'saved.json'" in marked(drawn, "role")["alert"]
    assert cause in marked(drawn, "role")["alert"]
    assert read_link(drawn["link"]).scenario == Scenario(**NO_IMAGES, epochs=3)
    assert desk.upload is None
