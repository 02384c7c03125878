"""Sending only those parts of a frame that the browser does not have. differences.js reads them.

A frame's JSON is cut wherever a list starts. The reply's first line is the frame's name. Each other
line is a part: "+" and its text, or its place in the frame that the browser named as its base.
"""

import secrets

CUT = b":["
MOST_BASES = 3
"""A tab shows one page, and perhaps a step of a talk within it."""


class Sent:
    """What one tab has been sent. Only hashes are kept, and so nothing of what a page showed."""

    def __init__(self) -> None:
        self._frames: dict[str, list[int]] = {}

    def difference(self, frame: bytes, base: str) -> bytes:
        """A base that is not known gets the whole frame."""
        places = {part: place for place, part in enumerate(self._frames.pop(base, ()))}
        parts, name = frame.split(CUT), secrets.token_hex(6)
        hashes = self._frames[name] = list(map(hash, parts))
        for old in list(self._frames)[:-MOST_BASES]:
            del self._frames[old]
        lines = (
            b"%d" % places[key] if key in places else b"+" + part
            for key, part in zip(hashes, parts, strict=True)
        )
        return b"\n".join([name.encode(), *lines])
