"""A web server on a stand-in camera, and a viewer of its streams."""

import asyncio
import http.client
import threading
import time
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

import cv2
import numpy as np
import uvloop

from controller.picture.feed import Feed
from controller.picture.stage import Picture
from controller.state.folder import StateFolder
from controller.ui.web.server import WebServer
from tests.support.running import PATIENCE_S


def wait_until(condition):
    end_s = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < end_s
        time.sleep(0.02)
    return result


class StillCamera:
    """As much of a supervisor as the streams use. Its picture is as hard to compress as a hedge."""

    def __init__(self, size):
        noise = np.random.default_rng(0).integers(0, 256, (size[1] // 6, size[0] // 6, 3), np.uint8)
        self.image, self.taken, self.watchers, self.last = cv2.resize(noise, size), [], [], None
        self.stage = self.vision = self
        self.pointer, self.feed = SimpleNamespace(sight=None, world_axes=lambda: None), Feed(self)
        self.eye, self.is_silent = SimpleNamespace(labels=None), False

    def steady_mapping(self):
        return self.last, np.eye(3)

    def picture(self, kind):
        self.taken.append((kind, t := self.last.t))
        return Picture(t, self.image, np.eye(3))

    def show(self):
        self.last = SimpleNamespace(t=time.monotonic())
        for watcher in self.watchers:
            watcher(self.last)

    def fall_silent(self):
        """Returns once no frame is on its way: the server answers on the thread that shows them."""
        wait_until(lambda: self.last)
        self.is_silent = True
        assert status_of(self.url, "/") == 200

    async def run(self, server, stopped):
        serving = asyncio.create_task(server.serve(self))
        while not stopped.is_set():
            if not self.is_silent:
                self.show()
            await asyncio.sleep(1 / 30)
        serving.cancel()
        with suppress(asyncio.CancelledError):
            await serving


@contextmanager
def serving(path, address="0", size=(640, 480)):
    camera, stopped, folder = StillCamera(size), threading.Event(), StateFolder(path)
    with WebServer(address, folder) as server:
        camera.url = server.url
        thread = threading.Thread(target=uvloop.run, args=[camera.run(server, stopped)])
        thread.start()
        try:
            yield camera
        finally:
            stopped.set()
            thread.join()
    assert not folder.notices


@contextmanager
def opened(url, path, body=None, **headers):
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_S)) as connection:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, named)
        with connection.getresponse() as response:
            yield response


def status_of(url, path, body=None, **headers):
    with opened(url, path, body, **headers) as response:
        return response.status


def next_part(response, bits_per_s=1e12):
    """Its headers and its JPEG."""
    assert response.readline() == b"--frame\r\n"
    headers = http.client.parse_headers(response)
    data, size, start_s = b"", int(headers["Content-Length"]) + 2, time.monotonic()
    while len(data) < size:
        data += (more := response.read(min(4096, size - len(data))))
        assert more
        time.sleep(max(start_s + 8 * len(data) / bits_per_s - time.monotonic(), 0))
    return headers, data[:-2]


def next_stamp(response, bits_per_s=1e12):
    return float(next_part(response, bits_per_s)[0]["X-Stamp"])
