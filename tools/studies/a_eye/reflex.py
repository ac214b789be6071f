"""The paper's controller: from each gyro through eight Gaussians to a motor's velocity, corrected by what it sees."""

from collections import deque

import numpy as np

from boards.sim.arrays import Image
from boards.sim.spec import Vector
from controller.learning.model import SIZE, Array, fields
from rtcore.rig import RATE_SPAN_RAD_S, Chain
from tools.studies.a_eye.robot import EVENT_S, GYRO, PITCH, YAW, Deaf
from tools.studies.a_eye.vision import STEP_RAD, Vision

UNITS = 8
_SPAN_RAD_S = np.radians(45.0)  # from zero to the outermost centre
# The rate falls with time, as the last few errors would otherwise stay in the weights as a drift.
_FIRST_RATE, _HALVED_AFTER_S = 0.3, 20.0
_OKN_GAIN = 0.3
_RESET_RAD = np.radians([45, 20])
_READINGS_RAD_S = np.linspace(-1.2, 1.2, 2161) * _SPAN_RAD_S


def _product_unit(unit: int) -> Array:
    """One Gaussian of the product's network, at each of the readings, with its span narrowed to ours."""
    chain, model = Chain(()), np.zeros(SIZE)
    fields(model)["gyro_bend"][0, unit] = 1
    inputs = np.append(_READINGS_RAD_S / _SPAN_RAD_S, 10) * RATE_SPAN_RAD_S
    added = np.array([chain.straighten(model, np.full(3, x))[0][0] for x in inputs]) - inputs
    # The product adds the input and takes off a constant. The last input is so far out that only the constant is left.
    return np.asarray(added[:-1] - added[-1])


_ACTIVITIES = np.column_stack([_product_unit(unit) for unit in range(UNITS)])
_BETWEEN_RAD_S = (_READINGS_RAD_S[1:] + _READINGS_RAD_S[:-1]) / 2


def activities(readings_rad_s: Array | tuple[float, float]) -> Array:
    return np.asarray(_ACTIVITIES[_BETWEEN_RAD_S.searchsorted(readings_rad_s)])


class AEye(Deaf):
    """`weights` has a row for pan and one for tilt, in rad/s of command. OKN drives against the slip last seen."""

    def __init__(self, vision: Vision, weights: Array, learns: bool = True, okn: bool = False) -> None:
        self.weights = weights.copy()
        self._vision, self._learns, self._okn_gain = vision, learns, _OKN_GAIN * okn
        self._command_rad, self._okn_rad_s = np.zeros(2), np.zeros(2)
        self._unseen = deque[tuple[float, Array]]()  # activities whose outcome no frame has shown yet
        self._blind_events = 1

    def add_gyro(self, t: float, rates_rad_s: Vector) -> None:
        activity = activities((rates_rad_s[YAW], rates_rad_s[PITCH]))
        self._command_rad += ((self.weights * activity).sum(1) + self._okn_rad_s) / GYRO.rate_hz
        self._unseen.append((t, activity))

    def step(self, t: float) -> list[float]:
        return list(self._command_rad.tolist())

    def add_frame(self, t: float, image: Image) -> None:
        move, shown = self._vision.see(image), []
        while self._unseen and self._unseen[0][0] <= t:
            shown.append(self._unseen.popleft()[1])
        self._okn_rad_s = np.zeros(2)
        if self._blind_events:
            self._blind_events -= 1
        elif move is not None:
            slip_rad_s = move * STEP_RAD / EVENT_S
            self._okn_rad_s = -self._okn_gain * slip_rad_s
            if self._learns:
                rate = _FIRST_RATE / (1 + t / _HALVED_AFTER_S)
                self.weights -= rate * slip_rad_s[:, None] * np.mean(shown, axis=0)

    def recentre_if_astray(self) -> None:
        """For training only: a camera that has wandered to the sky or to a stop would learn nothing more."""
        if (np.abs(self._command_rad) > _RESET_RAD).any():
            self._command_rad, self._blind_events = np.zeros(2), 2
