"""The forward model: how the rig's own motion should have changed the picture from one frame to the next."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from controller.agency.plane import Plane, warped, window_mean
from controller.gaze.view import View
from controller.learning.model import Array
from controller.learning.rotations import rotation_matrix, rotation_vector
from rtcore.history import attitude_matrix
from rtcore.slip import Slip

LEAST_NOISE = 0.3  # in squared grey levels
SLACK_PX = 0.15  # by which a right prediction may miss


class Moment(NamedTuple):
    t: float
    grey: Array
    on_base: Array  # the camera's attitude, for the top, middle and bottom rows
    up: Array  # in the camera's axes

    @classmethod
    def of_frame(cls, view: View, t: float, grey: Array) -> "Moment":
        times = [view.exposed_s(t, point) for point in _rows(view)]
        records = view.history.between(min(times), max(times))
        camera, base = (_matrices(times, records["t"], records[name]) for name in ("camera", "base"))
        return cls(t, grey, base.swapaxes(1, 2) @ camera, records["up"][0] @ camera[1])


def _rows(view: View) -> Array:
    return np.outer([-0.5, 0, 0.5], (0, view.size[1] / view.size[0]))


def _matrices(times: list[float], ticks_s: Array, quaternions: Array) -> Array:
    between = np.array([np.interp(times, ticks_s, part) for part in quaternions.T]).T
    return np.array([attitude_matrix(each / np.linalg.norm(each)) for each in between])


def _ranked(values: Array, share: float) -> float:
    """A quantile, at a tenth of the cost of NumPy's."""
    rank = int(share * values.size)
    return float(np.partition(values, rank, axis=None)[rank])


class Step:
    """Two frames, and the earlier one as it would look now if all in it were far away and still."""

    def __init__(self, plane: Plane, view: View, before: Moment, now: Moment, slip: Slip | None) -> None:
        self.plane, self.gap_s, earlier = plane, now.t - before.t, before.grey
        self.grey, self.on_base, self.up = now.grey, now.on_base[1], now.up
        in_world = np.array([view.camera(before.t, row).T @ view.camera(now.t, row) for row in _rows(view)])
        # Slip is finer than the servo model, whose error is the same whether it is seen from the world or the base.
        miss = in_world[1].T @ rotation_matrix(slip.rotation) if slip else np.eye(3)
        self.doubt_px = plane.focal_px * math.hypot(*rotation_vector(miss)[:2])
        self.far_sources = plane.sources(in_world @ miss)
        self.base_turns = before.on_base.swapaxes(1, 2) @ now.on_base @ miss
        self.base_rad_s = math.hypot(*rotation_vector((in_world[1] @ miss).T @ self.base_turns[1])) / self.gap_s
        self.shown = plane.shows(self.far_sources)
        far = warped(earlier, self.far_sources)
        exposure = _ranked((self.grey[::4, ::4] + 1) / (far[::4, ::4] + 1), 0.5)
        self.earlier, self.far = earlier * exposure, far * exposure
        self.far_error = self.error(self.far)
        self.slopes = [cv2.Sobel(self.grey, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))]
        self.steepness = window_mean(self.slopes[0] ** 2 + self.slopes[1] ** 2)
        self.noise = LEAST_NOISE + 3 * _ranked(self.far_error[::4, ::4], 0.15)
        self.allowed = self.noise + SLACK_PX**2 * self.steepness

    def error(self, predicted: Array) -> Array:
        return window_mean(np.square(self.grey - predicted))
