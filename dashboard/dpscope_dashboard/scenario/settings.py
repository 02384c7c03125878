"""How a group of settings is declared. Links, files, controls and notices all derive from that."""

import dataclasses
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

from dpscope.core.lazy import cached_property
from dpscope.core.parameters import Parameter, Rule

T = TypeVar("T")


class Setting(NamedTuple):
    """One declared setting. Its key in a link is its rule's name."""

    field: str
    rule: Rule
    default: Any
    since: int
    place: Callable[[Any], Hashable] | None

    def checked(self, value: Any) -> Any:
        """Raise `ValueError` if the rule refuses `value`. A whole number becomes an `int`."""
        value = self.rule.check(value)
        return int(value) if isinstance(self.rule, Parameter) and self.rule.whole else value


_DECLARED: dict[type, dict[str, Setting]] = {}


def stored(
    rule: Rule,
    default: T,
    *,
    since: int,
    opening: T | None = None,
    place: Callable[[T], Hashable] | None = None,
) -> T:
    """Declare a field of a `Settings` class.

    `default` is what a link or file without this setting means, so it must never change. To
    greet new viewers with another value, give that as `opening`. `since` is the version of the
    link format that brought the setting.

    A setting with a `place` is part of the browser's history: Back restores it, and there is an
    entry each time that `place` of its value changes.
    """
    declaration = {Setting: (rule, default, since, place)}
    return dataclasses.field(default=default if opening is None else opening, metadata=declaration)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A valid choice of some settings. Each field of a subclass is declared with `stored`."""

    def __post_init__(self) -> None:
        for setting in declared(type(self)).values():
            value = getattr(self, setting.field)
            # Most are still their default. Only a number among those may need another type.
            if value is not setting.default or isinstance(setting.rule, Parameter):
                object.__setattr__(self, setting.field, setting.checked(value))

    def changed(self, **values: Any) -> Self:
        """With some fields set. A subclass may keep others in step with them."""
        return dataclasses.replace(self, **values)

    @cached_property
    def texts(self) -> dict[str, str]:
        """Every setting by its key, as a link spells it."""
        settings = declared(type(self))
        return {key: spelt(getattr(self, setting.field)) for key, setting in settings.items()}

    @cached_property
    def departures(self) -> dict[str, str]:
        """Those of `texts` that a link must hold, because they are not the default."""
        return {
            key: spelt(value)
            for key, setting in declared(type(self)).items()
            if (value := getattr(self, setting.field)) is not setting.default
            and spelt(value) != spelt(setting.default)
        }


def declared(kind: type[Settings]) -> Mapping[str, Setting]:
    """The settings of a class, by their keys."""
    if kind not in _DECLARED:
        settings = (
            Setting(each.name, *each.metadata[Setting]) for each in dataclasses.fields(kind)
        )
        _DECLARED[kind] = {setting.rule.name: setting for setting in settings}
    return _DECLARED[kind]


def spelt(value: object) -> str:
    """A value as a link holds it: exactly, and with no idle ".0"."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
