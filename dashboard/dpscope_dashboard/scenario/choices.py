"""Everything that a link holds: the scenario, and each page's own settings."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar, cast

from dpscope.core.lazy import cached_property
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.scenario.settings import Setting, Settings, declared

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Choices:
    groups: tuple[Settings, ...]
    """The scenario first."""

    @classmethod
    def opening(cls, *pages: type[Settings]) -> Self:
        """What a new viewer starts with, where these pages exist."""
        return cls((Scenario(), *(kind() for kind in dict.fromkeys(pages))))

    @property
    def scenario(self) -> Scenario:
        return cast(Scenario, self.groups[0])

    @property
    def settings(self) -> Mapping[str, Setting]:
        """Every declared setting, by its key."""
        return _merged(*map(type, self.groups))

    @property
    def texts(self) -> dict[str, str]:
        """Every setting by its key, as a link spells it."""
        return {key: text for group in self.groups for key, text in group.texts.items()}

    @cached_property
    def departures(self) -> dict[str, str]:
        """Those of `texts` that a link must hold."""
        return {key: text for group in self.groups for key, text in group.departures.items()}

    def of(self, kind: type[S]) -> S:
        return next(group for group in self.groups if isinstance(group, kind))

    def __getitem__(self, key: str) -> Any:
        """The value of the setting with this key, or of a property of the scenario."""
        for group in self.groups:
            if setting := declared(type(group)).get(key):
                return getattr(group, setting.field)
        return getattr(self.scenario, key)

    def changed(self, **values: Any) -> Self:
        """Set some fields of any groups, all or none, and let each keep its others in step."""
        return self._each(values, lambda group, own: group.changed(**own))

    def replaced(self, values: Mapping[str, Any]) -> Self:
        """Set exactly the settings with these keys, all or none."""
        settings = self.settings
        fields = {settings[key].field: value for key, value in values.items()}
        return self._each(fields, lambda group, own: dataclasses.replace(group, **own))

    @cached_property
    def defaults(self) -> Self:
        """What a link with a version and no settings means."""
        return self.replaced({key: setting.default for key, setting in self.settings.items()})

    def _each(
        self, values: Mapping[str, Any], change: Callable[[Settings, dict[str, Any]], Settings]
    ) -> Self:
        rest, pages = dict(values), []
        for group in self.groups[1:]:
            fields = group.__dataclass_fields__
            own = {field: rest.pop(field) for field in list(rest) if field in fields}
            pages.append(change(group, own) if own else group)
        return type(self)((change(self.scenario, rest) if rest else self.scenario, *pages))


@functools.cache
def _merged(*kinds: Any) -> Mapping[str, Setting]:
    settings = [setting for kind in kinds for setting in declared(kind).values()]
    for names in ([each.rule.name for each in settings], [each.field for each in settings]):
        if repeated := [name for name in names if names.count(name) > 1]:
            raise TypeError(f"Two groups of settings declare {repeated[0]}.")
    return {setting.rule.name: setting for setting in settings}
