"""A simulated head with a second camera, to the right of the first and turned in by the vergence joint."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from boards.sim.camera import Frame
from boards.sim.physics import LOG_HZ
from boards.sim.poster import Poster
from boards.sim.rig import SimRig
from boards.sim.spec import RigSpec
from boards.sim.view import Shot, other_eye, pose_of, turned
from rtcore.errors import InputError

BASELINE_M = 0.068


class StereoRig(SimRig):
    """The vergence joint must turn the first camera to the right by half its angle, as `icub()` has it."""

    def __init__(self, spec: RigSpec) -> None:
        roles = [each.joint.role for each in spec.joints]
        if "vergence" not in roles:
            raise InputError("a simulated rig with two cameras needs a joint whose role is vergence, as icub() has")
        super().__init__(spec)
        self._verging, self._knock_deg = roles.index("vergence"), np.zeros(3)

    def vergence_rad(self, shot: Shot) -> float:
        """The true angle between the eyes, but for any knock."""
        span = max(shot.exposed_s - 2 / LOG_HZ, 0), min(shot.exposed_s + 2 / LOG_HZ, self.time_s)
        halves = self.truth.angles_rad(*span)[:, self._verging]
        return 2 * float(np.interp(shot.exposed_s, self.truth.times_s(*span), halves))

    def second_shot(self, shot: Shot, vergence_rad: float | None = None) -> Shot:
        """The second camera's at the same instant, by default at the vergence that the joint had."""
        other = other_eye(shot, self.vergence_rad(shot) if vergence_rad is None else vergence_rad, BASELINE_M)
        return turned(other, np.radians(self._knock_deg))

    def fixated_m(self, shot: Shot, poster: Poster | None = None) -> float:
        """Truly how far the first camera's axis runs to the plane of a poster, or else to the ground."""
        (axes, place), (base, mast) = pose_of(shot), pose_of(shot, of_mast=True)
        facing, beyond_m = (base[:, 0], base[:, 0] @ mast + poster.distance_m) if poster else ((0, 0, -1), 0)
        closing = float(axes[:, 2] @ facing)
        return float(beyond_m - place @ facing) / closing if closing > 0 else math.inf

    def miss_px(self, shot: Shot, second: Shot, distance_m: float) -> tuple[float, float]:
        """The true vergence error: where the second camera has what the first looks at, right of centre and below."""
        (axes, place), (second_axes, second_place) = pose_of(shot), pose_of(second)
        right, down, ahead = (axes[:, 2] + (place - second_place) / distance_m) @ second_axes
        return float(self.truth.focal_px * right / ahead), float(self.truth.focal_px * down / ahead)

    def knock_second_camera(self, right_deg: float = 0, up_deg: float = 0, roll_deg: float = 0) -> None:
        """Turns it on its mount."""
        if not math.isfinite(right_deg + up_deg + roll_deg):
            raise InputError("a knock must be finite")
        self._knock_deg = self._knock_deg + np.array([up_deg, right_deg, roll_deg])

    def run(
        self, controller: Any, seconds: float, rate_hz: float = 500, on_frame: Callable[[Frame], object] | None = None
    ) -> None:
        """After each frame of the first camera, the controller gets the second's, with `camera=1`."""

        def add_second(frame: Frame) -> None:
            controller.add_frame(frame.stamp_s, self.render(self.second_shot(frame.shot)), camera=1)
            if on_frame:
                on_frame(frame)

        super().run(controller, seconds, rate_hz, add_second)
