"""Reading requests into memory. Starlette's own forms would spool a large upload to disk."""

import asyncio
import io
import json
import time
from collections.abc import AsyncIterator

from starlette.requests import Request

from dpscope_dashboard.session.jobs import CLOSING
from dpscope_dashboard.ui.changes import Change

MAX_REQUEST_BYTES = 32_768
"""Room for a link, and for another in a change."""
LONGEST_STALL = 30
"""Seconds without a byte, after which a request gives up the room that it has reserved."""
_LOOK_SECONDS = 0.25


class RefusedError(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


def declared_size(request: Request, limit: int) -> int:
    """The most that the body can be. One that does not say counts as the `limit`."""
    if (size := int(request.headers.get("content-length", limit))) > limit:
        raise _too_large(limit)
    return size


async def chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    """The body, unless it passes `limit` or stalls, or the server stops."""
    declared_size(request, limit)
    size, last, has_more = 0, time.monotonic(), True
    while has_more:
        try:
            async with asyncio.timeout(_LOOK_SECONDS):
                message = await request.receive()
        except TimeoutError:
            message = {"type": "http.request", "more_body": True}
        chunk, has_more = message.get("body", b""), message.get("more_body", False)
        size, last = size + len(chunk), time.monotonic() if chunk else last
        has_stalled = has_more and (CLOSING.is_set() or time.monotonic() - last > LONGEST_STALL)
        if has_stalled or message["type"] == "http.disconnect":
            raise RefusedError(400, "The request was cut short.")
        if size > limit:
            raise _too_large(limit)
        yield chunk


class Unpacker:
    """An upload is one line of JSON with each file's name and size, and then their contents.

    Each chunk goes straight to its file, so the upload is in memory only once.
    """

    def __init__(self) -> None:
        self._current = io.BytesIO()
        self._to_come: list[tuple[str, int]] | None = None
        """The next file last."""
        self._files: list[tuple[str, bytes]] = []

    def add(self, chunk: bytes) -> None:
        if self._to_come is None:
            line, is_whole, chunk = chunk.partition(b"\n")
            self._current.write(line)
            if not is_whole:
                return
            self._to_come, self._current = _manifest(self._current.getvalue())[::-1], io.BytesIO()
        rest = memoryview(chunk)
        while self._to_come:
            name, size = self._to_come[-1]
            rest = rest[self._current.write(rest[: size - self._current.tell()]) :]
            if self._current.tell() < size:
                return
            self._files.append((name, self._current.getvalue()))
            self._to_come.pop()
            self._current = io.BytesIO()
        if rest:
            raise _mismatch()

    def files(self) -> list[tuple[str, bytes]]:
        if self._to_come != [] or not self._files:
            raise _mismatch()
        return self._files


def link_and_change(body: bytes) -> tuple[str, Change | None]:
    match _json(body):
        case {"link": str(link), "change": None}:
            return link, None
        case {
            "link": str(link),
            "change": {"kind": str(kind), "name": str(name), "value": str(value)},
        }:
            return link, Change(kind, name, value)
    raise ValueError("The request needs a link, and a change with a kind, a name and a value.")


def _manifest(line: bytes) -> list[tuple[str, int]]:
    entries, listed = _json(line), []
    for entry in entries if isinstance(entries, list) else [None]:
        match entry:
            case [str(name), int(size)] if size >= 0:
                listed.append((name, size))
            case _:
                raise ValueError("The upload must list each file's name and size.")
    return listed


def _json(text: bytes) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("The request is not valid JSON.") from None


def _mismatch() -> ValueError:
    return ValueError("The upload does not match its list of files.")


def _too_large(limit: int) -> RefusedError:
    return RefusedError(413, f"The request is over {limit:,} bytes.")
