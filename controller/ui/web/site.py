"""What each path answers."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from functools import partial
from importlib.resources import files
from pathlib import PurePath
from typing import get_args

from aiohttp import web
from aiohttp.typedefs import Handler

from controller.agency.labels import Labels
from controller.picture.stage import Kind
from controller.status import Keep
from controller.supervisor import Supervisor
from controller.ui.console.request import respond
from controller.ui.web.feed import EncodedFeed
from controller.ui.web.gate import ASSETS, Gate
from controller.ui.web.state import page_state
from controller.ui.web.viewers import stream_mjpeg, stream_to_page

MOST_VIEWERS = 16  # a page is two
LONGEST_BODY_BYTES = 1024
REFUSAL_S = 0.1
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Server": "steadygaze",
}

Streamer = Callable[[web.Request, EncodedFeed], Awaitable[web.StreamResponse]]


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


async def _asset(body: bytes, content_type: str, _: web.Request) -> web.Response:
    return web.Response(body=body, content_type=content_type, charset="utf-8")


async def _line(request: web.Request) -> str:
    return (await request.read()).decode(errors="replace").strip().lower()


class Site:
    def __init__(self, supervisor: Supervisor, gate: Gate, encoder: Executor) -> None:
        self._supervisor, self._gate = supervisor, gate
        self.viewers: set[object] = set()  # their connections
        self.app = web.Application(middlewares=[self._admit], client_max_size=LONGEST_BODY_BYTES)
        self.app.on_response_prepare.append(_add_headers)
        routes = [web.get("/state", self._state), web.post("/command", self._command)]
        # They are read now, so that a slow disk cannot hold up the loop later.
        for file in files(__package__).joinpath("static").iterdir():
            if content_type := _TYPES.get(PurePath(file.name).suffix):
                path = "/" if file.name == "index.html" else ASSETS + file.name
                routes.append(web.get(path, partial(_asset, file.read_bytes(), content_type)))
        for kind in get_args(Kind):
            feed = EncodedFeed(supervisor.vision.feed, kind, encoder)
            supervisor.vision.watchers.append(feed.notice_frame)
            streamers: dict[str, Streamer] = {
                "mjpg": stream_mjpeg,
                "ws": partial(stream_to_page, labels=partial(self._labels, kind)),
            }
            for ending, streamer in streamers.items():
                routes.append(web.get(f"/{kind}.{ending}", partial(self._video, streamer, feed), allow_head=False))
        self.app.add_routes(routes)

    @web.middleware
    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self._gate.check(request)
            # An order to keep still is never turned away.
            if request.path != "/command" or await _line(request) not in get_args(Keep):
                self._gate.count()
            return await handler(request)
        except web.HTTPException:
            # An answer at once would only bring the next request of a flood sooner.
            await asyncio.sleep(REFUSAL_S)
            raise

    def _labels(self, kind: Kind) -> Labels | None:
        return self._supervisor.eye.labels if kind == "raw" else None

    async def _state(self, _: web.Request) -> web.Response:
        return web.json_response(await page_state(self._supervisor))

    async def _command(self, request: web.Request) -> web.Response:
        ok, lines = await respond(self._supervisor, await _line(request))
        text = "".join(f"{line}\n" for line in lines).encode(errors="replace").decode()
        return web.Response(text=text, status=200 if ok else 400)

    async def _video(self, streamer: Streamer, feed: EncodedFeed, request: web.Request) -> web.StreamResponse:
        if len(self.viewers) >= MOST_VIEWERS:
            raise web.HTTPServiceUnavailable(text=f"{MOST_VIEWERS} streams are open, which is the most\n")
        self.viewers.add(request.protocol)
        try:
            return await streamer(request, feed)
        finally:
            self.viewers.discard(request.protocol)
