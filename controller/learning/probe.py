"""A steadied camera sees nothing of its lens, so after a break in the picture it circles a little to find out."""

import math

import numpy as np

from controller.learning.model import Array
from controller.learning.window import Sighting

RADIUS_RAD, HERTZ, LASTS_S = math.radians(4), 1.5, 1.3  # the tick's easing leaves about two thirds of this radius
BREAK_S, CUT = 0.25, 0.05
CLEAR_S, REST_S = 0.1, 4.0
FIRST_RETRY_S, LONGEST_RETRY_S = LASTS_S / 2, 30.0


class Probe:
    def __init__(self, wanted: bool) -> None:
        self.wanted = wanted
        self._good_s = self._bad_s = self._rested_s = -math.inf
        self._began_s: float | None = None
        self._retry_s = FIRST_RETRY_S
        self.share = 0.0  # how far along it is

    def see(self, sighting: Sighting, now_s: float, wary: bool) -> None:
        """`now_s` need only count the time in which frames come. If `wary`, one spoilt frame is a break."""
        if sighting.trusted or sighting.saccading:
            self._good_s = now_s
        else:
            self._bad_s = now_s
            if now_s > self._good_s + BREAK_S or (wary and sighting.slip.confidence < CUT):
                self.wanted, self._began_s = self.wanted or self._good_s > -math.inf, None
        if self._began_s is None and self.wanted and now_s > max(self._bad_s + CLEAR_S, self._rested_s):
            # A view that breaks again and again, as behind a wiper, must not keep the camera circling.
            self._began_s, self._rested_s = now_s, now_s + self._retry_s
            self._retry_s = min(4 * self._retry_s, LONGEST_RETRY_S)
        self.share = 0 if self._began_s is None else (now_s - self._began_s) / LASTS_S
        if self.share >= 1:
            self.wanted, self._began_s, self._rested_s = False, None, now_s + REST_S
            self._retry_s = FIRST_RETRY_S

    def put_off(self, sighting: Sighting) -> None:
        """In place of `see`, while the joints may not move. That is when a lens is most likely to be changed."""
        self.wanted |= sighting.slip.confidence < CUT and not sighting.saccading
        self._retry_s = FIRST_RETRY_S
        self.interrupt()

    def interrupt(self) -> None:
        self._began_s, self.share = None, 0

    def cancel(self) -> None:
        self.wanted = False
        self.interrupt()

    def turn(self, camera: Array) -> Array:
        """In the world, for a camera with this attitude."""
        phase, size = math.tau * HERTZ * LASTS_S * self.share, np.clip(5 * min(self.share, 1 - self.share), 0, 1)
        return np.asarray(camera @ (math.cos(phase), math.sin(phase), 0) * size * RADIUS_RAD)
