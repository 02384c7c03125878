"""The live component's private routes."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import orjson
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from dpscope.leakage.csv_table import MAX_BYTES as MAX_TABLE_BYTES
from dpscope.records.limits import MAX_INPUT_BYTES
from dpscope_assets import ASSETS
from dpscope_dashboard.live.frame import Change, draw
from dpscope_dashboard.live.turns import Turns
from dpscope_dashboard.live.view import View
from dpscope_dashboard.serving.desk import Desks
from dpscope_dashboard.serving.workbench import FILE, PASTED, Workbench

STATIC = Path(__file__).parent / "static"
MAX_REQUEST_BYTES = 16_384
MAX_UPLOAD_BYTES = MAX_INPUT_BYTES + 2**26
"""With room for the names of the files."""
TOKEN_HEADER = "X-Dpscope-Viewer"
RECORDS = "records"
"""The purpose of an upload that names none."""
CUT_SHORT = "The upload did not arrive whole. Try again."
_FLUSH = {} if find_spec("uvloop") else {"Connection": "close"}
"""On Streamlit's socket asyncio leaves Nagle's algorithm on, which holds each reply back by 40 ms.
uvloop turns it off. Where there is none, as on Windows, closing the connection sends the reply."""

Handler = Callable[[Request], Awaitable[Response]]


class _Revalidated(StaticFiles):
    """Files that a browser checks before each use, so that an upgrade never mixes versions."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


class _RefusedError(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


def live_routes(views: Mapping[str, View]) -> list[BaseRoute]:
    desks, turns = Desks(), Turns()

    async def frame(request: Request) -> Response:
        if (view := views.get(request.path_params["view"])) is None:
            raise _RefusedError(404, "There is no such view.")
        desk = desks.get(_token(request)) if TOKEN_HEADER in request.headers else None
        link, change = _parse(await _body(request, MAX_REQUEST_BYTES))
        drawn = await turns.take(lambda: draw(view, link, change, desk))
        # The standard library would take a tenth of the frame's time to write its numbers.
        content = orjson.dumps(drawn, option=orjson.OPT_SERIALIZE_NUMPY)
        return Response(content, media_type="application/json", headers=_FLUSH)

    async def upload(request: Request) -> Response:
        """The frame that follows tells the viewer how it went."""
        desk = desks.get(_token(request))
        if (purpose := request.query_params.get("purpose", RECORDS)) != RECORDS:
            return await _upload_mechanism(request, desk.bench, purpose)
        desk.problem = CUT_SHORT
        try:
            files = _files(await _body(request, MAX_UPLOAD_BYTES))
        except _RefusedError as refusal:
            if refusal.status == 413:
                desk.problem = "The upload is past the limit of 1 GiB. Use a sample."
            raise
        await run_in_threadpool(desk.receive, files, desks.room_for(desk))
        return JSONResponse({"error": desk.problem}, status_code=400 if desk.problem else 200)

    return [
        Route("/dpscope/frame/{view}", _refusing(frame), methods=["POST"]),
        Route("/dpscope/upload", _refusing(upload), methods=["POST"]),
        Mount("/dpscope/static", _Revalidated(directory=STATIC)),
        Mount("/dpscope/assets", _Revalidated(directory=ASSETS)),
        Mount("/dpscope/plotly", _Revalidated(directory=str(files("plotly") / "package_data"))),
    ]


async def _upload_mechanism(request: Request, bench: Workbench, purpose: str) -> Response:
    if purpose not in (FILE, PASTED):
        raise ValueError(f"The purpose of an upload must be {RECORDS}, {FILE} or {PASTED}.")
    bench.problem = CUT_SHORT
    try:
        files = _files(await _body(request, MAX_TABLE_BYTES + MAX_REQUEST_BYTES))
    except _RefusedError:
        bench.problem = f"The table is past the limit of {MAX_TABLE_BYTES // 2**20} MiB."
        raise
    await run_in_threadpool(bench.receive, files, purpose)
    return JSONResponse({"error": bench.problem}, status_code=400 if bench.problem else 200)


def _refusing(handler: Handler) -> Handler:
    async def handle(request: Request) -> Response:
        try:
            return await handler(request)
        except _RefusedError as refusal:
            return _refuse(refusal.status, refusal.message)
        except ValueError as error:
            return _refuse(400, str(error))
        except ClientDisconnect:
            return _refuse(400, "The request was cut short.")

    return handle


def _token(request: Request) -> str:
    if not re.fullmatch("[0-9a-f]{32}", token := request.headers.get(TOKEN_HEADER, "")):
        raise ValueError(f"The header {TOKEN_HEADER} must be 32 hexadecimal digits.")
    return token


async def _body(request: Request, limit: int) -> bytearray:
    """In memory. Starlette's own forms would spool a large upload to disk."""
    refusal = _RefusedError(413, f"The request is over {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise refusal
    return body


def _files(body: bytearray) -> list[tuple[str, bytes]]:
    """One line of JSON with each file's name and size, and then their contents."""
    start = body.find(b"\n") + 1
    manifest, files = _json(body[:start]), []
    for entry in manifest if isinstance(manifest, list) else [None]:
        match entry:
            case [str(name), int(size)] if size >= 0:
                files.append((name, bytes(memoryview(body)[start : start + size])))
                start += size
            case _:
                raise ValueError("The upload must list each file's name and size.")
    if start != len(body) or not files:
        raise ValueError("The upload does not match its list of files.")
    return files


def _json(text: bytearray) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("The request is not valid JSON.") from None


def _parse(body: bytearray) -> tuple[str, Change | None]:
    match _json(body):
        case {"link": str(link), "change": None}:
            return link, None
        case {
            "link": str(link),
            "change": {"kind": str(kind), "name": str(name), "value": str(value)},
        }:
            return link, Change(kind, name, value)
    raise ValueError("The request needs a link, and a change with a kind, a name and a value.")


def _refuse(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status_code=status)
