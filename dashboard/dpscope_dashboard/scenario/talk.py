"""A talk: views of the dashboard in order, and its file. docs/formats.md describes the format."""

import json
import reprlib
import unicodedata
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

from dpscope.core.documents import MAX_BYTES, read_document, version_of, without_repeats
from dpscope.core.lazy import cached_property
from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.scenario.link import MAX_LENGTH, read_link
from dpscope_dashboard.scenario.rules import MAX_TITLE, Line

FORMAT, VERSION = "dpscope-talk", 1
MOST_STEPS = 60
TITLE = Line(name="title", label="Title", longest=MAX_TITLE)
_PAGE = Line(name="page", label="Page", longest=MAX_TITLE)
_LINK = Line(name="link", label="Link", longest=MAX_LENGTH)


class _NotesRule:
    name, label, longest = "notes", "Notes", 2000

    def check(self, value: object) -> str:
        text = value.replace("\r\n", "\n") if isinstance(value, str) else "\0"
        odd = (
            each for each in set(text) - {"\n", "\t"} if unicodedata.category(each) in ("Cc", "Cs")
        )
        if len(text) > self.longest or any(odd):
            raise ValueError(
                f"notes must be plain text of at most {self.longest:,} characters, got "
                f"{reprlib.repr(value)}."
            )
        return text.strip()

    parse = check


NOTES = _NotesRule()


@dataclass(frozen=True, kw_only=True)
class Step:
    title: str
    notes: str
    page: str
    link: str


@dataclass(frozen=True, kw_only=True)
class Talk:
    title: str = ""
    steps: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        if len(self.steps) > MOST_STEPS:
            raise ValueError(f"a talk has at most {MOST_STEPS} steps.")
        if len(self.text.encode()) > MAX_BYTES:
            raise ValueError(f"a talk takes at most {MAX_BYTES:,} bytes.")

    @cached_property
    def text(self) -> str:
        """Its file."""
        document = {"format": FORMAT, "version": VERSION, **asdict(self)}
        return json.dumps(document, indent=1, ensure_ascii=False) + "\n"

    def check_views(self, pages: Collection[str], opening: Choices) -> None:
        """Raise `ValueError` unless every step shows one of `pages`, and its link opens whole."""
        for number, step in enumerate(self.steps, 1):
            if step.page not in pages:
                raise ValueError(f"in step {number}, there is no page {reprlib.repr(step.page)}.")
            if problems := read_link(step.link, opening).problems:
                raise ValueError(f"in the link of step {number}: {problems[0]}")


def read_talk(content: bytes) -> Talk:
    """Raise `ValueError` unless the whole file is good. `check_views` then looks into its links."""
    document = read_document(content, FORMAT, object_pairs_hook=without_repeats)
    version_of(document, VERSION)
    _refuse_others(document, "format", "version", "title", "steps")
    if not isinstance(steps := document.get("steps"), list):
        raise ValueError("it has no list of steps.")
    numbered = enumerate(steps[: MOST_STEPS + 1], 1)
    return Talk(
        title=TITLE.check(document.get("title", "")), steps=tuple(_step(*each) for each in numbered)
    )


def _step(number: int, saved: Any) -> Step:
    try:
        if not isinstance(saved, dict) or not {"page", "link"} <= saved.keys():
            raise ValueError("a page and a link are needed.")
        _refuse_others(saved, "title", "notes", "page", "link")
        rules = TITLE, NOTES, _PAGE, _LINK
        return Step(**{rule.name: rule.check(saved.get(rule.name, "")) for rule in rules})
    except ValueError as error:
        raise ValueError(f"in step {number}, {error}") from None


def _refuse_others(saved: dict[str, Any], *known: str) -> None:
    """Or a misspelt key would lose its text without a word."""
    if others := [key for key in saved if key not in known]:
        raise ValueError(f"{reprlib.repr(others[0])} is not one of {', '.join(known)}.")
