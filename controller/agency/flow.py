"""The flow that the rig's turning does not explain, at a few hundred points."""

from typing import NamedTuple

import cv2
import numpy as np

from controller.agency.plane import window_mean
from controller.agency.step import Step
from controller.learning.model import Array

SPACING_PX, WINDOW_PX = 6, 7
SLACK_PX, SLACK_SHARE = 0.12, 0.12
ODD = 9.0  # in variances
_TRACKING = {"winSize": (WINDOW_PX, WINDOW_PX), "maxLevel": 2, "criteria": (3, 6, 0.02), "minEigThreshold": 1e-6}


class Flow(NamedTuple):
    """A row for each point. `moves` are in pixels, and end at `points`."""

    points: Array
    moves: Array
    speeds: Array
    weights: Array  # the inverse covariance of each move, as xx, xy and yy

    @property
    def at(self) -> tuple[Array, Array]:
        return self.points[:, 1], self.points[:, 0]

    def part(self, chosen: Array) -> "Flow":
        return Flow(*(each[chosen] for each in self))

    def _product(self, a: Array, b: Array) -> Array:
        (xx, xy, yy), x, y = self.weights.T, b[..., 0], b[..., 1]
        return np.asarray(a[..., 0] * (xx * x + xy * y) + a[..., 1] * (xy * x + yy * y))

    def oddness(self, expected: Array) -> Array:
        """In variances."""
        miss = self.moves - expected
        return self._product(miss, miss)

    def nearness(self, streaming: Array) -> Array:
        """For each point, the share of its distance that the camera has travelled, if it is still."""
        pull = self._product(streaming, self.moves)
        return np.asarray(np.maximum(pull, 0) / (self._product(streaming, streaming) + 1e-6))


def _best_of_each_block(values: Array) -> Array:
    rows, columns = (side // SPACING_PX for side in values.shape)
    blocks = values[: rows * SPACING_PX, : columns * SPACING_PX].reshape(rows, SPACING_PX, columns, SPACING_PX)
    down, across = np.divmod(blocks.swapaxes(1, 2).reshape(rows, columns, -1).argmax(axis=2), SPACING_PX)
    corners = np.dstack([across + SPACING_PX * np.arange(columns), down + SPACING_PX * np.arange(rows)[:, None]])
    return corners.reshape(-1, 2)


def _follow(step: Step, points: Array) -> tuple[Array, Array]:
    """Each point's move, and the mean difference that is left in its window."""
    if not len(points):
        return points, np.zeros(0)
    now, before = cv2.convertScaleAbs(step.grey), cv2.convertScaleAbs(step.far)
    sources, found, errors = cv2.calcOpticalFlowPyrLK(now, before, points.astype(np.float32), None, **_TRACKING)  # type: ignore[call-overload]
    return points - sources, np.where(step.plane.shows(sources[None])[0] & found[:, 0].view(bool), errors[:, 0], 255)


def _inverse(xx: Array, xy: Array, yy: Array) -> Array:
    return np.asarray(np.array([yy, -xy, xx]) / (xx * yy - xy * xy))


def measure_flow(step: Step, usable: Array) -> Flow:
    across, down = step.slopes
    xx, xy, yy = (window_mean(product, WINDOW_PX) for product in (across * across, across * down, down * down))
    sharpness = (xx * yy - xy * xy) / (xx + yy + 1e-6) * usable
    points = _best_of_each_block(sharpness)
    points = points[sharpness[points[:, 1], points[:, 0]] > 0.7 * step.noise]
    moves, errors = _follow(step, points)
    xx, xy, yy = (each[points[:, 1], points[:, 0]].astype(float) for each in (xx, xy, yy))
    speeds = np.hypot(*moves.T)
    # A window that straddles two motions fits neither, and the worse it fits, the less it is believed.
    covariance = _inverse(xx, xy, yy) * (0.25 * step.noise + errors**2) / (0.1 * WINDOW_PX**2)
    covariance[::2] += (SLACK_PX + step.doubt_px / 2 + SLACK_SHARE * speeds) ** 2
    return Flow(points, moves, speeds, _inverse(*covariance).T).part(errors**2 < 2 * step.noise + 0.08 * (xx + yy))
