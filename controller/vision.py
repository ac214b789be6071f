"""The vision threads' work: each camera's newest frame, every time, to the Stabilizer."""

import asyncio
import threading
from collections.abc import Callable

from boards.hardware import LastingCamera
from controller.picture.feed import Feed
from controller.stabilizer import Stabilizer
from firmware_bridge.devices import Camera, Frame
from rtcore.errors import InputError

_PATIENCE_S = 0.1  # how long a silent camera can put off a stop
_LOOK_EVERY_S = 0.25


class Vision:
    def __init__(self, camera: Camera, eye: Stabilizer) -> None:
        self._camera, self._eye = camera, eye
        self._stopping = threading.Event()
        self.frames, self.feed = 0, Feed(eye)
        self.watchers: list[Callable[[Frame], object]] = []  # called on this thread, after the Stabilizer

    def run(self) -> None:
        """Blocks until `stop`."""
        while not self._stopping.is_set():
            if frame := self._camera.newest_frame(_PATIENCE_S):
                self._eye.add_frame(frame.stamp_s, frame.image)
                self.feed.announce()
                self.frames += 1
                for watcher in self.watchers:
                    watcher(frame)

    def stop(self) -> None:
        self._stopping.set()


class SecondVision:
    """The second camera is open, and has a thread, only while `vergence.auto` is on. Its loss stops nothing else."""

    def __init__(self, camera: Camera | None, eye: Stabilizer) -> None:
        self._camera, self._eye, self._stopping = camera, eye, False

    async def serve(self) -> None:
        """Runs until cancelled, and then waits for its thread, so that the camera is not closed under it."""
        if not self._camera:
            self._eye.binocular.complaint = "there is no second camera; name one in the profile, as [second_camera]"
        while True:
            if self._camera and self._eye.binocular.is_on:
                reading = asyncio.create_task(asyncio.to_thread(self._read, self._camera))
                try:
                    await asyncio.shield(reading)
                except asyncio.CancelledError:
                    self._stopping = True
                    await reading
                    raise
            await asyncio.sleep(_LOOK_EVERY_S)

    def _read(self, camera: Camera) -> None:
        binocular, refusal = self._eye.binocular, ""
        while binocular.is_on and not self._stopping:
            if frame := camera.newest_frame(_PATIENCE_S):
                refusal = self._hand_over(frame)
            binocular.complaint = (isinstance(camera, LastingCamera) and camera.complaint) or refusal
        if isinstance(camera, LastingCamera):
            camera.rest()

    def _hand_over(self, frame: Frame) -> str:
        try:
            self._eye.add_frame(frame.stamp_s, frame.image, camera=1)
        except InputError as refusal:
            return str(refusal)
        return ""
