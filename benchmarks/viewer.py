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
    socket: websockets.ClientConnection
    link: str = ""
    page: str = ""
    component: str = ""
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    frames: list[float] = field(default_factory=list)
    reruns: list[float] = field(default_factory=list)
    """Seconds that each took."""

    @classmethod
    @contextlib.asynccontextmanager
    async def at(cls, address):
        stream = f"{address.replace('http', 'ws')}/_stcore/stream"
        async with websockets.connect(stream, origin=address, proxy=None) as socket:
            viewer = cls(address, socket)
            if await viewer.release():
                raise RuntimeError("A new viewer was given somebody's settings.")
            yield viewer

    async def frame(self, view, kind=None, name="", value=""):
        change = kind and {"kind": kind, "name": name, "value": value}
        start = time.perf_counter()
        body = json.dumps({"link": self.link, "change": change})
        drawn = await self._post(f"/dpscope/frame/{view}", body)
        self.frames.append(time.perf_counter() - start)
        self.link = drawn["link"]
        return drawn

    async def upload(self, name, content):
        manifest = json.dumps([[name, len(content)]]).encode()
        await self._post("/dpscope/upload", b"\n".join([manifest, content]))

    async def release(self):
        """Commit the link, wait for Streamlit's rerun, and return the link that it holds."""
        message, start, held = BackMsg(), time.perf_counter(), None
        message.rerun_script.query_string = self.link
        message.rerun_script.page_script_hash = self.page
        if self.component:
            message.rerun_script.widget_states.widgets.add(
                id=f"$$STREAMLIT_INTERNAL_KEY_{self.component}__events",
                json_trigger_value=json.dumps([{"event": "commit", "value": self.link}]),
            )
        await self.socket.send(message.SerializeToString())
        while not (reply := ForwardMsg.FromString(await self.socket.recv())).HasField(
            "script_finished"
        ):
            self.page = reply.navigation.page_script_hash or self.page
            element = reply.delta.new_element
            if element.HasField("exception"):
                raise RuntimeError("The page failed.")
            if element.HasField("bidi_component"):
                self.component = element.bidi_component.id
                held = json.loads(element.bidi_component.json)["link"]
        self.reruns.append(time.perf_counter() - start)
        return held

    async def _post(self, path, body):
        status, reply = await asyncio.to_thread(
            harness.request, self.address, path, body, X_Dpscope_Viewer=self.token
        )
        if status != 200:
            raise RuntimeError(f"{path} gave {status}: {reply[:200]}")
        return json.loads(reply)
