"""The fine and the coarse window on a pair of pictures, which may be moved without moving a camera."""

from typing import NamedTuple

import cv2
import numpy as np

from controller.learning.model import Array
from rtcore.sparse import PATCH_SIDE, cut

WIDTH_PX = 320  # every picture is brought to this width, and every length here is in its pixels
MIDDLE = np.zeros(2)
_ACROSS = 9  # patches


class Scale(NamedTuple):
    name: str
    cell_px: int
    stride: int  # between patches, in cells
    blur_px: float  # without it, fine texture aliases into noise that differs between the pictures
    halvings: int  # of the plane that the cells are read from
    floor: float  # contrast below this many grey levels is mostly noise

    @property
    def cells(self) -> int:
        return PATCH_SIDE + (_ACROSS - 1) * self.stride

    def plane(self, grey: Array) -> Array:
        for _ in range(self.halvings):
            grey = cv2.pyrDown(grey)
        return cv2.GaussianBlur(grey, (0, 0), self.blur_px / 2**self.halvings)


SCALES = Scale("fine", 3, 2, 1.2, 0, 2.0), Scale("coarse", 8, 1, 5.5, 1, 1.0)


class Retina:
    """One grey or BGR frame, ready to be read at each scale."""

    def __init__(self, image: Array) -> None:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.shape[2:] == (3,) else image
        size = WIDTH_PX, max(round(image.shape[0] * WIDTH_PX / image.shape[1]), 1)
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        self.middle_px = (size[0] - 1) / 2, (size[1] - 1) / 2
        self._planes = {scale: scale.plane(grey) for scale in SCALES}

    def repeats(self, other: "Retina") -> bool:
        return np.array_equal(self._planes[SCALES[0]], other._planes[SCALES[0]])

    def window(self, scale: Scale, place_px: Array) -> Array:
        """About a place that is counted right and down from the middle."""
        reach_px, shrink = (scale.cells - 1) / 2 * scale.cell_px, 2**scale.halvings
        left, top = self.middle_px[0] + place_px[0] - reach_px, self.middle_px[1] + place_px[1] - reach_px
        reading = np.array([[scale.cell_px, 0, left], [0, scale.cell_px, top]]) / shrink
        flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (scale.cells, scale.cells)
        cells = cv2.warpAffine(self._planes[scale], reading, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return cells.astype(np.float32)


class Pair(NamedTuple):
    """Of two eyes at once, or of one eye in succession."""

    first: Retina
    second: Retina

    def patches(self, scale: Scale, shift_px: Array, place_px: Array = MIDDLE) -> Array:
        """The second's window lies `shift_px` from the first's, as if its eye had turned so far."""
        windows = self.first.window(scale, place_px), self.second.window(scale, place_px + shift_px)
        return cut(*windows, scale.stride, scale.floor)
