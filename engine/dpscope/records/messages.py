"""The wording that refusals and notes share."""

import contextlib
import zipfile
import zlib
from collections.abc import Iterator, Sequence

MAX_LISTED = 5
"""Names shown in a message. The rest are counted."""
MAX_QUOTED = 60
"""Characters shown of a cell or a name, which can be of any length."""


class RefusalError(ValueError):
    """Input that cannot be read, with the file and the cause."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)

    def __str__(self) -> str:
        return "Cannot read {!r}: {}".format(*self.args)


@contextlib.contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn a failure of the disk or of a decoder into a refusal.

    Never report progress inside it: the exception that cancels must pass unchanged.
    """
    try:
        yield
    except RefusalError:
        raise
    except (OSError, EOFError, ValueError, SyntaxError, zipfile.BadZipFile, zlib.error) as error:
        reason = getattr(error, "strerror", None) or f"it is corrupt or cut short ({error})"
        raise RefusalError(name, f"{reason}.") from None


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: str) -> str:
    return repr(text if len(text) <= MAX_QUOTED else text[:MAX_QUOTED] + "…")


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(quoted(name) for name in names[:MAX_LISTED])
    return shown if len(names) <= MAX_LISTED else f"{shown} and {len(names) - MAX_LISTED:,} more"
