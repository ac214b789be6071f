"""Starts the live controller's threads, runs the slow services beside them, and stops them all together."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import cast

from boards.board import Board
from boards.profile import inside
from controller.errors import RunError
from controller.recording.recorder import Recorder
from controller.stabilizer import Stabilizer
from controller.state.keeper import Keeper, NotKeptError
from controller.vision import SecondVision, Vision
from controller.watchdog import feed_watchdog, notify
from firmware_bridge.devices import DeviceError
from rtcore.loop import ControlThread
from rtcore.parameter import Value

MIND_EVERY_S, LONGEST_PARK_S, SERVO_LAG_S = 0.1, 6.0, 0.2
FIRST_FRAME_S = 2.0
UNCALIBRATED = "waiting for resume, since calibrating will move every joint; stand clear, and then type resume"

Service = Callable[[], Awaitable[object]]


async def _named(name: str, service: Service) -> None:
    try:
        await service()
    except DeviceError as error:
        raise RunError(str(error)) from error
    except Exception as error:
        raise RunError(f"{name} failed with {type(error).__name__}: {error}") from error


def stabilizer_for(board: Board) -> Stabilizer:
    eye = Stabilizer(board.joints, board.rate_hz, board.gyro_after)
    with inside(f"[settings] in the profile {board.name}"):
        for name, value in board.settings.items():
            eye.set(name, cast(Value, value))
    return eye


def _knows_the_rig(board: Board, eye: Stabilizer) -> bool:
    """What was learnt with frames of another size is dropped at the first frame."""
    memory = eye.memory
    frame = board.camera.newest_frame(FIRST_FRAME_S) if memory else None
    return bool(memory and frame and frame.image.shape[1::-1] == tuple(memory.frame_size))


class Supervisor:
    """One run of a Stabilizer on an open board."""

    def __init__(self, board: Board, eye: Stabilizer, keeper: Keeper) -> None:
        self.board, self.eye, self.keeper = board, eye, keeper
        if eye.kept and not board.measures_positions:
            # The joints may have sagged since their last pulse, and the next would pull them back.
            eye.keep(eye.kept, in_place=True, limp=True)
        if board.waits_for_resume and not eye.kept and not _knows_the_rig(board, eye):
            eye.keep("hold", limp=True, why=UNCALIBRATED)
        self.buses = board.buses(eye.core)
        self.control = ControlThread(eye.core)
        self.vision = Vision(board.camera, eye)
        self.recorder = Recorder(eye, keeper.folder, time.time() - time.monotonic(), self.control.timing)
        self.vision.watchers.append(self.recorder.add_frame)

    @property
    def privileges(self) -> str:
        priority = "real-time priority" if self.control.real_time else "ordinary priority"
        memory = "memory locked" if self.control.memory_locked else "memory not locked"
        return f"running at {self.control.rate_hz:g} Hz, {priority}, {memory}"

    async def run(self, services: Mapping[str, Service]) -> None:
        """Runs until any service returns. If one fails, or the vision thread does, raises RunError after stopping."""
        failed = True
        try:
            own = {"saving": self.keeper.autosave, "the recorder": self.recorder.run, "minding": self._mind_devices}
            if self.eye.binocular.joint:
                own["the second camera"] = SecondVision(self.board.second_camera, self.eye).serve
            await self._run({**own, "the watchdog": partial(feed_watchdog, self.eye), **services})
            failed = False
        finally:
            self.keeper.close()
            self.recorder.close(failed)

    async def _run(self, services: Mapping[str, Service]) -> None:
        with self.buses, self.control:
            vision = asyncio.create_task(_named("the vision thread", lambda: asyncio.to_thread(self.vision.run)))
            tasks = [asyncio.create_task(_named(name, service)) for name, service in services.items()]
            try:
                ended, _ = await asyncio.wait([vision, *tasks], return_when=asyncio.FIRST_COMPLETED)
            finally:
                self.vision.stop()
                for task in tasks:
                    task.cancel()
                await asyncio.gather(vision, *tasks, return_exceptions=True)
            for task in ended:
                task.result()
            notify("STOPPING=1")
            await self._park()

    async def _mind_devices(self) -> None:
        while True:
            ailments = self.board.ailments()
            self.eye.report(ailments)
            if any(ailment.needs_resume for ailment in ailments):
                if not self.eye.kept:
                    self.eye.hold()
                # The next start cannot know which servo it was, so it gives torque to none.
                if self.keeper.marked != "relax":
                    with suppress(NotKeptError):
                        await self.keeper.mark("relax")
            await asyncio.sleep(MIND_EVERY_S)

    async def _park(self) -> None:
        """A rig that was told to keep still does so to the end."""
        if not self.eye.kept:
            self.eye.park()
        end_s = time.monotonic() + LONGEST_PARK_S
        while not self.eye.has_arrived and time.monotonic() < end_s:
            await asyncio.sleep(0.02)
        await asyncio.sleep(SERVO_LAG_S)
