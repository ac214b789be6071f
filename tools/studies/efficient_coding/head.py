"""Vergence through the public Stabilizer on the simulated iCub, with its servos: from nothing, and after knocks."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from boards.sim import ICUB_CAMERA, Frame, Poster, StereoRig, icub
from controller.learning.model import Array
from steadygaze import Stabilizer
from tools.studies.efficient_coding.booth import any_poster
from tools.studies.efficient_coding.pictures import TRAINING, for_testing

POSTER_S, SETTLED_FRAMES = 2.5, 10
KNOCKS_DEG = {"3° in pan": (3, 0, 0), "2° in tilt": (0, 2, 0), "3° in roll": (0, 0, 3)}
_LONGEST_YOUTH_S = 300


class Spell(NamedTuple):
    name: str
    first_px: Array  # the error in each frame of the 2.5 s after a knock, before the poster changes
    errors_px: list[float]  # for each poster, once there has been time to verge
    distance_errors: list[float]  # as a share of the true distance; infinite if none was given
    sight_px: list[float]  # the furthest that the left eye's line of sight strayed


class Head:
    def __init__(self, seed: int) -> None:
        self._rng, self._rig = np.random.default_rng([seed, 3]), StereoRig(icub(camera=ICUB_CAMERA, seed=seed))
        self.eye = Stabilizer(self._rig.joints, gyro_after=self._rig.gyro_after)
        self.eye.set("vergence.auto", True)
        self._lessons, self._tests = cycle(TRAINING.values()), cycle(for_testing().values())
        self._poster: Poster | None = None
        self._misses_px: list[float] = []
        self._depth_m, self._skew, self.ready_s = math.nan, 0.0, math.inf

    def _note(self, frame: Frame) -> None:
        """The error counts what the joint leaves across, and what the window's trim leaves up or down."""
        rig, skew = self._rig, self.eye.vergence.skew
        if skew is not None:
            self.ready_s, self._skew = min(self.ready_s, rig.time_s), skew
        self._depth_m = rig.fixated_m(frame.shot, self._poster)
        right_px, down_px = rig.miss_px(frame.shot, rig.second_shot(frame.shot), self._depth_m)
        self._misses_px.append(math.hypot(right_px, down_px - self._skew * rig.truth.focal_px))

    def _watch(self, poster: Poster | None) -> Array:
        self._poster, self._misses_px = poster, []
        self._rig.hold_up(poster)
        self._rig.run(self.eye, POSTER_S, on_frame=self._note)
        return np.array(self._misses_px)

    def grow(self, seconds: float) -> None:
        """For so long, and in any case until it first verges. It then stops learning, so that the test is unseen."""
        while self._rig.time_s < (seconds if self.ready_s < math.inf else _LONGEST_YOUTH_S):
            self._watch(any_poster(next(self._lessons), self._rng, ICUB_CAMERA.lever_m))
        self.eye.set("vergence.practice", 0)

    def test(self, name: str, posters: int, knock_deg: Sequence[float] = (0, 0, 0)) -> Spell:
        """The knock is undone afterwards."""
        rig = self._rig
        rig.knock_second_camera(*knock_deg)
        spell = Spell(name, self._watch(self._poster), [], [], [])
        for _ in range(posters):
            misses_px = self._watch(any_poster(next(self._tests), self._rng, ICUB_CAMERA.lever_m))
            spell.errors_px.append(float(misses_px[-SETTLED_FRAMES:].mean()))
            spell.distance_errors.append(abs((self.eye.vergence.distance_m or math.inf) / self._depth_m - 1))
            sight_deg = rig.truth.sight_deg(-POSTER_S)
            spell.sight_px.append(math.radians(np.abs(sight_deg - sight_deg[0]).max()) * rig.truth.focal_px)
        rig.knock_second_camera(*(-angle for angle in knock_deg))
        self._watch(self._poster)
        return spell
