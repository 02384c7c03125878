"""The glossary: the chosen term in large type, and all of them to choose from."""

from dpscope_dashboard.pages.learn.course import LESSONS
from dpscope_dashboard.pages.learn.navigation import go_to
from dpscope_dashboard.pages.learn.settings import LearnState
from dpscope_dashboard.text.glossary import GLOSSARY, TERMS
from dpscope_dashboard.ui.nodes import Node, element

SETUP = "Choose a term. Each has a link of its own, in the address bar."


def glossary(state: LearnState) -> Node:
    term = TERMS[state.settings.lesson["term"]]
    others = (
        go_to(each.title, f"{GLOSSARY}:{name}", current=each is term)
        for name, each in TERMS.items()
    )
    return element(
        "div.answers",
        element(
            "section.card.term",
            element("h2", term.title),
            element("p", term.meaning, data_testid="meaning"),
            go_to(f"See it in “{LESSONS[term.lesson].title}”", term.lesson)
            if term.lesson
            else None,
            aria_live="polite",
        ),
        element("nav.card.terms", *others, aria_label="Terms"),
    )
