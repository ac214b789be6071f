"""The geometry of two eyes side by side, of which the controller sees through one.

Distances are in baselines. Points are in the axes of the controller's camera, and both eyes are taken to have its lens.
"""

import math
from typing import Any

import numpy as np

from controller.gaze.body import Body
from controller.learning.model import Array
from controller.learning.rotations import rotation_matrix


class Stereo:
    def __init__(self, orders: Any, body: Body, angles: Array) -> None:
        verging = orders["verging"][: len(body.angles)]
        self.verges, self.vergence = bool(verging.any()), float(verging @ angles)
        # The left eye turns to the right as the two converge.
        pitch, yaw, roll = verging @ orders["model"]["axis"][: len(verging)]
        self.side, self.side_by_side = -1 if yaw < 0 else 1, abs(yaw) > 3 * math.hypot(pitch, roll)
        self._in_head = in_head = float(body.eyes[1]) + self.side * self.vergence / 2
        self._other_place = self.side * np.array([math.cos(in_head), 0, math.sin(in_head)])
        self._other_axes = rotation_matrix([0, -self.side * self.vergence, 0])

    def nearness(self, vergence: float) -> float:
        """One over the distance at which the eyes would meet at this vergence, if the own one kept its line."""
        return math.sin(vergence) / max(math.cos(self._in_head - self.side * vergence), 0.1)

    def is_other(self, eye: str) -> bool:
        return self.verges and (eye == "left") != (self.side > 0)

    def point(self, eye: str, ray: Array, distance: float) -> Array:
        """So far along a ray of the left or the right eye."""
        return self._other_place + self._other_axes @ ray * distance if self.is_other(eye) else ray * distance

    def distance(self, own_ray: Array, other_ray: Array) -> float:
        """Along the own eye's ray to where the other's crosses it, as seen from above. Infinite if they never meet."""
        other = self._other_axes @ other_ray
        closing = own_ray[0] * other[2] - own_ray[2] * other[0]
        across = self._other_place[0] * other[2] - self._other_place[2] * other[0]
        return float(across / closing) if across * closing > 0 else math.inf


def distance_at(vergence: float) -> float:
    """Of what lies straight ahead at this vergence."""
    return 0.5 / math.sin(vergence / 2) if vergence > 0 else math.inf
