import itertools
import json
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from dpscope.core.parameters import Choice
from dpscope.lessons.scoring import Share
from dpscope_dashboard.pages.learn.course import LESSONS
from dpscope_dashboard.pages.learn.settings import Place
from dpscope_dashboard.pages.learn.slide import against
from dpscope_dashboard.scenario.link import write_link
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.text.glossary import GLOSSARY, TERM_OF_SETTING, TERMS
from dpscope_dashboard.ui.slider import last_position, position_of, value_at
from tests.frames import (
    choices_after,
    chosen,
    figures,
    follow,
    frame,
    marked,
    nodes,
    read_link,
    text,
)

SLOW = ("dpsgd", "membership", "leakage", "encryption")
QUICK = [name for name in LESSONS if name not in (*SLOW, GLOSSARY)]


def ends(name):
    rules = (rule for rule, _ in LESSONS[name].controls.values())
    return [list(rule.options) if isinstance(rule, Choice) else rule.slider for rule in rules]


def link(name, values):
    return ":".join([name, *map(str, values)])


def takeaway(lesson):
    return marked(frame("learn", lesson=lesson, session=Session(waits=True)), "data-testid")[
        "takeaway"
    ]


@pytest.mark.parametrize(
    "lesson",
    [
        *(link(name, values) for name in QUICK for values in itertools.product(*ends(name))),
        *(link(name, values) for name in SLOW for values in zip(*ends(name), strict=True)),
    ],
)
def test_the_ends_of_every_control(lesson):
    drawn = frame("learn", lesson=lesson, session=Session(waits=True))
    json.dumps(drawn, allow_nan=False)
    assert 1 <= len(figures(drawn)) <= 2
    said = marked(drawn, "data-testid")["takeaway"]
    assert said.endswith(".")
    assert "fluke" not in said
    assert "NaN" not in text(drawn["tree"])
    warned = "not cryptography to deploy" in text(drawn["tree"])
    assert warned == lesson.startswith(("aggregation", "encryption"))


@pytest.mark.parametrize(
    ("lesson", "said"),
    [
        ("epsilon:1", "ε = 1 is strong"),
        ("epsilon:10", "is between strong and weak"),
        ("epsilon:10.2", "is weak"),
        ("budget:1:5", "5 answers have used ε = 1 of the budget of 1. Their mean is"),
        ("budget:1:1", "One answer has used ε = 0.2 of the budget of 1. It is"),
        ("budget:1:6", "refuses query 6"),
        ("budget:0.1:1", "refuses query 1, and a refusal spends nothing: no answer is ever given"),
        ("sequential:2:0.3", "saves next to nothing"),
        ("sequential:60:0.3", "ε = 18.0. Tight accounting brings that down to 10.9"),
        ("sequential:100:1", "sets no useful limit"),
        ("parallel:30:1", "all 30 cost the same ε = 0.500"),
        ("parallel:30:3", "add up to ε = 1.50"),
        ("postprocessing:sharpen", "does not move"),
        ("groups:1", "With no relatives"),
        ("groups:5:0", "does not measurably pass"),
        ("groups:5:1", "Relatives give the target away"),
        ("delta:1e-5:100000", "so this δ is too large"),
        ("delta:1e-8:100000", "at most 0.100%, because δ is far below"),
        ("subsampling:1", "nothing differs"),
        ("subsampling", "does not cover it"),
        ("subsampling:100:2", "does not measurably pass"),
        ("floor:100:1", "there is no floor"),
        ("overfitting:5", "no useful limit"),
    ],
)
def test_a_takeaway_follows_the_numbers(lesson, said):
    assert said in takeaway(lesson)


def test_a_measurement_over_its_limit_is_never_said_to_be_within_it():
    assert "within the limit of 60.1%" in against(Share(0.6, 0.02), 0.6001)
    assert "up to sampling error" in against(Share(0.61, 0.02), 0.6)
    assert "over the limit" in against(Share(0.63, 0.02), 0.6)


@pytest.mark.parametrize("name", LESSONS)
def test_a_bare_name_opens_a_lesson_and_its_link_comes_back(name):
    choices, problems = read_link(f"lesson={name}")
    assert (choices["lesson"].name, problems) == (name, [])
    assert read_link(write_link(choices)) == (choices, [])
    assert 1 <= len(LESSONS[name].controls) <= 2


def test_an_arrow_key_can_reach_every_stop():
    rules = {
        r
        for each in LESSONS.values()
        for r, _ in each.controls.values()
        if not isinstance(r, Choice)
    }
    for rule in rules:
        stops = range(last_position(rule) + 1)
        assert [position_of(rule, rule.check(value_at(rule, stop))) for stop in stops] == [*stops]


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("nothing", "name must be epsilon or budget"),
        ("budget:11", "budget must be a number from 0.1 to 10"),
        ("budget:1:2.5", "queries must be a whole number"),
        ("budget:1:5:-1", "seed must be"),
        ("budget:1:5:0:0", "write budget:budget:queries:seed"),
        ("glossary:word", "term must be"),
        ("budget~3", "exercise must be a whole number from 1 to 2"),
        ("budget~1:2:3:4", "write ~exercise:seed:answer"),
        ("glossary~1", "after a lesson"),
    ],
)
def test_a_faulty_lesson_is_named(fault, named):
    (problem,) = read_link(f"lesson={fault}").problems
    assert named in problem


def test_controls_change_only_the_lesson():
    start = {"lesson": "budget:2:50:7", "epochs": 3}
    for change, lesson in [
        (("slider", "budget-queries", "0"), "budget:2:1:7"),
        (("text", "budget-budget", "0.35"), "budget:0.35:50:7"),
        (("text", "budget-budget", "99"), "budget:2:50:7"),
        (("slider", "groups-size", "3"), "budget:2:50:7"),
        (("text", "draw", ""), "budget:2:50:8"),
        (("text", "lesson", "groups"), "groups:5:0.8:0"),
        (("text", "lesson", "budget"), "budget:2:50:7"),
    ]:
        assert choices_after("learn", *change, **start) == chosen(lesson=lesson, epochs=3)
    refused = frame("learn", ("text", "budget-budget", "99"), **start)
    assert marked(refused, "role")["alert"].endswith("It stays at 2.")


@pytest.mark.parametrize("name", QUICK)
def test_a_seed_repeats_its_draw_and_another_does_not(name):
    places = (Place.parse(name).changed(seed=seed) for seed in (0, 0, 10**15))
    first, again, other = (figures(frame("learn", lesson=place)) for place in places)
    assert first == again != other


@pytest.mark.parametrize("name", SLOW)
def test_a_slow_lesson_shows_progress_and_can_be_cancelled(name):
    settings = {"lesson": name, "session": Session()}
    assert marked(frame("learn", **settings), "aria-busy")
    cancelled = frame("learn", ("action", "cancel", ""), **settings)
    assert marked(cancelled, "data-testid") == {"reason": "You cancelled it."}


def test_every_term_has_a_link_and_a_lesson():
    assert TERM_OF_SETTING.keys() <= {*chosen().settings, "batch_size"}
    for name, term in TERMS.items():
        drawn = frame("learn", lesson=f"glossary:{name}")
        assert marked(drawn, "data-testid")["meaning"] == term.meaning
        if term.lesson:
            assert LESSONS[term.lesson].title in marked(drawn, "value")[term.lesson]


def test_help_links_to_the_glossary_with_the_whole_scenario_and_one_tab_stop():
    settings = {"epochs": 7, "title": "A & B", "privacy_tab": "assumptions"}
    settings["assumptions_tab"] = "neighbours"
    found = (node["attributes"] for node in nodes(frame("privacy", **settings)["tree"]))
    links = [each for each in found if each.get("href", "").startswith("learn?")]
    assert sum("tabindex" not in each for each in links) == 1
    terms = set()
    for each in links:
        choices, problems = read_link(urlsplit(each["href"]).query)
        assert (choices, problems) == (chosen(**settings, lesson=choices["lesson"]), [])
        terms.add(choices["lesson"]["term"])
    assert {"sampling", "noise", "epochs", "delta", "neighbours"} <= terms


def test_the_quick_lessons_load_no_torch():
    script = (
        "import sys; from tests.frames import frame\n"
        f"for name in {QUICK}: frame('learn', lesson=name)\n"
        "assert not {'torch', 'sympy'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    ("lesson", "short"),
    [
        ("budget:1:200:0", "budget"),
        ("budget:2:200:0", "budget:2"),
        ("budget:1:200:3", "budget:1:200:3"),
        ("budget~2:77:1", "budget~2"),
        ("glossary:delta", "glossary:delta"),
    ],
)
def test_each_lesson_offers_its_short_link(lesson, short):
    offered = marked(frame("learn", lesson=lesson, epochs=3), "data-address")
    assert list(offered) == [f"learn?lesson={short}"]


def test_a_prediction_hides_the_lesson_until_it_is_made_and_leaves_no_trace():
    session = Session()
    asked = frame("learn", lesson="sequential~1:5", session=session)
    queries, epsilon, _ = read_link(asked["link"]).choices["lesson"].values
    assert figures(asked) == []
    early = follow("learn", asked, ("text", "exercise-check", ""), session)
    assert marked(early, "role")["alert"] == "Type your prediction first."
    for answer, said in ((queries * epsilon, "Right."), (0.5, "Not quite.")):
        told = follow("learn", asked, ("text", "answer", str(answer)), session)
        assert marked(told, "data-testid")["verdict"].startswith(said)
        assert (len(figures(told)), told["notice"]) == (2, None)
    assert session.all_work == session.all_jobs == []


def test_a_goal_is_judged_when_asked_and_each_student_draws_other_numbers():
    unseeded = frame("learn", lesson="parallel~2")
    assert marked(unseeded, "data-due")
    draws = (follow("learn", unseeded, ("text", "exercise-numbers", "")) for _ in range(4))
    assert len({each["link"] for each in draws}) > 1

    drawn, verdicts = frame("learn", lesson="parallel~2:1"), []
    for overlap in "12345":
        drawn = follow("learn", drawn, ("text", "parallel-overlap", overlap))
        assert "verdict" not in marked(drawn, "data-testid")
        drawn = follow("learn", drawn, ("text", "answer", "1"))
        verdicts.append(marked(drawn, "data-testid")["verdict"].split(".")[0])
    assert sorted(verdicts) == ["Not yet"] * 4 + ["Right"]
