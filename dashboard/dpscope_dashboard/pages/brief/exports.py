"""A brief as a file. Whatever a user typed stays plain text in each."""

import html
import json
import math
import re
from dataclasses import dataclass
from pathlib import Path

from dpscope.core.lazy import cached_property
from dpscope.planning.policy import Policy
from dpscope.reconstruction.attacks.outcomes import Trial
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.answers.policy import meets, verdicts
from dpscope_dashboard.pages.brief import formal, layout, wording
from dpscope_dashboard.pages.brief.board import MEANING, Board, board_of
from dpscope_dashboard.pages.brief.settings import BriefSettings
from dpscope_dashboard.pages.brief.summary import Figures, figures_of
from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.scenario.policy import PolicySettings
from dpscope_dashboard.text.spreadsheet import csv_text
from dpscope_dashboard.ui.nodes import Child, Node, element, walk

JSON_VERSION = 1
_STYLES = [Path(__file__).with_name(name) for name in ("page.css", "export.css")]
_LARGEST_TYPE, _FITTING_CHARACTERS = 13, 2300
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@dataclass(frozen=True)
class Brief:
    """All that any form of a brief is made from."""

    every: list[Figures]
    settings: BriefSettings
    policy: Policy

    @classmethod
    def of(cls, answers: Answers, choices: Choices) -> "Brief":
        settings = choices.of(BriefSettings)
        every = figures_of(answers, settings.other_runs)
        return cls(every, settings, choices.of(PolicySettings).policy)

    @cached_property
    def board(self) -> Board:
        return board_of(self.every, self.settings, self.policy)

    @cached_property
    def rows(self) -> list[dict[str, str | float]]:
        """For JSON and CSV."""
        rows = [figures.as_data() for figures in self.every]
        for row, figures in zip(rows, self.every, strict=True):
            if self.policy.rules:
                is_met = meets(verdicts(figures.answers, self.policy))
                row["meets_policy"] = "yes" if is_met else "no"
        return rows

    @property
    def has_appendix(self) -> bool:
        return self.settings.brief_appendix == "yes"


def as_html(brief: Brief, trial: Trial | None) -> str:
    """One file that needs no network. Its appendix has a gallery if it is given a `trial`."""
    board, last, pictures = brief.board, brief.every[-1], None
    if trial and (strips := layout.gallery(trial, last.answers.scenario.noise_multiplier)):
        credit = last.answers.data.credit
        pictures = element(
            "section.card",
            element("h2", f"What our attacks recover: {last.title}"),
            strips,
            element("p.fine", f"{last.answers.data_name}. {credit}"),
        )
    sheet, appendix = layout.sheet(board), None
    if brief.has_appendix:
        parts = layout.statement(brief.every), layout.all_deployments(), pictures
        appendix = element("div.appendix", element("h1", "Appendix"), *parts)
    body = element("main.live", sheet, appendix, style=f"--printed:{_printed_size(sheet):.1f}px")
    styles = "".join(path.read_text(encoding="utf-8") for path in _STYLES)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>{html.escape(board.purpose)}</title><style>{styles}</style></head>\n"
        f"<body>{_markup(body)}</body></html>\n"
    )


def as_markdown(brief: Brief) -> str:
    board = brief.board
    lines = [f"# {wording.HEADING}", "", _plain(board.byline)]
    lines += ["", _plain(brief.settings.brief_purpose)] * bool(brief.settings.brief_purpose)
    if board.recommended is not None or board.reason:
        lines += ["", f"**{_plain(board.decision)}** {_plain(board.reason)}".rstrip()]
    lines += ["", MEANING]
    standings = next(row.cells for row in board.rows if row.name == "policy")
    for figures, (answer, faults, _) in zip(brief.every, standings, strict=True):
        risks = [*wording.sensitive(figures), wording.membership(figures)]
        risks += [wording.rebuilding(figures), wording.floor(figures)]
        risks += [f"Meets the policy: {answer}. {faults}".rstrip()] * bool(brief.policy.rules)
        lines += ["", f"## {_plain(figures.title)}", "", *(f"- {_plain(risk)}" for risk in risks)]
        lines += ["", "| Item | Statement |", "|---|---|"]
        for heading, facts in formal.sections([figures]).items():
            lines.append(f"| **{heading}** | |")
            lines += [f"| {name} | {_plain(text)} |" for name, (text,) in facts.items()]
    limits = (f"- {_plain(limit)}" for limit in wording.not_guaranteed(brief.every))
    return "\n".join([*lines, "", "## What is not guaranteed", "", *limits]) + "\n"


def as_json(brief: Brief) -> str:
    settings = brief.settings
    document = {
        "format": "dpscope-brief",
        "version": JSON_VERSION,
        "purpose": settings.brief_purpose,
        "author": settings.brief_author,
        "date": settings.brief_date,
        "recommended": settings.recommended_place,
        "reason": settings.brief_reason,
        "scenarios": brief.rows,
    }
    return json.dumps(document, indent=2, allow_nan=False, ensure_ascii=False) + "\n"


def as_csv(brief: Brief) -> str:
    """One row for each scenario."""
    rows = brief.rows
    return csv_text([list(rows[0]), *(row.values() for row in rows)])


def _printed_size(sheet: Node) -> float:
    """The type shrinks as the text grows, so that the brief keeps to one page."""
    texts = (part for node in walk(sheet) for part in node["children"] if isinstance(part, str))
    return _LARGEST_TYPE * min(math.sqrt(_FITTING_CHARACTERS / sum(map(len, texts))), 1)


def _markup(node: Child) -> str:
    if not isinstance(node, dict):
        return html.escape(node or "")
    attributes = "".join(
        f' {name}="{html.escape(text)}"' for name, text in node["attributes"].items()
    )
    if node["tag"] == "img":
        return f"<img{attributes}>"
    return f"<{node['tag']}{attributes}>{''.join(map(_markup, node['children']))}</{node['tag']}>"


def _plain(text: str) -> str:
    """Escape what Markdown would read as markup, or make a link of."""
    return re.sub(r"[\\`*_\[\]<>|#&~$@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", text, flags=re.IGNORECASE)
