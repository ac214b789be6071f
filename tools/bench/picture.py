"""What the steady picture costs, how soon a frame reaches another process, and what viewers do to the loop."""

import asyncio
import itertools
import statistics
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import uvloop

from boards.sim import CameraSpec, SimRig, pan_tilt
from boards.sim.live import SimBoard
from controller.learning.model import Array
from controller.picture.feed import Feed
from controller.picture.frame import KINDS
from controller.picture.stage import Kind
from controller.stabilizer import Stabilizer
from controller.state.folder import StateFolder
from controller.state.keeper import Keeper
from controller.supervisor import Supervisor
from controller.ui.console.ports import SocketConsole
from rtcore.timing import Spread
from tools.bench import viewers
from tools.bench.api import Timed
from tools.bench.report import microseconds, print_table, print_verdict
from tools.bench.rigs import calibrate

STAGE_BAR, UNWATCHED_BAR, HAND_OVER_BAR_S = 1.3, 0.05, 0.002
_SIZES = (640, 480), (1280, 720)
_MEASURED_S, _HANDED_FRAMES = 5, 90

Size = tuple[int, int]


class Watched(Timed):
    """Notes when each frame was done with."""

    def __init__(self, rig: SimRig, size: Size, colour: bool) -> None:
        super().__init__(rig, size, colour)
        self.added_s: dict[float, float] = {}

    def add_frame(self, t: float, image: Array, camera: int = 0) -> None:
        super().add_frame(t, image, camera)
        self.added_s[t] = time.monotonic()


def _rig(size: Size) -> SimRig:
    """Its frames are enlarged to the size, as drawing them so large would take minutes."""
    return SimRig(pan_tilt(camera=CameraSpec(320, 320 * size[1] // size[0])))


def _name(size: Size, colour: bool) -> str:
    return f"{size[0]}x{size[1]} {'BGR' if colour else 'grey'}"


def _in_turns(eye: Timed, rig: SimRig, *calls: Callable[[], object]) -> list[float]:
    """The median time of each, straight after a frame has been added. They take turns to go first."""
    times_s: list[list[float]] = [[] for _ in calls]

    def measure(_: object) -> None:
        for place in np.roll(range(len(calls)), len(times_s[0])):
            times_s[place].append(timeit.timeit(calls[place], number=1))

    rig.run(eye, _MEASURED_S, on_frame=measure)
    return [statistics.median(each) for each in times_s]


def _watched_s(eye: Timed, rig: SimRig, size: Size) -> list[float]:
    """The stage, and a bare warp by much the same mapping."""
    mapping, flags = eye.stage.steady_mapping()[1], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    affine = mapping[:2] / mapping[2, 2]

    def bare() -> None:
        assert eye.stage.last
        cv2.warpAffine(eye.stage.last.image, affine, size, flags=flags)

    return _in_turns(eye, rig, eye.steady_frame, bare)


def _unwatched_s(eye: Timed, rig: SimRig) -> list[float]:
    """What a frame does for the stage and the feed, done again to spare ones, and the whole of `add_frame`."""
    stage = Stabilizer(rig.joints).stage
    feed, error_rad, eye.frames_s = Feed(eye), np.zeros(3), []

    def offer() -> None:
        assert eye.stage.last
        stage.add(eye.stage.last, None, error_rad, True)
        feed.announce()

    return [*_in_turns(eye, rig, offer), statistics.median(eye.frames_s)]


def _stage() -> dict[Size, str]:
    """Gives what was learnt at each size."""
    costs_s, learnt = {}, {}
    for size, colour in itertools.product(_SIZES, (False, True)):
        eye = Timed(rig := _rig(size), size, colour)
        calibrate(eye, rig)
        costs_s[_name(size, colour)] = *_watched_s(eye, rig, size), *_unwatched_s(eye, rig)
        learnt[size] = eye.export_state() or ""
    print_table(
        "The digital stage on a calibrated rig that drives, on one thread: medians in µs",
        ["frame", "steady_frame", "cv2.warpAffine", "for viewers, with none", "all of add_frame"],
        ([name, *microseconds(*each)] for name, each in costs_s.items()),
    )
    for name, (stage_s, bare_s, _, _) in costs_s.items():
        ratio = stage_s / bare_s
        print_verdict(f"the stage within {STAGE_BAR}x of a bare warp, {name}", f"{ratio:.2f}x", ratio <= STAGE_BAR)
    share = max(offer_s / frame_s for _, _, offer_s, frame_s in costs_s.values())
    print_verdict(f"unwatched, under {UNWATCHED_BAR:.0%} of add_frame", f"{share:.1%} at worst", share < UNWATCHED_BAR)
    return learnt


def _hand_over(size: Size, learnt: str) -> dict[Kind, Spread]:
    eye, waits = Watched(rig := _rig(size), size, colour=True), dict[Kind, Spread]()
    eye.load_state(learnt)

    async def read() -> None:
        for kind in KINDS:
            had_s = await asyncio.wrap_future(process.submit(viewers.arrivals_s, Path(path), kind, _HANDED_FRAMES))
            waits[kind] = Spread.of(np.array([at_s - eye.added_s[t] for t, at_s in had_s.items()]))

    with (
        viewers.processes(1) as process,
        TemporaryDirectory() as path,
        StateFolder(Path(path)) as folder,
        SocketConsole(folder) as console,
        SimBoard(rig.spec) as board,
    ):
        supervisor = Supervisor(board, eye, Keeper(folder, eye))
        uvloop.run(supervisor.run({"the console": lambda: console.serve(supervisor), "the reader": read}))
    return waits


def run() -> None:
    waits = {_name(size, True): _hand_over(size, learnt) for size, learnt in _stage().items()}
    print_table(
        "From add_frame's return in the live controller until another process has the frame in an array of its own",
        ["frame", "kind", "median µs", "p99 µs"],
        (
            [name, "steady, with its warp" if kind == "steady" else kind, *microseconds(*spread[:2])]
            for name, kinds in waits.items()
            for kind, spread in kinds.items()
        ),
    )
    for name, kinds in waits.items():
        wait_s = kinds["raw"].median_s
        bar = f"a raw frame in another process within 2 ms at the median, {name}"
        print_verdict(bar, f"{wait_s * 1000:.2f} ms", wait_s <= HAND_OVER_BAR_S)
    viewers.run()
