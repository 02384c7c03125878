"""The live component's private routes."""

import json
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from dpscope_assets import ASSETS
from dpscope_dashboard.live.frame import Change, draw
from dpscope_dashboard.live.view import View

STATIC = Path(__file__).parent / "static"
MAX_REQUEST_BYTES = 16_384


class _Revalidated(StaticFiles):
    """Files that a browser checks before each use, so that an upgrade never mixes versions."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def live_routes(views: Mapping[str, View]) -> list[BaseRoute]:
    async def frame(request: Request) -> Response:
        if (view := views.get(request.path_params["view"])) is None:
            return _refuse(404, "There is no such view.")
        body = b""
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    return _refuse(413, f"The request is over {MAX_REQUEST_BYTES:,} bytes.")
            return JSONResponse(await run_in_threadpool(draw, view, *_parse(body)))
        except ValueError as error:
            return _refuse(400, str(error))
        except ClientDisconnect:
            return _refuse(400, "The request was cut short.")

    return [
        Route("/dpscope/frame/{view}", frame, methods=["POST"]),
        Mount("/dpscope/static", _Revalidated(directory=STATIC)),
        Mount("/dpscope/assets", _Revalidated(directory=ASSETS)),
        Mount("/dpscope/plotly", _Revalidated(directory=str(files("plotly") / "package_data"))),
    ]


def _parse(body: bytes) -> tuple[str, Change | None]:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        raise ValueError("The request is not valid JSON.") from None
    match message:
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
