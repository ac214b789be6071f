"""The second phase: the base drives, and the network learns the motor velocity that cancels each gyro reading."""

from typing import NamedTuple

import numpy as np

from boards.sim import RigSpec, SimRig
from boards.sim.spec import Vector
from controller.learning.model import Array
from tools.studies.a_eye.reflex import UNITS, AEye, activities
from tools.studies.a_eye.robot import PITCH, YAW, Deaf
from tools.studies.a_eye.vision import Vision

_BINS_DEG_S = np.arange(-20, 20.1, 0.5)
_FEWEST_IN_BIN = 10


def train(spec: RigSpec, vision: Vision, seconds: int) -> Array:
    """The weights at each second, from zero."""
    rig, eye = SimRig(spec), AEye(vision, np.zeros((2, UNITS)))
    course = [eye.weights.copy()]
    for _ in range(seconds):
        rig.run(eye, 1, on_frame=lambda _: eye.recentre_if_astray())
        course.append(eye.weights.copy())
    return np.array(course)


class Transfer(NamedTuple):
    """One joint's correct transfer function, which is for scoring only."""

    joint: int
    readings_deg_s: Array
    commands_deg_s: Array
    counts: Array  # how often each reading came

    def learnt_deg_s(self, weights: Array) -> Array:
        return np.asarray(np.degrees(weights[..., self.joint, :] @ activities(np.radians(self.readings_deg_s)).T))

    def error_percent(self, weights: Array) -> Array:
        """RMS over the readings as they came, as a share of the correct command's."""
        misses_deg_s = self.learnt_deg_s(weights) - self.commands_deg_s
        return np.asarray(100 * np.sqrt(misses_deg_s**2 @ self.counts / (self.commands_deg_s**2 @ self.counts)))


class _GyroLog(Deaf):
    def __init__(self) -> None:
        self.rows: list[Vector] = []

    def add_gyro(self, t: float, rates_rad_s: Vector) -> None:
        self.rows.append((t, rates_rad_s[YAW], rates_rad_s[PITCH]))


def _binned(joint: int, readings_deg_s: Array, commands_deg_s: Array) -> Transfer:
    counts, readings, commands = (
        np.histogram(readings_deg_s, _BINS_DEG_S, weights=each)[0] for each in (None, readings_deg_s, commands_deg_s)
    )
    kept = counts >= _FEWEST_IN_BIN
    return Transfer(joint, readings[kept] / counts[kept], commands[kept] / counts[kept], counts[kept])


def correct_transfers(spec: RigSpec, seconds: float) -> list[Transfer]:
    """For each reading on the same drive, the mean command that would have cancelled the base's true turn."""
    rig, log = SimRig(spec), _GyroLog()
    rig.advance(seconds, log)
    stamps_s, *readings_rad_s = np.transpose(log.rows)
    truth, times_s = rig.truth, rig.truth.times_s()
    # A positive pan raises the azimuth, but a positive tilt lowers the elevation.
    turns_deg_s = np.gradient(truth.fixed_sight_deg(), times_s, axis=0) * (1, -1)
    felt_deg_s = [np.degrees(np.interp(times_s + truth.gyro_delay_s, stamps_s, each)) for each in readings_rad_s]
    return [_binned(j, felt_deg_s[j], -turns_deg_s[:, j] / joint.gain) for j, joint in enumerate(truth.joints)]
