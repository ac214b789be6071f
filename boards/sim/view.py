"""Where directions in the world fall in a frame, whose rows are exposed one after another."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from boards.sim.arrays import Doubles, quaternion_matrices
from boards.sim.lens import Lens
from boards.sim.physics import STEPS_HZ

_CAMERA, _FIXED = slice(0, 4), slice(7, 11)  # the attitudes' places in a row of moments; see layout.pxd
_CAMERA_PLACE, _MAST, _MAST_PLACE = slice(4, 7), slice(14, 18), slice(18, 21)
_SETTLED_PX, _MOST_ROUNDS = 1e-4, 50


@dataclass(frozen=True)
class Shot:
    """A frame that has been exposed but not drawn. It needs nothing more from the physics."""

    number: int
    stamp_s: float  # what the camera says
    exposed_s: float  # the truth
    moments: Doubles  # the poses at each physics step, from before the first row until after the last
    middle_at: float
    eye: int = 0  # 1 for a second camera, whose noise is its own


def other_eye(shot: Shot, vergence_rad: float, baseline_m: float) -> Shot:
    """The same instant for a right eye, if the shot is the left one's. It is turned to the left by the vergence."""
    moments, (cos, sin) = shot.moments.copy(), (math.cos(vergence_rad / 2), math.sin(vergence_rad / 2))
    # The baseline is square to the direction midway between the two gazes.
    moments[:, _CAMERA_PLACE] += quaternion_matrices(moments[:, _CAMERA]) @ (baseline_m * np.array([cos, 0, sin]))
    return turned(replace(shot, moments=moments, eye=1), (0, -vergence_rad, 0))


def turned(shot: Shot, vector_rad: ArrayLike) -> Shot:
    """The same instant for a camera that is turned about its own axes."""
    moments, vector = shot.moments.copy(), np.asarray(vector_rad, float)
    angle = math.hypot(*vector)
    w, (x, y, z) = math.cos(angle / 2), vector / 2 * np.sinc(angle / math.tau)
    moments[:, _CAMERA] = moments[:, _CAMERA] @ np.array([[w, x, y, z], [-x, w, -z, y], [-y, z, w, -x], [-z, -y, x, w]])
    return replace(shot, moments=moments)


def pose_of(shot: Shot, of_mast: bool = False) -> tuple[Doubles, Doubles]:
    """The axes, as columns, and the place of the camera or of the base's mast, at about the middle of the shot."""
    moment = shot.moments[round(shot.middle_at)]
    attitude, place = (_MAST, _MAST_PLACE) if of_mast else (_CAMERA, _CAMERA_PLACE)
    return quaternion_matrices(moment[None, attitude])[0], moment[place]


def facing_axes(azimuth_deg: ArrayLike, elevation_deg: ArrayLike) -> Doubles:
    """(..., 3, 3): as rows, right, down and ahead in world axes, for a level gaze in that direction."""
    azimuth, elevation = np.radians(azimuth_deg), np.radians(elevation_deg)
    east, north, level, up = np.cos(azimuth), np.sin(azimuth), np.cos(elevation), np.sin(elevation)
    entries = [north, -east, 0 * east, up * east, up * north, -level, level * east, level * north, up]
    return np.array(entries).T.reshape(*azimuth.shape, 3, 3)


class View:
    """One shot through one lens, before any mirror."""

    def __init__(self, shot: Shot, lens: Lens, readout_s: float, fixed: bool) -> None:
        self.lens, self._shot, self._readout_s = lens, shot, readout_s
        self._attitudes = quaternion_matrices(shot.moments[:, _FIXED if fixed else _CAMERA])

    def exposed_s(self, rows: Doubles) -> Doubles:
        """Rows beyond the picture count as its first or its last."""
        share = np.clip(rows / (self.lens.size[1] - 1), 0, 1)
        return np.asarray(self._shot.exposed_s + (share - 0.5) * self._readout_s)

    def camera_to_world(self, rows: Doubles) -> Doubles:
        """(rows, 3, 3). A physics step turns the camera so little that matrices may be interpolated."""
        at = self._shot.middle_at + (self.exposed_s(rows) - self._shot.exposed_s) * STEPS_HZ
        step = np.minimum(at.astype(int), len(self._attitudes) - 2)
        before, after = self._attitudes[step], self._attitudes[step + 1]
        return np.asarray(before + (after - before) * (at - step)[:, None, None])

    def direction_of(self, x_px: float, y_px: float) -> tuple[float, float]:
        ray = self.lens.rays_at(np.array(x_px), np.array(y_px))
        east, north, up = self.camera_to_world(np.array([y_px]))[0] @ ray
        return math.degrees(math.atan2(north, east)), math.degrees(math.atan2(up, math.hypot(east, north)))

    def pixel_of(self, azimuth_deg: float, elevation_deg: float) -> tuple[float, float] | None:
        """The row decides the camera's attitude, and the attitude decides the row, so the two are iterated."""
        direction, row = facing_axes(azimuth_deg, elevation_deg)[2], self.lens.centre_px[1]
        for _ in range(_MOST_ROUNDS):
            pixel = self.lens.pixel_of(direction @ self.camera_to_world(np.array([row]))[0])
            if pixel is None or abs(pixel[1] - row) < _SETTLED_PX:
                break
            row = pixel[1]
        width, height = self.lens.size
        return pixel if pixel and -width <= pixel[0] < 2 * width and -height <= pixel[1] < 2 * height else None
