import json
import re

import pytest

from dpscope_dashboard.pages.registry import PAGES
from dpscope_dashboard.pages.talks.own_talk import OwnTalk, shipped
from dpscope_dashboard.scenario.talk import MOST_STEPS, Talk, read_talk
from dpscope_dashboard.session.session import Session
from tests.cases import SAMPLES
from tests.frames import downloads, follow, frame, marked, read_link, send, text

SAMPLE = (SAMPLES / "talk-v1.json").read_bytes()


def opened(content=SAMPLE, session=None):
    session = session or Session()
    send(session, ("talk.json", content), purpose="talk")
    return frame("talks", ("action", "uploaded", ""), session), session


def titles(session):
    return [step.title for step in session.work(OwnTalk).talk.steps]


def edited(step=None, **changes):
    document = json.loads(SAMPLE) | changes
    if step:
        document["steps"][1] |= step
    return json.dumps(document).encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_sample_opens_whole_and_is_saved_as_it_came(encoding):
    drawn, session = opened(SAMPLE.decode().replace("\n", "\r\n").encode(encoding))
    first, second = session.work(OwnTalk).talk.steps
    assert (first.notes, second.page) == ("Ask first.\n<b>Then</b> drag.", "explore")
    assert str(read_link(first.link).choices["lesson"]) == "budget:2:50:7"
    assert downloads(drawn) == {"Budget-risk.json": SAMPLE.decode()}


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (SAMPLE[:-20], "not valid JSON"),
        ((SAMPLES / "scenario-v3.json").read_bytes(), '"format": "dpscope-talk"'),
        (edited(version=2), "A newer dpscope"),
        (edited(steps=None), "no list of steps"),
        (edited(steps=[{"page": "learn", "link": ""}] * (MOST_STEPS + 1)), "at most 60 steps"),
        (edited({"note": "x"}), "in step 2, 'note' is not one of"),
        (edited({"notes": "x" * 2001}), "at most 2,000 characters"),
        (edited({"notes": "\ud800"}), "plain text"),
        (edited({"title": "a\nb"}), "one line"),
        (edited({"page": "talks"}), "no page 'talks'"),
        (edited({"page": "../upload"}), "no page"),
        (edited({"link": "v=4&epochs=7"}), "link of step 2: The link seems cut short"),
        (b" " * 2**20 + SAMPLE, "larger than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused_by_name_and_the_talk_stays(content, named):
    drawn, session = opened(content, opened()[1])
    assert named in marked(drawn, "role")["alert"]
    assert titles(session) == ["Why stop?", "Our run"]


def test_a_talk_that_is_opened_as_a_scenario_is_sent_to_its_page():
    assert "opens on the Talks page" in send(Session(), ("talk.json", SAMPLE))


@pytest.mark.parametrize(("name", "minutes"), [("lecture", 50), ("briefing", 10)])
def test_a_shipped_talk_opens_whole_and_takes_its_time(name, minutes):
    talk = shipped(name)
    talk.check_views(PAGES, PAGES.opening)
    assert sum(int(re.match(r"(\d+) min", step.notes)[1]) for step in talk.steps) == minutes


@pytest.mark.parametrize("page", sorted(PAGES.keys() - {"talks"}))
def test_any_page_offers_its_view_only_once_asked(page):
    session = Session()
    assert "Add this view" not in text(frame(page, session=session)["tree"])
    frame("talks", ("text", "talk-collect", "yes"), session)
    drawn = frame(page, ("text", "view-notes", "One\r\ntwo"), session, epochs=7)
    (view,) = (key for key, label in marked(drawn, "value").items() if label == "Add this view")
    added = follow(page, drawn, ("text", "talk-add", view), session)
    (step,) = session.work(OwnTalk).talk.steps
    assert (step.page, step.notes, step.link) == (page, "One\ntwo", drawn["link"])
    assert step.title in text(drawn["tree"]["children"][0])
    assert (marked(added, "data-testid")["collected"], added["notice"]) == (
        "Your talk has 1 step",
        None,
    )


def test_steps_are_reordered_and_every_edit_can_be_undone():
    drawn, session = opened()
    for change, expected in [
        (("talk-edit", "earlier"), ["Why stop?", "Our run"]),
        (("talk-edit", "later"), ["Our run", "Why stop?"]),
        (("talk-edit", "later"), ["Our run", "Why stop?"]),
        (("step-title", "Stop"), ["Our run", "Stop"]),
        (("talk-edit", "remove"), ["Our run"]),
        (("talk-edit", "clear"), []),
        (("talk-edit", "remove"), []),
        (("talk-edit", "undo"), ["Our run"]),
        (("talk-edit", "undo"), ["Our run", "Stop"]),
    ]:
        drawn = follow("talks", drawn, ("text", *change), session)
        assert titles(session) == expected
    follow("talks", drawn, ("text", "step-view", "lesson=delta"), session)
    assert "lesson=delta:" in session.work(OwnTalk).talk.steps[0].link


def test_presenting_stops_at_both_ends_and_leaves_the_run_alone():
    drawn = frame("talks", talk_tab="briefing", talk_step="1:present", epochs=7)
    for turn, step in (("previous", 1), ("next", 2), ("last", 6), ("next", 6)):
        drawn = follow("talks", drawn, ("text", "talk-turn", turn))
        assert marked(drawn, "data-testid")["position"] == f"{step} of 6"
    left = follow("talks", drawn, ("text", "talk-turn", "leave"))
    late = follow("talks", left, ("text", "talk-turn", "previous"))
    assert late["link"] == frame("talks", talk_tab="briefing", talk_step="6", epochs=7)["link"]


def test_the_browsers_copy_brings_a_talk_back_to_a_new_server():
    drawn, _ = opened()
    send(
        session := Session(),
        ("talk", json.dumps(drawn["kept"]["talk"]).encode()),
        purpose="kept-talk",
    )
    assert session.work(OwnTalk).talk == read_talk(SAMPLE) != Talk()


def test_a_step_on_the_viewers_own_data_is_marked():
    drawn, _ = opened(edited({"link": "profile=own-0123456789ab"}))
    (handout,) = marked(drawn, "data-handout")
    assert [step["private"] for step in json.loads(handout)["steps"]] == [False, True]
