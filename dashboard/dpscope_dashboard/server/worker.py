"""A process that draws frames from links alone: python -m dpscope_dashboard.server.worker

It gets no upload and no token. It ends when the server closes its input, or dies.
"""

import contextlib
import os
import pickle
import signal
import struct
import sys
from typing import BinaryIO

import orjson

from dpscope_dashboard.session.priority import collect_seldom
from dpscope_dashboard.session.reach import reaching
from dpscope_dashboard.ui.changes import Change
from dpscope_dashboard.ui.frame import Frame, draw
from dpscope_dashboard.ui.page import Pages
from dpscope_dashboard.ui.slow_answers import PATIENCE, TooSlowError, impatient

LENGTH = struct.Struct("<I")
"""It comes before each message."""
DECLINED, TOO_SLOW = b"declined", b"too slow"
"""Replies that leave a frame to the server's own process."""


def encoded(frame: Frame) -> bytes:
    # The standard library would take a tenth of the frame's time to write its numbers.
    return orjson.dumps(frame, option=orjson.OPT_SERIALIZE_NUMPY)


def reply_to(pages: Pages, name: str, link: str, change: Change | None) -> bytes:
    try:
        with reaching(is_confined=True), impatient(PATIENCE):
            return encoded(draw(pages, name, link, change))
    except TooSlowError:
        return TOO_SLOW
    except Exception:  # The server meets any fault again, and reports it.
        return DECLINED


def _send(output: BinaryIO, message: bytes) -> None:
    output.write(LENGTH.pack(len(message)) + message)
    output.flush()


def main() -> None:
    from dpscope_dashboard.pages.registry import PAGES

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not mix with the replies.
    reply_to(PAGES, next(iter(PAGES)), "", None)
    collect_seldom()
    _send(output, b"")
    while header := sys.stdin.buffer.read(LENGTH.size):
        request = pickle.loads(sys.stdin.buffer.read(*LENGTH.unpack(header)))
        _send(output, reply_to(PAGES, *request))


if __name__ == "__main__":
    with contextlib.suppress(BrokenPipeError):
        main()
