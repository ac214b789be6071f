"""The simulated iCub's cameras before a poster, with eyes that turn at once to wherever they are put."""

import math
from dataclasses import replace
from itertools import count

import numpy as np

from boards.sim import ICUB_CAMERA, Poster, Shot, StereoRig, icub
from boards.sim.stereo import BASELINE_M
from boards.sim.view import turned
from controller.coding.retina import Retina
from controller.learning.model import Array
from tools.studies.efficient_coding.pictures import Painter

NEAREST_M, FARTHEST_M = 0.4, 4.0


def any_depth_m(rng: np.random.Generator) -> float:
    return NEAREST_M * math.pow(FARTHEST_M / NEAREST_M, rng.random())


def any_poster(paint: Painter, rng: np.random.Generator, lever_m: float = 0) -> Poster:
    """From 20 degrees wide, which about fills the fine window, to 50, which more than fills the coarse one."""
    return Poster(paint(rng), any_depth_m(rng) + lever_m, rng.uniform(20, 50))


def vergence_for(depth_m: float) -> float:
    return 2 * math.asin(BASELINE_M / 2 / depth_m)


class _Unheard:
    def add_gyro(self, t: float, values: object) -> None:
        """Nothing here is stabilised."""

    add_accel = add_positions = add_gyro


class Booth:
    """The seed and the heading give other scenery behind the poster."""

    def __init__(self, seed: int, heading_deg: float) -> None:
        camera = replace(ICUB_CAMERA, lever_m=0)
        self.rig = StereoRig(icub(camera=camera, seed=seed, heading_deg=heading_deg))
        self.rig.advance(0.2, _Unheard())
        shot = self.rig.expose()
        assert shot
        self._ahead, self._numbers, self.focal_px = shot, count(), self.rig.truth.focal_px

    def shot(self, turn_rad: Array | tuple[float, float] = (0, 0)) -> Shot:
        """With fresh noise, of the left eye turned so far right and then down."""
        fresh = replace(self._ahead, number=next(self._numbers))
        return turned(turned(fresh, (0, turn_rad[0], 0)), (-turn_rad[1], 0, 0))

    def see(self, shot: Shot) -> Retina:
        return Retina(self.rig.render(shot))
