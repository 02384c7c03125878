"""The server's side of its worker processes."""

import asyncio
import contextlib
import logging
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable

from dpscope_dashboard.server import worker
from dpscope_dashboard.server.frame_queue import FrameQueue
from dpscope_dashboard.server.worker import DECLINED, LENGTH
from dpscope_dashboard.ui.changes import Change

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Workers:
    def __init__(self, count: int, on_change: Callable[[], None]) -> None:
        self.queue = FrameQueue[Process | None](on_change)
        """A lane of None stands for a worker that is gone. It declines every frame."""
        self._unstarted, self._ready = count, set[Process]()
        self._starting: set[asyncio.Task[None]] = set()

    @property
    def are_ready(self) -> bool:
        return bool(self._ready)

    def start(self) -> None:
        """In the background, and only once."""
        for _ in range(self._unstarted):
            self._starting.add(task := asyncio.create_task(self._start_one()))
            task.add_done_callback(self._starting.discard)
        self._unstarted = 0

    async def started(self) -> None:
        self.start()
        await asyncio.gather(*self._starting)

    async def stop(self) -> None:
        await asyncio.gather(*self._starting)
        for process in list(self._ready):
            await self._end(process)

    async def draw(
        self, process: Process | None, name: str, link: str, change: Change | None
    ) -> bytes:
        """Draw on a lane from the queue, and hand that back."""
        try:
            if process is None or process.stdin is None:
                return DECLINED
            request = pickle.dumps((name, link, change))
            process.stdin.write(LENGTH.pack(len(request)) + request)
            return await _receive(process)
        except (EOFError, OSError, RuntimeError):
            assert process
            await self._end(process)
            process, self._unstarted = None, 1
            self.start()
            return DECLINED
        finally:
            # With no worker left, a stand-in lets those who wait go on.
            if process or (not self._ready and self.queue.waiting):
                self.queue.offer(process)

    async def _start_one(self) -> None:
        environment = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)}
        command = sys.executable, "-P", "-m", worker.__name__
        try:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, env=environment, limit=2**22
            )
            await _receive(process)
        except (EOFError, OSError, NotImplementedError) as error:
            logging.getLogger("dpscope").warning("A worker process did not start: %r", error)
        else:
            self._ready.add(process)
            self.queue.offer(process)

    async def _end(self, process: Process) -> None:
        self._ready.discard(process)
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def _receive(process: Process) -> bytes:
    assert process.stdout
    return await process.stdout.readexactly(
        *LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
    )
