"""Uploads that are too many, or stall, against a server of the test's own."""

import contextlib
import http.client
import json
import signal
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest

from dpscope_dashboard.server.bodies import Unpacker
from tests import harness
from tests.cases import PATIENCE

SIZE = 500 * 2**20


@contextlib.contextmanager
def stalled(address, viewer):
    """An upload that announces `SIZE` bytes, and sends a few."""
    link = http.client.HTTPConnection(urlsplit(address).netloc, timeout=PATIENCE)
    with contextlib.closing(link):
        link.putrequest("POST", "/dpscope/upload")
        link.putheader("X-Dpscope-Viewer", f"{viewer:032x}")
        link.putheader("Content-Length", SIZE)
        link.endheaders(b'[["a.npy", 99999]]\nfew')
        harness.request(address, "/dpscope/static/live.js")  # By now the server has seen it.
        yield link


def test_room_is_reserved_before_reading_and_a_stalled_upload_does_not_outlive_ctrl_c():
    port = harness.free_port()
    address, command = f"http://127.0.0.1:{port}", [*harness.DPSCOPE, "--no-browser", "--port"]
    with (
        subprocess.Popen([*command, str(port)], stdout=subprocess.PIPE) as server,
        contextlib.ExitStack() as stack,
    ):
        stack.callback(server.kill)
        server.stdout.readline()
        *admitted, fifth = (stack.enter_context(stalled(address, viewer)) for viewer in range(5))
        assert "no room" in json.loads(fifth.getresponse().read())["error"]

        admitted[0].close()
        time.sleep(0.2)
        sixth = stack.enter_context(stalled(address, 5))
        server.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
        assert "cut short" in json.loads(sixth.getresponse().read())["error"]
        server.wait(20)  # Sooner than a stall would have ended by itself.


@pytest.mark.parametrize("size", [1, 3, 1000])
def test_files_come_whole_however_the_body_is_cut(size):
    files = [("a", b"one\ntwo"), ("empty", b""), ("b", b"three"), ("last", b"")]
    body = json.dumps([[name, len(content)] for name, content in files]).encode() + b"\n"
    body += b"".join(content for _, content in files)

    def unpacked(body):
        unpacker = Unpacker()
        for start in range(0, len(body), size):
            unpacker.add(body[start : start + size])
        return unpacker.files()

    assert unpacked(body) == files
    for faulty in (body[:-1], body + b"x", body[:5]):
        with pytest.raises(ValueError, match="does not match"):
            unpacked(faulty)
