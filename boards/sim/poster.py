"""A square picture held up before the base, at a known distance."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from boards.sim.arrays import Image
from boards.sim.cutouts import GROUND, SIDE
from boards.sim.scenery import Extra, Scenery
from boards.sim.textures import in_channels, mipmap
from rtcore.errors import InputError


@dataclass(frozen=True, eq=False)
class Poster:
    """It is square to the base's x axis, and moves with the base. Angles are seen from where the joints' axes meet."""

    picture: Image  # BGR
    distance_m: float  # ahead of that point
    size_deg: float = 40.0
    left_deg: float = 0.0
    up_deg: float = 0.0

    def __post_init__(self) -> None:
        if self.picture.ndim != 3 or self.picture.shape[2] != 3:
            raise InputError(f"a poster's picture must be BGR, not of shape {self.picture.shape}")
        if not (0.2 <= self.distance_m <= 40 and 0 < self.size_deg <= 120):
            raise InputError("a poster must be 0.2 to 40 m away, and up to 120 degrees wide")

    def among(self, scenery: Scenery) -> Scenery:
        """The scenery, with this picture after its own."""
        own = len(scenery.pictures) if scenery.pictures.size > 1 else 0
        side = SIDE if own and scenery.pictures.shape[2] > SIDE**2 else SIDE // 2
        sheet = cv2.cvtColor(cv2.resize(self.picture, (side, side), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2BGRA)
        texels = mipmap(in_channels(np.asarray(sheet, np.uint8), colour=len(scenery.domes) > 1))
        pictures, boxes = np.stack([*scenery.pictures[:own], texels]), np.vstack([scenery.boxes[:own], (0, 0, 1, 1)])
        return replace(scenery, pictures=pictures, boxes=boxes)

    def card(self, picture: int) -> Extra:
        half_m, left_m, up_m = (
            self.distance_m * math.tan(math.radians(angle)) for angle in (self.size_deg / 2, self.left_deg, self.up_deg)
        )
        return self.distance_m, left_m, up_m - 2 * half_m * (GROUND - 0.5), 2 * half_m, picture, True
