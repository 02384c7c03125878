"""What a viewer makes on a page that is too large for a link, such as results or a table."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self


class PageWork(ABC):
    """A session holds one of each kind, and a scenario file saves them all."""

    key: ClassVar[str]
    """Its name in a scenario file."""

    @abstractmethod
    def saved(self) -> Any:
        """As plain JSON values, or None if there is nothing to save."""

    @classmethod
    @abstractmethod
    def opened(cls, saved: Any) -> Self:
        """The reverse of `saved`. Raise `ValueError` for anything that it would not give."""

    @abstractmethod
    def take_in(self, opened: Self) -> None:
        """Add work from a file, without losing what is here."""

    @property
    @abstractmethod
    def description(self) -> str:
        """What `saved` holds, to follow "The file holds". Empty if it holds nothing."""

    @property
    def left_out(self) -> str:
        """What is here and cannot be saved, if anything."""
        return ""

    def forget(self, upload: str) -> None:  # noqa: B027
        """Drop whatever came from the upload with this name."""


class UnsavedWork(PageWork):
    """It stays with the browser's tab, and no scenario file holds it."""

    def saved(self) -> None:
        return None

    @classmethod
    def opened(cls, saved: Any) -> Self:
        raise ValueError(f"work of the kind “{cls.key}” is never saved.")

    def take_in(self, opened: Self) -> None:
        return None

    @property
    def description(self) -> str:
        return ""


class KeptWork(PageWork):
    """No scenario file holds it, but the browser's tab keeps a copy of what `saved` gives.

    The tab sends that back to a server that has restarted, or has cleared the session.
    """

    @property
    def description(self) -> str:
        return ""
