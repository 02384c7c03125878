"""Inputs and checks for talk files."""

import json
from random import Random

from dpscope_dashboard.pages.registry import PAGES
from dpscope_dashboard.pages.talks.own_talk import OwnTalk
from dpscope_dashboard.scenario.talk import read_talk
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.ui.changes import Change
from dpscope_dashboard.ui.frame import draw
from dpscope_dashboard.ui.uploads import receive
from scripts.fuzz.checks import require, unless_refused
from scripts.fuzz.dashboard_inputs import link
from scripts.fuzz.inputs import SAMPLES
from scripts.fuzz.mutations import VALUES, WORDS, encoded, sometimes_damaged


def talk_file(random: Random) -> bytes:
    document = json.loads((SAMPLES / "talk-v1.json").read_bytes())
    parts = [document, *document["steps"]]
    for _ in range(random.choice((0, 1, 1, 2))):
        part = random.choice(parts)
        key = random.choice([*part, *part, random.choice(WORDS)])
        part[key] = link(random) if key == "link" else random.choice([*VALUES, *WORDS, *PAGES])
        if random.random() < 0.1:
            del part[key]
    return sometimes_damaged(random, encoded(json.dumps(document)))


def check_talk(_: Random, content: bytes) -> bool:
    unless_refused(lambda: read_talk(content))
    receive(PAGES["talks"].receivers["talk"], [("talk.json", content)], session := Session())
    drawn = draw(PAGES, "talks", "talk_step=1:present", Change("action", "uploaded", ""), session)
    json.dumps(drawn, ensure_ascii=False).encode()
    if drawn["notice"] and drawn["notice"]["refused"]:
        return False
    talk = session.work(OwnTalk).talk
    require(read_talk(talk.text.encode()) == talk, "it does not come back")
    for step in talk.steps:
        draw(PAGES, step.page, step.link)
    return True
