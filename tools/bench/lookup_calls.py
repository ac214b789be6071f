"""What the Stabilizer's pointing calls cost from Python, by the size of the frames and the fullness of the maps."""

import itertools
import time
from collections import defaultdict
from collections.abc import Callable

import cv2
import numpy as np

from boards.sim import CameraSpec, SimRig, Sweep, TargetSpec, neck_and_eye
from controller.gaze.maps import NOISE_RAD
from controller.learning.model import Array
from controller.stabilizer import Stabilizer
from rtcore.field_map import MOST_PER_FIELD
from tools.bench.report import microseconds, print_table
from tools.bench.rigs import calibrate

_SIZES = (320, 240), (1280, 720)
_DRAWN_WIDTH = 320  # larger frames are enlarged, as drawing them would take minutes
_CALLS, _LOOK_S, _WATCHED_S = 12, 1.4, 3
_LINK_SCATTER_RAD = 0.08  # wider than a motor field, so that a retinal field's links stay apart


class Timed(Stabilizer):
    def __init__(self, rig: SimRig, size: tuple[int, int]) -> None:
        super().__init__(rig.joints, gyro_after=rig.gyro_after)
        self.size, self.doing, self.stamp_s = size, "", 0.0
        self.times_s = defaultdict[str, list[float]](list)

    def time(self, call: Callable[..., object], *arguments: object, note: str = "") -> None:
        start_s = time.perf_counter()
        taken = call(*arguments)
        self.times_s[call.__name__ + note].append(time.perf_counter() - start_s)
        if taken is False:
            raise RuntimeError(f"{call.__name__} was refused: {self.status}")

    def add_frame(self, t: float, image: Array, camera: int = 0) -> None:
        self.stamp_s = t
        self.time(super().add_frame, t, cv2.resize(image, self.size), camera, note=f", {self.doing}")


def _fill_maps(eye: Stabilizer, rng: np.random.Generator) -> None:
    sight = eye.pointer.sight
    assert sight
    points = sight.maps["eye"].retina.centres
    for name, scatter_rad in itertools.product(NOISE_RAD, np.arange(MOST_PER_FIELD) * _LINK_SCATTER_RAD):
        turns = sight.view.lens_turns(points) + rng.normal(0, scatter_rad, points.shape)
        for point, turn in zip(points, turns, strict=True):
            sight.maps.link(name, point, turn)


def _point(eye: Timed, rig: SimRig, rng: np.random.Generator) -> None:
    middle = np.array(eye.size) / 2
    eye.doing = "learning from looks"
    for _ in range(_CALLS):
        eye.time(eye.look_at_angle, *rng.uniform(-0.2, 0.2, 2), "base")
        rig.run(eye, _LOOK_S / 2)
        eye.time(eye.look_at_pixel, *middle * rng.uniform(0.4, 1.6, 2), eye.stamp_s)
        rig.run(eye, _LOOK_S)
    eye.doing = "tracking detections"
    for _ in range(_CALLS):
        eye.time(eye.move, *rng.uniform(-0.1, 0.1, 2))
        rig.run(eye, 0.05)
    eye.track("detections")
    for _ in range(_CALLS):
        rig.run(eye, 0.1)
        eye.time(eye.add_detection, eye.stamp_s, *middle)


def _watch(eye: Timed, rig: SimRig) -> None:
    eye.look_at_angle(0, 0, "base")
    eye.doing = "idle"
    rig.run(eye, _WATCHED_S)
    left_deg, up_deg = rig.truth.sight_deg(-0.02)[-1].tolist()
    rig.set_targets([TargetSpec(left_deg, up_deg, 14, textured=True, path=Sweep(left_deg - 15, left_deg + 15, 10))])
    eye.track("red")
    eye.doing = "tracking a colour"
    rig.run(eye, _WATCHED_S)
    eye.time(eye.track_pixel, *np.array(eye.size) / 2)
    eye.doing = "tracking a patch"
    rig.run(eye, _WATCHED_S)
    if eye.pointing.state != "tracking":
        raise RuntimeError(f"the patch is not being tracked: {eye.status}")


def _measure(size: tuple[int, int], full: bool) -> dict[str, list[float]]:
    camera = CameraSpec(_DRAWN_WIDTH, _DRAWN_WIDTH * size[1] // size[0], colour=True)
    rig, rng = SimRig(neck_and_eye(camera=camera)), np.random.default_rng(0)
    eye = Timed(rig, size)
    calibrate(eye, rig)
    if full:
        _fill_maps(eye, rng)
    eye.times_s.clear()
    _point(eye, rig, rng)
    _watch(eye, rig)
    return eye.times_s


def run() -> None:
    cases = list(itertools.product(_SIZES, (False, True)))
    columns = [_measure(size, full) for size, full in cases]
    print_table(
        "Pointing from Python on a head that drives, with colour frames: median / worst µs, from empty or full maps",
        ["call", *(f"{width}x{height} {'full' if full else 'empty'}" for (width, height), full in cases)],
        [
            [name, *(" / ".join(microseconds(float(np.median(each[name])), max(each[name]))) for each in columns)]
            for name in sorted(columns[0])
        ],
    )
