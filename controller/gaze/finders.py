"""Ways to find a target again in a later frame."""

import math
from collections.abc import Sequence
from typing import Protocol

from numpy.typing import ArrayLike

from controller.learning.model import Array
from controller.targets.colour import find_blobs
from controller.targets.spot import Spot


class Finder(Protocol):
    def find(
        self,
        image: Array,
        near: Sequence[float] | Array | None = None,
        radius_px: float | None = None,
        warp: ArrayLike | None = None,
    ) -> Spot | None: ...


def nearest(
    spots: Sequence[Spot], image: Array, near: Sequence[float] | Array | None, radius_px: float | None
) -> Spot | None:
    """Or the first, if it may be anywhere."""
    if near is None or not spots:
        return next(iter(spots), None)
    # A speck does not draw the gaze from a large thing that is nearly as close.
    found = min(spots, key=lambda spot: math.dist(spot[:2], near) - spot.width / 2)
    reach_px = (radius_px or 0.1 * image.shape[1]) + found.width / 2
    return found if math.dist(found[:2], near) <= reach_px else None


class Blob:
    """The nearest blob of a colour, or the largest if it may be anywhere."""

    def __init__(self, colour: str) -> None:
        self.colour = colour

    def find(
        self,
        image: Array,
        near: Sequence[float] | Array | None = None,
        radius_px: float | None = None,
        warp: ArrayLike | None = None,
    ) -> Spot | None:
        spots = find_blobs(image, self.colour) if image.ndim == 3 and image.shape[2] == 3 else []
        return nearest(spots, image, near, radius_px)
