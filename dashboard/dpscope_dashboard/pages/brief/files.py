"""The card that offers a brief's files."""

from typing import Any

from dpscope_dashboard.answers import attacking
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.pages.brief import exports, formal
from dpscope_dashboard.pages.brief.exports import Brief
from dpscope_dashboard.pages.brief.settings import APPENDIX, BriefState
from dpscope_dashboard.session.jobs import STUDY_POOL, Jobs
from dpscope_dashboard.ui import waiting
from dpscope_dashboard.ui.cards import panel
from dpscope_dashboard.ui.controls import button, coming_download, download_button, switch
from dpscope_dashboard.ui.nodes import Child, Node, element

_SLIDES = Jobs(pool=STUDY_POOL, remembered=2, exclusive=True, delay=0.2)
_PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"


def card(state: BriefState, brief: Brief) -> Node:
    answers = state.answers
    if answers.columns.busy:
        return waiting.stand_in("Summing up the columns", answers.columns)
    if answers.profile.unfinished:
        return waiting.stand_in("Profiling", answers.profile)
    status = attacking.exported_trial(answers) if brief.has_appendix else None
    if status and status.busy:
        page = coming_download(f"HTML (drawing its gallery: {status.progress:.0%})", "brief.html")
    else:
        markup = exports.as_html(brief, status.result if status else None)
        page = download_button("HTML", "brief.html", "text/html", markup)
    files = element(
        "div.switch",
        _slides(state, brief),
        download_button(
            "Markdown", "privacy-statement.md", "text/markdown", exports.as_markdown(brief)
        ),
        download_button("JSON", "brief.json", "application/json", exports.as_json(brief)),
        download_button("CSV", "brief.csv", "text/csv", exports.as_csv(brief)),
        page,  # Last, so that the others stay put while its label changes.
    )
    note = "The HTML file opens offline, and prints on one page"
    note += ", before its appendix." if brief.has_appendix else "."
    if own := brief.has_appendix and opt_in(answers, "Put my own images in the HTML", "export"):
        some = "some" if attacking.may_show(answers, "export") else "none"
        note += f" It shows {some} of your records."
    appendix = element("div.field", "The statement as an appendix", switch(APPENDIX, state))
    return panel("Export", files, appendix, element("p.assumptions", note), tool=own or None)


def opt_in(answers: Answers, label: str, where: str) -> Child:
    if answers.data.upload is None or not attacking.has_gallery(answers):
        return None
    return button(label, action=f"show-in-{where}", pressed=attacking.may_show(answers, where))


def _slides(state: BriefState, brief: Brief) -> Node:
    board, appendix = brief.board, formal.sections(brief.every) if brief.has_appendix else {}

    def make(_: Any) -> bytes:
        from dpscope_dashboard.pages.brief.slides import as_slides  # Its library loads slowly.

        return as_slides(board, appendix)

    status = state.session.jobs(_SLIDES).poll((board, repr(appendix)), make)
    if status.result is None:
        return (
            coming_download("Slides", "brief.pptx")
            if status.busy
            else button("Slides", action="retry")
        )
    return download_button("Slides", "brief.pptx", _PPTX, status.result)
