"""Sends video so that at most one frame is ever on its way to a viewer, and the next is the newest."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from aiohttp import WSMsgType, web

from controller.agency.labels import Label, Labels
from controller.ui.web.backlog import Backlog
from controller.ui.web.encoding import BOUNDARY
from controller.ui.web.feed import EncodedFeed

QUALITIES = "auto", "full", "lean"
LEAN_BYTES_PER_S = 1.8e6 / 8
SLOW_S, QUICK_S = 0.05, 0.025  # for a frame to be taken
STALLED_S = 60.0
SLACK_BYTES = 3000  # two segments, whose acknowledgement a receiver may put off
SHORTEST_POLL_S, LONGEST_POLL_S = 0.003, 0.1


class Grader:
    """Whether a viewer gets lean frames, by how long it took over the last ones."""

    def __init__(self, quality: str) -> None:
        self.lean, self._adapts = quality == "lean", quality == "auto"
        self._run, self._patience = 0, 15

    def note(self, taken_s: float) -> None:
        calls_for_change = taken_s < QUICK_S if self.lean else taken_s > SLOW_S
        self._run = self._run + 1 if calls_for_change and self._adapts else 0
        if self._run == (self._patience if self.lean else 2):
            self.lean, self._run = not self.lean, 0
            # Each failed try of full frames makes two of them late, so the tries get rarer.
            self._patience = min(self._patience * (1 + self.lean), 1000)


def _quality(request: web.Request) -> str:
    if (quality := request.query.get("quality", "auto")) not in QUALITIES:
        raise web.HTTPBadRequest(text="quality is auto, full or lean\n")
    return quality


async def _show(feed: EncodedFeed, quality: str, deliver: Callable[[bytes], Awaitable[None]]) -> None:
    """`deliver` returns once the viewer has taken the frame. This does when the viewer has left or has stalled."""
    # The frame that is there already could be of any age, if the camera has fallen silent.
    grader, shown_t = Grader(quality), feed.newest_t
    with suppress(ConnectionError, asyncio.TimeoutError):
        while True:
            shown_t, data = await feed.after(shown_t, grader.lean)
            sent_s = time.monotonic()
            await asyncio.wait_for(deliver(data), STALLED_S)
            grader.note(taken_s := time.monotonic() - sent_s)
            if quality == "lean":
                await asyncio.sleep(len(data) / LEAN_BYTES_PER_S - taken_s)


async def stream_mjpeg(request: web.Request, feed: EncodedFeed) -> web.StreamResponse:
    quality, transport = _quality(request), request.transport
    if not transport:
        raise ConnectionResetError
    backlog = Backlog(transport.get_extra_info("socket"))
    if quality == "auto" and not backlog.sees_reader:
        # Frames could pile up unseen on the other machine, so it gets no more than a slow reader takes.
        quality = "lean"
    response = web.StreamResponse(headers={"Content-Type": f"multipart/x-mixed-replace; boundary={BOUNDARY}"})
    await response.prepare(request)

    async def deliver(data: bytes) -> None:
        sent_s = time.monotonic()
        await response.write(data)
        while transport.get_write_buffer_size() + backlog.size_bytes() > SLACK_BYTES:
            await asyncio.sleep(min(SHORTEST_POLL_S + (time.monotonic() - sent_s) / 10, LONGEST_POLL_S))

    await _show(feed, quality, deliver)
    transport.abort()
    return response


async def stream_to_page(
    request: web.Request, feed: EncodedFeed, labels: Callable[[], Labels | None]
) -> web.StreamResponse:
    """The same parts, over a WebSocket. The page answers each, so no buffer of a browser or a tunnel hides a delay."""
    quality, page = _quality(request), web.WebSocketResponse(compress=False, max_msg_size=256, autoping=False)
    await page.prepare(request)
    answers = asyncio.Queue[None](1)

    async def deliver(data: bytes) -> None:
        if found := labels():
            await page.send_json({label.name.lower(): found.outlines(label) for label in (Label.BODY, Label.MOVER)})
        await page.send_bytes(data)
        await answers.get()

    async def listen() -> None:
        """All the time, as a page may leave while the camera is silent."""
        while (await page.receive()).type is WSMsgType.TEXT:
            await answers.put(None)

    tasks = asyncio.create_task(_show(feed, quality, deliver)), asyncio.create_task(listen())
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    for task in ended:
        task.result()
    if request.transport:
        request.transport.abort()
    return page
