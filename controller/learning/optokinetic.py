"""The optokinetic loop: a Kalman filter that holds the gyro's attitude to a keyframe, and to gravity.

Slip from frame to frame adds up its errors. Slip from a keyframe does not, so a steadied camera does not drift.
The filter's state is the errors of the attitude, the gyro's bias, the keyframe's attitude and the up direction, and
of the ratio of seen to felt turns. Without the last, a steady turn would leave a few percent of itself in the bias.
"""

import math

import numpy as np

from controller.learning.model import Array
from controller.learning.rotations import rotation_matrix, rotation_vector
from controller.learning.window import TRUSTED
from rtcore.history import History
from rtcore.slip import SlipDetector

ATTITUDE, BIAS, KEYFRAME, UP = (slice(start, start + 3) for start in range(0, 12, 3))
RATIO = 12
LOOK_EVERY_S = 0.095
WANDER = np.append(np.repeat(np.radians([0.015, 0.004, 0.002, 0.15]), 3), 0.003) ** 2  # variance gained in a second
GAIN_ERROR = 0.01
STRAIN_GAIN = 10
MOST_WILD_LOOKS = 10
JOLT_RAD = math.radians(3)  # how far a second of driving tips the felt vertical
FIRST_UP_RAD = math.radians(5)
FARTHEST_RAD = 0.15  # from the keyframe
LONGEST_BLIND_S = 2.0
CREEP_RAD_S, JUMP_RAD_S = math.radians(0.3), math.radians(4)
IDENTITY = np.eye(3)
_ROWS = np.eye(13)


class Optokinetic:
    def __init__(self, history: History, correction: Array) -> None:
        self._history = history
        self.correction = correction.copy()
        self.up: Array
        self.restart(np.zeros(3))

    def restart(self, bias: Array) -> None:
        self.bias: Array = bias.copy()
        self._ratio_error = 0.0
        self._covariance = np.diag(np.append(np.repeat(np.radians([0, 0.15, 0, 0]), 3), 0.02) ** 2)
        self.forget_up()
        self._keyframe: Array | None = None
        self._looked_s = self._seen_s = math.nan
        self._link = np.zeros(3)
        self._strain, self._wild_looks = np.zeros(3), 0

    def camera_at(self, t: float) -> Array:
        return self._history.camera_at(t, self.correction)

    def due(self, t: float) -> bool:
        return not 0 <= t - self._looked_s < LOOK_EVERY_S

    def advance(self, t: float, gyro: Array) -> None:
        """Let the errors grow up to `t`. `gyro` maps readings to the link's axes."""
        link, dt = self._history.link_at(t), t - self._looked_s
        if dt > 0:
            dt, change = min(dt, 60.0), _ROWS.copy()
            change[ATTITUDE, BIAS] = -dt * link @ gyro
            wander = WANDER * dt
            wander[ATTITUDE] += (GAIN_ERROR * np.linalg.norm(link - self._link)) ** 2 / 2
            # Errors that keep one sign mean that the gains or the bias are further off than was allowed for.
            strain = min(float(self._strain @ self._strain), 9.0)
            wander[ATTITUDE] *= 1 + STRAIN_GAIN * strain
            wander[BIAS] *= 1 + 10 * strain**3
            self._covariance = change @ self._covariance @ change.T + np.diag(wander)
            self._strain *= 0.9
        self._looked_s, self._link = t, link
        if not t - self._seen_s < LONGEST_BLIND_S:
            self.accept_attitude()

    def accept_attitude(self) -> None:
        """Drop the keyframe and let the drift so far stand. Else news of the bias would undo all of it in a jerk."""
        change = _ROWS.copy()
        change[ATTITUDE] = change[KEYFRAME] = 0
        change[UP, ATTITUDE] = np.cross(IDENTITY, self.up)
        self._covariance, self._keyframe = change @ self._covariance @ change.T, None

    def doubt_bias(self) -> None:
        """Allow that it has jumped."""
        self._covariance[BIAS, BIAS] += JUMP_RAD_S**2 * IDENTITY

    def _measure(self, sensitivity: Array, miss: Array, noise: Array) -> None:
        shared = self._covariance @ sensitivity.T
        gain = shared @ np.linalg.inv(sensitivity @ shared + noise)
        covariance = self._covariance - gain @ shared.T
        self._covariance = (covariance + covariance.T) / 2
        errors = gain @ miss
        self.correction = self.correction + errors[ATTITUDE]
        self.bias = self.bias + errors[BIAS]
        self._ratio_error += errors[RATIO]
        if self._keyframe is not None:
            self._keyframe = rotation_matrix(errors[KEYFRAME]) @ self._keyframe
        if self.up.any():
            self.up = (self.up + errors[UP]) / np.linalg.norm(self.up + errors[UP])

    def look(self, t: float, detector: SlipDetector, model_error_rad: Array) -> None:
        """Compare the detector's latest frame, exposed at `t`, with the keyframe."""
        camera = self.camera_at(t)
        noise = (camera * model_error_rad**2) @ camera.T
        self._seen_s = t
        if self._keyframe is not None and self._hold_to_keyframe(camera, detector, noise):
            return
        detector.anchor()
        self.accept_attitude()
        self._keyframe, self._covariance[KEYFRAME, KEYFRAME] = self.camera_at(t), noise

    def _hold_to_keyframe(self, camera: Array, detector: SlipDetector, noise: Array) -> bool:
        """Whether the keyframe is still worth keeping."""
        assert self._keyframe is not None
        expected = rotation_vector(self._keyframe.T @ camera)
        if math.hypot(*expected) > 2 * FARTHEST_RAD:
            return False
        slip = detector.since_anchor(expected)
        if slip.confidence < TRUSTED:
            return False
        turn = camera @ expected
        miss = rotation_vector(self._keyframe @ rotation_matrix(slip.rotation) @ camera.T) - self._ratio_error * turn
        noise = noise + camera @ np.linalg.inv(slip.information + IDENTITY) @ camera.T
        noise += (0.5 * GAIN_ERROR) ** 2 * (expected @ expected) * IDENTITY
        sensitivity = _ROWS[ATTITUDE] - _ROWS[KEYFRAME] + np.outer(turn, _ROWS[RATIO])
        sigmas = miss / np.sqrt(np.diagonal(sensitivity @ self._covariance @ sensitivity.T + noise))
        self._strain += 0.1 * np.clip(sigmas, -3, 3)
        self._measure(sensitivity, miss, noise * max(1.0, sigmas @ sigmas / 9))
        self._wild_looks = self._wild_looks + 1 if sigmas @ sigmas > 100 else 0
        return math.hypot(*expected) < FARTHEST_RAD and self._wild_looks < MOST_WILD_LOOKS

    def stand_still(self, reading: Array) -> None:
        """Without sight, a gyro that reads almost nothing and does not tremble is taken to be standing still."""
        if np.linalg.norm(reading - self.bias) < CREEP_RAD_S:
            self._measure(_ROWS[BIAS], reading - self.bias, (0.1 * CREEP_RAD_S) ** 2 * IDENTITY)

    def weigh(self, felt: Array) -> None:
        """Use the vertical that the accelerometer has felt over a second, a unit vector in the world."""
        if not self.up.any():
            self.up = felt
        sensitivity = np.cross(IDENTITY, felt) @ _ROWS[ATTITUDE] + _ROWS[UP]
        self._measure(sensitivity, felt - self.up, JOLT_RAD**2 * IDENTITY)

    def forget_up(self) -> None:
        self.up = np.zeros(3)
        self._covariance[UP] = self._covariance[:, UP] = 0
        self._covariance[UP, UP] = FIRST_UP_RAD**2 * IDENTITY
