"""A viewer without a browser. It makes the requests that the live component makes."""

import asyncio
import contextlib
import json
import secrets
import time
from dataclasses import dataclass, field

import websockets
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests import harness


@dataclass
class Viewer:
    address: str
    link: str = ""
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    frames: list[float] = field(default_factory=list)
    openings: list[float] = field(default_factory=list)
    """Seconds that each took."""

    @classmethod
    @contextlib.asynccontextmanager
    async def at(cls, address):
        """Open the first page, and stay connected to Streamlit as a browser does."""
        stream = f"{address.replace('http', 'ws')}/_stcore/stream"
        async with websockets.connect(stream, origin=address, proxy=None) as socket:
            viewer, start = cls(address), time.perf_counter()
            await _mount(socket)
            viewer.openings.append(time.perf_counter() - start)
            yield viewer

    async def frame(self, page, kind=None, name="", value=""):
        change = kind and {"kind": kind, "name": name, "value": value}
        start = time.perf_counter()
        body = json.dumps({"link": self.link, "change": change})
        drawn = await self._post(f"/dpscope/frame/{page}", body)
        self.frames.append(time.perf_counter() - start)
        self.link = drawn["link"]
        return drawn

    async def upload(self, name, content):
        """Returns the ticket with which a frame claims it."""
        manifest, ticket = json.dumps([[name, len(content)]]).encode(), secrets.token_hex(16)
        await self._post(f"/dpscope/upload?ticket={ticket}", b"\n".join([manifest, content]))
        return ticket

    async def _post(self, path, body):
        status, reply = await asyncio.to_thread(
            harness.request, self.address, path, body, X_Dpscope_Viewer=self.token
        )
        if status != 200:
            raise RuntimeError(f"{path} gave {status}: {reply[:200]}")
        return json.loads(reply)


async def _mount(socket):
    """Wait for Streamlit's one run of a page, which mounts the live component."""
    message, mounted = BackMsg(), False
    message.rerun_script.SetInParent()
    await socket.send(message.SerializeToString())
    while not (reply := ForwardMsg.FromString(await socket.recv())).HasField("script_finished"):
        if reply.delta.new_element.HasField("exception"):
            raise RuntimeError("The page failed.")
        mounted |= reply.delta.new_element.HasField("bidi_component")
    if not mounted:
        raise RuntimeError("The page has no live component.")
