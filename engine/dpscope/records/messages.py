"""The wording that refusals and notes share."""

import contextlib
import zipfile
import zlib
from collections.abc import Iterator, Sequence

MAX_LISTED = 5
"""Names shown in a message. The rest are counted."""
MAX_QUOTED = 60
"""Characters shown of a cell or a name, which can be of any length."""
MAX_SHOWN = 240
"""Characters shown of a path, or of what a decoder says."""


class RefusalError(ValueError):
    """Input that cannot be read, with the file and the cause."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)

    def __str__(self) -> str:
        return f"Cannot read {shortened(repr(self.args[0]))}: {self.args[1]}"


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
        raise RefusalError(name, f"{shortened(reason)}.") from None


def is_warning(note: str) -> bool:
    return note.startswith("Warning: ")


def shortened(text: str, most: int = MAX_SHOWN) -> str:
    """Without its middle, since a path says most at its ends."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def one_line(text: str) -> str:
    """With spaces for line breaks and all else that does not print."""
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: str) -> str:
    return repr(text if len(text) <= MAX_QUOTED else text[:MAX_QUOTED] + "…")


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(quoted(name) for name in names[:MAX_LISTED])
    return shown if len(names) <= MAX_LISTED else f"{shown} and {len(names) - MAX_LISTED:,} more"
