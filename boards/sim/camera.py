"""The simulated camera: when it exposes a frame, and what the frame then shows."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

import cv2
import numpy as np

from boards.sim.arrays import Doubles, Floats, Image
from boards.sim.lens import Lens
from boards.sim.physics import STEPS_HZ, Physics
from boards.sim.poster import Poster
from boards.sim.render import Renderer, develop, turned_rad
from boards.sim.scenery import Extra, extras_at, scenery_for
from boards.sim.spec import RigSpec
from boards.sim.targets import Timetable, paint_targets
from boards.sim.view import Shot, View

_COVERED_LEVEL, _WALL_LEVEL = 3.0, 170.0
_LEAST_BLUR_PX, _MOST_BLUR_PX = 0.5, 60.0
_SPARE_GRAIN = 1 << 18
_MAST = slice(14, 21)  # its place in a row of moments; see layout.pxd

Thing = Literal["own_body", "passer_by", "targets"]


class Frame(NamedTuple):
    stamp_s: float
    image: Image
    shot: Shot


class Camera:
    """`expose` belongs to the thread that runs the physics. `render` may run on another."""

    def __init__(self, spec: RigSpec, props: Doubles, rng: np.random.Generator) -> None:
        self.mirrored = self.covered = self.facing_wall = False
        self.targets = Timetable(spec.targets, spec.truth_s)
        self._props = props
        self._poster: Poster | None = None
        self._next_number = 1
        pixels = spec.camera.width * spec.camera.height
        self._unit_grain = rng.standard_normal(pixels + _SPARE_GRAIN, np.float32)
        self._grain_starts = rng.integers(_SPARE_GRAIN, size=4099)
        self.refit(spec)

    def refit(self, spec: RigSpec) -> None:
        self.lens = Lens(spec.camera)
        self._scenery = scenery_for(spec, self.lens.focal_px, self._props)
        self._set_scene()
        self._grain = self._unit_grain * np.float32(spec.camera.noise)
        self._spec = spec

    def _set_scene(self) -> None:
        scenery = self._poster.among(self._scenery) if self._poster else self._scenery
        self._renderer, self._last_picture = Renderer(self.lens, scenery), len(scenery.pictures) - 1

    def hold_up(self, poster: Poster | None) -> None:
        before, self._poster = self._poster, poster
        if not (before and poster and before.picture is poster.picture):
            self._set_scene()

    @property
    def due_s(self) -> float:
        """When the next frame is handed over."""
        return self._next_number / self._spec.camera.fps + self._spec.camera.latency_s

    def expose(self, physics: Physics) -> Shot | None:
        """The newest frame that is due. Any older one is dropped, as a camera drops what nobody collects."""
        camera = self._spec.camera
        number = math.floor((physics.time_s - camera.latency_s) * camera.fps + 1e-6)
        if number < self._next_number:
            return None
        self._next_number = number + 1
        exposed_s = number / camera.fps
        reach = math.ceil(max(camera.readout_s, camera.exposure_s) / 2 * STEPS_HZ)
        first = math.floor(exposed_s * STEPS_HZ) - reach
        moments = physics.moments(first, 2 * reach + 2)
        return Shot(number, exposed_s + camera.stamp_error_s, exposed_s, moments, exposed_s * STEPS_HZ - first)

    def render(self, shot: Shot, fixed: bool) -> Image:
        grain = self._grain[self._grain_starts[(shot.number - 2000 * shot.eye) % len(self._grain_starts)] :]
        image = develop(self._light(shot, fixed), self._spec.camera.brightness, grain)
        if self.mirrored:
            image = np.ascontiguousarray(image[:, ::-1])
        return image if self._spec.camera.colour else image.reshape(image.shape[:2])

    def view(self, shot: Shot, fixed: bool = False) -> View:
        return View(shot, self.lens, self._spec.camera.readout_s, fixed)

    def cover(self, shot: Shot, thing: Thing) -> Floats:
        camera = self._spec.camera
        if thing == "targets":
            over = np.zeros((2, 3 if camera.colour else 1, camera.height, camera.width), np.float32)
            over[1], (since_s, targets) = 255, self.targets.at(shot.exposed_s)
            for light in over:
                paint_targets(light, self.view(shot), targets, since_s)
            return np.asarray(1 - (over[1, 0] - over[0, 0]) / 255)
        spec = replace(self._spec, **{"own_body": False, "passer_by": False, thing: getattr(self._spec, thing)})
        return np.asarray(self._draw(self._matte(), spec, shot, False)[0] / 255)

    def _matte(self) -> Renderer:
        """It draws cards white on black."""
        scenery = self._scenery
        white = np.repeat(scenery.pictures[:, -1:], scenery.pictures.shape[1], axis=1)
        haze = (255.0,) * len(scenery.haze)
        return Renderer(
            self.lens, replace(scenery, domes=np.zeros_like(scenery.domes), pictures=white, haze=haze, near=False)
        )

    @staticmethod
    def _draw(renderer: Renderer, spec: RigSpec, shot: Shot, fixed: bool, *more: Extra) -> Floats:
        extras = [*extras_at(spec, shot.exposed_s, shot.moments[int(shot.middle_at), _MAST]), *more]
        return renderer.draw(shot.moments, shot.middle_at, spec.camera.readout_s * STEPS_HZ, fixed, extras)

    def _light(self, shot: Shot, fixed: bool) -> Floats:
        camera = self._spec.camera
        if self.covered or self.facing_wall:
            shape = 3 if camera.colour else 1, camera.height, camera.width
            return np.full(shape, _COVERED_LEVEL if self.covered else _WALL_LEVEL, np.float32)
        held = [self._poster.card(self._last_picture)] if self._poster else []
        light = self._draw(self._renderer, self._spec, shot, fixed, *held)
        since_s, targets = self.targets.at(shot.exposed_s)
        if targets:
            paint_targets(light, self.view(shot, fixed), targets, since_s)
        _smear(light, *self._streak_px(shot, fixed))
        return light

    def _streak_px(self, shot: Shot, fixed: bool) -> tuple[float, float]:
        """How far the middle of the picture moves while it is exposed."""
        steps = self._spec.camera.exposure_s * STEPS_HZ
        during = shot.moments[math.floor(shot.middle_at - steps / 2) : math.ceil(shot.middle_at + steps / 2) + 1]
        about_x, about_y = turned_rad(during, fixed)
        scale = self.lens.focal_px * steps / max(len(during) - 1, 1)
        return -about_y * scale, about_x * scale


def _smear(light: Floats, right_px: float, down_px: float) -> None:
    """Motion blur, in place. The kernel is symmetric, so it moves nothing."""
    length_px = math.hypot(right_px, down_px)
    if length_px < _LEAST_BLUR_PX:
        return
    count = math.ceil(min(length_px, _MOST_BLUR_PX)) + 1
    shares = ((np.arange(count) + 0.5) / count - 0.5) * min(_MOST_BLUR_PX / length_px, 1)
    kernel = _tents(shares * down_px).T @ _tents(shares * right_px) / count
    for plane in light:
        cv2.filter2D(plane, -1, kernel, dst=plane)


def _tents(offsets_px: Doubles) -> Doubles:
    """Each offset's linear weights on the whole pixels around zero."""
    reach = math.ceil(abs(offsets_px[0]))
    return np.asarray(np.maximum(1 - np.abs(offsets_px[:, None] - np.arange(-reach, reach + 1)), 0))
