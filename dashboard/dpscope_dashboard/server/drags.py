"""A drag over a WebSocket, so that the next position is here before a frame ends. drag.js sends it.

The first message is the viewer's token, and each other is a frame's request for a slider. A
position that another overtakes is never drawn. A reply's first line is the number of the position
that it shows, from 1, and the rest is its difference from the reply before.
"""

import asyncio
import contextlib

from starlette.websockets import WebSocket

from dpscope_dashboard.server.bodies import MAX_REQUEST_BYTES, link_and_change
from dpscope_dashboard.server.differences import Sent
from dpscope_dashboard.server.drawing import Drawing, Order
from dpscope_dashboard.session.session import Session


class Drag:
    def __init__(self, socket: WebSocket, page: str, drawing: Drawing, session: Session) -> None:
        self._socket, self._page, self._drawing, self._session = socket, page, drawing, session
        self._latest: Order | None = None
        self._moved, self._has_ended = asyncio.Event(), False

    async def follow(self) -> None:
        """Until the socket closes, or a message is no slider's. It raises as a frame does."""
        listening = asyncio.create_task(self._listen())
        sent, base = Sent(), ""
        try:
            while await self._moved.wait() and (order := self._latest) and not self._has_ended:
                content = await self._drawing.frame(order, self._session)
                if order is self._latest:
                    self._moved.clear()
                if self._has_ended:
                    return
                difference = sent.difference(content, base).decode()
                base = difference.partition("\n")[0]
                await self._socket.send_text(f"{order.number}\n{difference}")
        finally:
            listening.cancel()

    async def _listen(self) -> None:
        tab, number = self._drawing.tab_of(self._session), 0
        with contextlib.suppress(ValueError, KeyError):  # The second is for a binary message.
            async for message in self._socket.iter_text():
                link, change = link_and_change(message[:MAX_REQUEST_BYTES].encode())
                if change is None or change.kind != "slider":
                    break
                number += 1
                if (order := self._latest) is None or order not in tab.waiting:
                    order = self._latest = Order(self._page, link, change, self._has_gone)
                order.link, order.change, order.number = link, change, number
                self._moved.set()
        self._has_ended = True
        self._moved.set()

    async def _has_gone(self) -> bool:
        return self._has_ended
