"""The small grey picture that labels are worked out on, and its geometry."""

import math

import cv2
import numpy as np

from controller.gaze.tracker import Box
from controller.learning.model import Array
from rtcore.places import places, unit_rays

AREA_PX = 160 * 120
NO_TURN, NO_SHIFT = np.eye(3)[None], (0.0, 0.0, 0.0)
_STEP = 0.003  # of travel, as a share of the distance


def window_mean(values: Array, side: int = 3) -> Array:
    return cv2.blur(values, (side, side))


def grown(mask: Array, reach_px: int) -> Array:
    """A negative reach shrinks it."""
    change, side = cv2.dilate if reach_px > 0 else cv2.erode, 2 * abs(reach_px) + 1
    return change(mask.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)


def core(mask: Array) -> Array:
    """Evidence spills over an outline by the reach of its window. Thin parts are spared some of the trimming."""
    trimmed, deep = grown(mask, -1), grown(mask, -2)
    return np.asarray(deep | (trimmed & ~grown(deep, 2)))


def warped(picture: Array, sources: Array) -> Array:
    return cv2.remap(picture, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def shifted(sources: Array, move: Array) -> Array:
    """The sources of things that have also made this move."""
    return (sources.view(np.complex64) - np.complex64(complex(*move))).view(np.float32)


def filled(grey: Array, inside: Array, outside: Array, with_outline: bool) -> Array:
    """Plain places say nothing of their motion, so each joins the side that it can reach without crossing an edge."""
    sides = np.where(inside, np.int32(1), outside * np.int32(2))
    # OpenCV's watershed gives up a rim of one pixel.
    picture, sides = (cv2.copyMakeBorder(each, 1, 1, 1, 1, cv2.BORDER_REPLICATE) for each in (grey, sides))
    cv2.watershed(cv2.cvtColor(cv2.convertScaleAbs(picture), cv2.COLOR_GRAY2BGR), sides)
    return np.asarray(sides[1:-1, 1:-1] < 2 if with_outline else sides[1:-1, 1:-1] == 1)


class Plane:
    """`lens` is the focal length, in widths of the picture, and the barrel."""

    def __init__(self, frame_size: tuple[int, int], lens: tuple[float, float]) -> None:
        self.shrink = math.sqrt(frame_size[0] * frame_size[1] / AREA_PX)
        self.size = width, height = round(frame_size[0] / self.shrink), round(frame_size[1] / self.shrink)
        self.pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
        self._middle, self._lens = ((width - 1) / 2, (height - 1) / 2), (0.0, 0.0)
        self.fit(lens)

    def fit(self, lens: tuple[float, float]) -> None:
        if (in_pixels := (lens[0] * self.size[0], lens[1])) != self._lens:
            self._lens, self.focal_px, self.rays = in_pixels, in_pixels[0], unit_rays(*self.size, *in_pixels)
            before = [places(self.rays, NO_TURN, _STEP * axis, self._lens, self._middle) for axis in np.eye(3)]
            # For each of the camera's axes, the flow of things at unit distance as it travels a unit along it.
            self.per_travel = (self.pixels - np.array(before)) / np.float32(_STEP)

    def grey(self, image: Array) -> Array:
        # Halving by area is several times quicker than any other ratio.
        while image.shape[1] >= 2 * self.size[0]:
            image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        small = cv2.resize(image, self.size, interpolation=cv2.INTER_AREA)
        small = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY) if small.ndim == 3 else small
        # What aliasing is left would differ between two warps of one picture.
        return cv2.GaussianBlur(small.astype(np.float32), (3, 3), 0.6)

    def sources(self, turns: Array) -> Array:
        """Where each pixel was before the camera made these turns, which are for evenly spaced rows."""
        return places(self.rays, turns, NO_SHIFT, self._lens, self._middle)

    def streaming(self, heading: Array) -> Array:
        return np.tensordot(heading.astype(np.float32), self.per_travel, 1)

    def covered_by(self, box: Box | None) -> Array:
        """The box is in the frame's pixels."""
        covered = np.zeros(self.size[::-1], bool)
        left, top, right, bottom = (round(edge / self.shrink) for edge in box or (0, 0, 0, 0))
        covered[top:bottom, left:right] = True
        return covered

    def shows(self, sources: Array) -> Array:
        return cv2.inRange(sources, (0, 0), (self.size[0] - 1, self.size[1] - 1)) > 0
