"""What travels with the camera without being fixed to it, as a dashboard does with a camera held in the hand.

Below the direction of travel nothing is farther than the ground, so all of the world there must stream past.
"""

import math

import cv2
import numpy as np

from controller.agency.plane import grown, warped, window_mean
from controller.agency.step import Step
from controller.agency.travel import Travel
from controller.learning.model import Array

MEMORY_S = 0.8
LEAST_DIP = math.sin(math.radians(5))
STILL_SHARE = 0.12  # of the usual parallax
WOBBLE_PX, LEAST_EXPECTED_PX = 0.6, 0.15


def _beneath(up: Array, still: Array, streams: Array) -> Array:
    """All from what is still downwards, unless something streams below it, as the road does below a far valley."""
    quarters = round(math.atan2(up[0], -up[1]) / (math.pi / 2))
    still, streams = (np.ascontiguousarray(np.rot90(each, quarters)) for each in (still, streams))
    clear = np.cumsum(window_mean(streams.astype(np.float32), 5)[::-1], axis=0)[::-1] < 3
    found = grown(np.logical_or.accumulate(grown(still & clear, -1), axis=0), -2)
    return np.ascontiguousarray(np.rot90(found, -quarters))


class Carrier:
    def __init__(self) -> None:
        self._means: Array | None = None
        self._travelled_s = 0.0

    def see(self, step: Step, travel: Travel) -> Array | None:
        """Its pixels, once there has been travel to tell them by."""
        if self._means is not None:
            self._means = warped(self._means, step.far_sources)
        if travel.usual_nearness:
            self._add(step, travel)
        if self._means is None or self._travelled_s < MEMORY_S / 2:
            return None
        moved, detail, change, expected = cv2.split(self._means)
        calm, textured = change < 2 * step.noise + WOBBLE_PX**2 * detail, detail > 2 * step.noise
        still = calm & textured & (np.abs(moved) < STILL_SHARE * expected) & (expected > LEAST_EXPECTED_PX * detail)
        still &= step.plane.rays @ step.up.astype(np.float32) < min(travel.heading @ step.up, 0.1) - LEAST_DIP
        streams = ~calm | (textured & (moved > 3 * STILL_SHARE * expected))
        return _beneath(step.up, still, streams) if still.any() else None

    def _add(self, step: Step, travel: Travel) -> None:
        """The sums from which the mean flow away from the heading follows, by least squares."""
        across, down = cv2.split(travel.streaming)
        speed = cv2.magnitude(across, down) + 1e-3
        slope, change = (step.slopes[0] * across + step.slopes[1] * down) / speed, step.far - step.grey
        news = cv2.merge(
            [change * slope, slope * slope, change * change, slope * slope * speed * travel.usual_nearness]
        )
        self._means = np.zeros_like(news) if self._means is None else self._means
        cv2.accumulateWeighted(window_mean(news, 5), self._means, min(step.gap_s / MEMORY_S, 1))
        self._travelled_s += step.gap_s
