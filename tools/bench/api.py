"""What each of the Stabilizer's methods costs from Python, and how soon `steadygaze --help` answers."""

import itertools
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable

import cv2
import numpy as np

from boards.sim import CameraSpec, SimRig, pan_tilt
from controller.learning.model import Array
from controller.stabilizer import Stabilizer
from rtcore.timing import Spread
from tools.bench.native import ROOT
from tools.bench.report import microseconds, print_table, print_verdict
from tools.bench.rigs import calibrate

HELP_BAR_S = 0.150
_SIZES = (320, 240), (640, 480), (1920, 1080)
_DRAWN = 640, 480  # larger frames are enlarged from this, as drawing them would take minutes
_MEASURED_S = 5


class Timed(Stabilizer):
    """Notes how long each step and each frame takes."""

    def __init__(self, rig: SimRig, size: tuple[int, int], colour: bool) -> None:
        super().__init__(rig.joints)
        self._size, self._colour = size, colour
        self.steps_s: list[float] = []
        self.frames_s: list[float] = []

    def step(self, t: float) -> tuple[float, ...]:
        start_s = time.perf_counter()
        commands = super().step(t)
        self.steps_s.append(time.perf_counter() - start_s)
        return commands

    def add_frame(self, t: float, image: Array, camera: int = 0) -> None:
        image = cv2.resize(image, self._size)
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if self._colour else image
        start_s = time.perf_counter()
        super().add_frame(t, image, camera)
        self.frames_s.append(time.perf_counter() - start_s)


def _drive(size: tuple[int, int], colour: bool) -> Timed:
    rig = SimRig(pan_tilt(camera=CameraSpec(*min(size, _DRAWN))))
    eye = Timed(rig, size, colour)
    calibrate(eye, rig)
    eye.steps_s, eye.frames_s = [], []
    rig.run(eye, _MEASURED_S)
    return eye


def _row(name: str, times_s: list[float]) -> list[str]:
    spread = Spread.of(np.array(times_s))
    return [name, *microseconds(spread.median_s, statistics.fmean(times_s), spread.p99_s)]


def _small_calls(eye: Stabilizer) -> list[list[str]]:
    calls: dict[str, Callable[[], object]] = {
        "an empty Python call": lambda: None,
        "add_gyro": lambda: eye.add_gyro(0.0, (0.1, 0.2, 0.3)),
        "add_accel": lambda: eye.add_accel(0.0, (0.0, 0.0, 9.8)),
        "add_positions": lambda: eye.add_positions(0.0, (0.1, 0.2)),
        "get": lambda: eye.get("gaze.mode"),
        "set": lambda: eye.set("gaze.follow_s", 2.0),
        "status": lambda: eye.status,
        "dropped": lambda: eye.dropped,
        "calibration": lambda: eye.calibration,
        "calibrate": eye.calibrate,
    }
    return [_row(name, timeit.repeat(call, number=1, repeat=1000)) for name, call in calls.items()]


def _launch_s(*arguments: str) -> float:
    def launch() -> None:
        subprocess.run([sys.executable, *arguments], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)

    return statistics.median(timeit.repeat(launch, number=1, repeat=11))


def run() -> None:
    frames = []
    for size, colour in itertools.product(_SIZES, (False, True)):
        eye = _drive(size, colour)
        frames.append(_row(f"add_frame, {size[0]}x{size[1]} {'BGR' if colour else 'grey'}", eye.frames_s))
    print_table(
        "The Stabilizer from Python, on a calibrated pan-tilt rig that drives and learns",
        ["call", "median µs", "mean µs", "p99 µs"],
        [*_small_calls(eye), _row("step", eye.steps_s), *frames],
    )
    help_s, bare_s = _launch_s("-m", "controller.ui.cli", "--help"), _launch_s("-c", "")
    measured = f"{help_s * 1000:.0f} ms, of which Python's own start is {bare_s * 1000:.0f} ms"
    print_verdict("--help in 150 ms", measured, help_s <= HELP_BAR_S)
