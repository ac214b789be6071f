"""The Stabilizer's calls for looking at things. Each checks what it is given, and hands it to the Pointer."""

import math
from numbers import Integral, Real
from typing import Literal

from controller.agency.onlooker import Onlooker
from controller.gaze.finders import Blob
from controller.gaze.pointer import Pointer, Pointing
from controller.targets.colour import COLOURS
from controller.targets.spot import Spot
from rtcore.errors import InputError, suggest

MOTION = "motion"
TARGETS = (*COLOURS, MOTION, "detections")
LONGEST_MOVE_S, MOST_SHIFTS = 10.0, 10_000


def _check(call: str, **numbers: object) -> None:
    for name, value in numbers.items():
        if not isinstance(value, float | int | Real):
            raise TypeError(f"{call}: {name} must be a number, not {type(value).__name__}")
        if not math.isfinite(value):
            raise InputError(f"{call}: {name} must be finite, not {value}")


class PointingCalls:
    """A call that returns False has changed nothing: the rig cannot do that now, and `status` says why."""

    pointer: Pointer
    _onlooker: Onlooker

    def look_at_pixel(self, x: float, y: float, t: float | None = None) -> bool:
        """Look at a pixel of the raw frame stamped `t`, or of the newest, allowing for all motion since."""
        _check("look_at_pixel(x, y, t)", x=x, y=y, t=0 if t is None else t)
        with self.pointer.lock:
            return self.pointer.look_at_pixel(x, y, t)

    def look_at_angle(self, azimuth: float, elevation: float, frame: Literal["world", "base"] = "world") -> bool:
        """Look so far to the right and up, as soon as the joints have been learnt."""
        _check("look_at_angle(azimuth, elevation)", azimuth=azimuth, elevation=elevation)
        if frame not in ("world", "base"):
            raise InputError(f"look_at_angle: frame must be world or base, not {frame!r}")
        if abs(azimuth) > math.tau or abs(elevation) > math.pi / 2:
            raise InputError(f"look_at_angle: ({azimuth:g}, {elevation:g}) is no direction; give it in radians")
        with self.pointer.lock:
            return self.pointer.look_at_angle(azimuth, elevation, frame == "base")

    def move(self, azimuth_rate: float, elevation_rate: float, seconds: float = 0.5) -> bool:
        """Turn the gaze to the right and up at these rates, until the next call or for so long."""
        _check("move", azimuth_rate=azimuth_rate, elevation_rate=elevation_rate, seconds=seconds)
        if not 0 < seconds <= LONGEST_MOVE_S:
            raise InputError(f"move: seconds must be above 0 and at most {LONGEST_MOVE_S:g}, not {seconds:g}")
        with self.pointer.lock:
            return self.pointer.move(azimuth_rate, elevation_rate, seconds)

    def verge(self, distance_m: float) -> bool:
        """Turn a vergence joint so that both eyes meet so far along the line of sight, which stays where it is."""
        _check("verge", distance_m=0 if distance_m == math.inf else distance_m)
        if distance_m <= 0:
            raise InputError(f"verge: the distance must be above 0 m, not {distance_m:g}")
        with self.pointer.lock:
            return self.pointer.verge(distance_m)

    def recentre(self) -> bool:
        """Look ahead, and hand the gaze back to its mode."""
        with self.pointer.lock:
            return self.pointer.when_ready(lambda sight: sight.shifter.to_centre())

    def track(self, target: str | None) -> None:
        """Follow a colour, motion, or what `add_detection` reports. None stops, and leaves the gaze where it is."""
        with self.pointer.lock:
            if target is None:
                return self.pointer.stop()
            name = str(target).lower()
            if name not in TARGETS:
                raise InputError(f"cannot track {target!r}; {suggest(name, TARGETS, 'try ' + ', '.join(TARGETS))}")
            if name in COLOURS:
                self._need_colour(f"track {name}")
            self.pointer.track(name, Blob(name) if name in COLOURS else self._onlooker if name == MOTION else None)

    def _need_colour(self, action: str) -> None:
        if self.pointer.last and self.pointer.last.image.shape[2:] != (3,):
            raise InputError(f"cannot {action}, as the camera's frames are grey")

    def track_pixel(self, x: float, y: float, t: float | None = None) -> bool:
        """Follow the patch about a pixel. False too if it has left the view, or has too little detail."""
        _check("track_pixel(x, y, t)", x=x, y=y, t=0 if t is None else t)
        with self.pointer.lock:
            return self.pointer.track_pixel(x, y, t)

    def add_detection(self, t: float, x: float, y: float, width: float = 0, height: float = 0) -> bool:
        """The centre of the target in the raw frame stamped `t`, and the size of its box. False if it is not used."""
        _check("add_detection(t, x, y, width, height)", t=t, x=x, y=y, width=width, height=height)
        if width < 0 or height < 0:
            raise InputError(f"add_detection: a box cannot be {width:g} by {height:g} pixels")
        with self.pointer.lock:
            return self.pointer.add_detection(t, Spot(x, y, width, height, 1))

    def explore(self, shifts: int = 30, by_colour: bool = False, seed: int = 0) -> bool:
        """Practise gaze shifts on patches of the scene, or on coloured things, and then recentre."""
        if not (isinstance(shifts, int | Integral) and 1 <= shifts <= MOST_SHIFTS):
            raise InputError(f"explore: shifts must be a whole number from 1 to {MOST_SHIFTS}, not {shifts!r}")
        if not (isinstance(seed, int | Integral) and seed >= 0):
            raise InputError(f"explore: seed must be a whole number from 0 up, not {seed!r}")
        with self.pointer.lock:
            if by_colour:
                self._need_colour("explore by colour")
            return self.pointer.explore(shifts, by_colour, seed)

    @property
    def pointing(self) -> Pointing:
        return self.pointer.describe()
