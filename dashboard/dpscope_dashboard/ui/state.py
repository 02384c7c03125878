"""All that a page is drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar

from dpscope import SourceProfile
from dpscope.core.lazy import cached_property
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.scenario.settings import Settings
from dpscope_dashboard.session.session import Session

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class State(Generic[S]):
    """What the viewer chose, and their session, as seen from the page whose settings are `kind`."""

    choices: Choices
    session: Session
    kind: type[S]
    saved: tuple[str, SourceProfile] | None = None
    """A command's profile, which stands in for the scenario's data."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """Of all pages, by name."""

    @property
    def scenario(self) -> Scenario:
        return self.choices.scenario

    @cached_property
    def settings(self) -> S:
        """The page's own."""
        return self.choices.of(self.kind)

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.scenario, self.session, self.saved)

    def changed(self, **values: Any) -> Self:
        """Set fields of the scenario and of the page's settings, all or none."""
        return self.with_choices(self.choices.changed(**values))

    def with_scenario(self, scenario: Scenario) -> Self:
        return self.with_choices(Choices((scenario, *self.choices.groups[1:])))

    def with_choices(self, choices: Choices) -> Self:
        return type(self)(choices, self.session, self.kind, self.saved, self.titles)

    def seen_from(self, kind: type[Settings]) -> "State[Any]":
        """The same, for another page."""
        return State(self.choices, self.session, kind, self.saved, self.titles)
