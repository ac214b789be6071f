"""Tells a push on the camera from the rig's own moves, and from a rig that has changed.

All three may move the picture, but the forward model foresees the first. A changed rig errs in step with its own
motion, and goes on doing so. A push owes nothing to that motion, and once it is over the model is right again.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from controller.learning.model import Array
from controller.learning.surprise import smoothed

SPAN_S, FRESH_S = 0.5, 0.2
SMALLEST_RAD = math.radians(1.2)
MODEL_SHARE, UNKNOWN_SHARE = 0.2, 1.5  # of the rig's own motion, by which a model may err, and one without the gyro
OVER_S, LONGEST_S, DEAF_S = 1.0, 10.0, 20.0
DOUBT_S = 3.0  # for less than this, a push may keep time with the bumps by chance
IN_STEP = 0.6  # the share of the error that a change of the rig would account for
DRIFT_S, STEADY = 1.2, 0.4  # a drift lasts so long, and its rate varies by less than this share


class Push(NamedTuple):
    t: float  # the stamp of the frame in which it was last felt
    size_rad: float


class Feeling(NamedTuple):
    """One frame's."""

    t: float
    seen: Array  # the camera's turn, less the forecast
    own: Array  # the forecast, and then the gyro's turn
    felt: Array  # each joint's position, less the forecast
    bias: Array


def position_misses(model: Any, records: Array, count: int) -> Array:
    """How far each joint says that it is from where the model has it, or NaN if none says."""
    now = records[-1]
    if not now["t"] - now["position_t"] < FRESH_S:
        return np.full(count, np.nan)
    ordered_s = now["position_t"] - model["feedback_delay_s"]
    shafts = [np.interp(ordered_s[j], records["t"], records["shaft"][:, j]) for j in range(count)]
    return np.asarray(now["position"][:count] - model["feedback_gain"][:count] * shafts)


def _errors(feelings: list[Feeling]) -> tuple[float, float]:
    """How far the picture and the joints have strayed from the model since the first."""
    seen = math.hypot(*sum(each.seen for each in feelings[1:]) + np.zeros(3))
    return seen, float(np.nan_to_num(math.dist(feelings[0].felt, feelings[-1].felt)))


def _lasting_error(feelings: list[Feeling]) -> float:
    """One frame that was mismatched is no push, so the worst counts for no more than the next."""
    sizes = [math.hypot(*each.seen) + 1e-12 for each in feelings]
    most = sorted([0.0, *sizes])[-2]
    capped = (each._replace(seen=each.seen * min(most / size, 1)) for each, size in zip(feelings, sizes, strict=True))
    return max(_errors(list(capped)))


def _in_step(feelings: list[Feeling]) -> bool:
    """Six smooth causes can fit any short error, so each half must be foretold from the other."""
    if np.ptp(np.cumsum([each.seen for each in feelings], axis=0), axis=0).max() < SMALLEST_RAD / 2:
        return False  # only a joint beneath the gyro has felt it
    errors, causes = (smoothed(np.array(part)) for part in list(zip(*feelings, strict=True))[1:3])
    ridge, left = (0.01 * np.sum(errors**2) + 1e-15) * np.eye(causes.shape[1]), 0.0
    early = np.arange(len(errors)) < len(errors) / 2
    for half in early, ~early:
        pattern = np.linalg.solve(causes[half].T @ causes[half] + ridge, causes[half].T @ errors[half])
        left += np.sum((errors[~half] - causes[~half] @ pattern) ** 2)
    return bool(left < (1 - IN_STEP) * np.sum(errors**2))


def _is_drift(feelings: list[Feeling]) -> bool:
    """A gyro whose bias has jumped errs at one rate, and the joints feel nothing of it."""
    thirds = np.array([part.mean(axis=0) for part in np.array_split(np.array([each.seen for each in feelings]), 3)])
    seen, felt = _errors(feelings)
    is_steady = math.hypot(*np.ptp(thirds, axis=0)) < STEADY * math.hypot(*thirds.mean(axis=0))
    return is_steady and seen > max(2 * felt, SMALLEST_RAD)


class Pushes:
    def __init__(self) -> None:
        self.count = 0
        self.drifts = False  # as has been found in the last frame
        self.last: Push | None = None
        self.reset()

    def reset(self) -> None:
        """For another model, or another clock."""
        self._recent: list[Feeling] = []
        self._episode: list[Feeling] = []
        self._open: Push | None = None
        self._deaf_until_s = -math.inf

    def interrupt(self) -> None:
        """For a frame in which the model is not to be trusted."""
        self._recent = []

    @property
    def bias_before(self) -> Array:
        """The gyro's, as it was known before the present push."""
        return self._episode[0].bias

    def feel(self, now: Feeling, slop_rad: float, gyro_known: bool) -> bool:
        """Whether the camera is being pushed."""
        self._recent = [*(each for each in self._recent if each.t > now.t - SPAN_S), now]
        self.drifts = False
        self._episode = [*self._episode, now] if self._open else self._recent
        error = _lasting_error(self._recent) - SMALLEST_RAD - slop_rad
        if error > 0 and now.t > self._deaf_until_s:
            own_rad = math.hypot(*np.ptp(np.cumsum([each.own for each in self._recent], axis=0), axis=0))
            if error > (MODEL_SHARE if gyro_known else UNKNOWN_SHARE) * own_rad:
                self._open = Push(now.t, max(*_errors(self._episode), self._open.size_rad if self._open else 0))
        if self._open:
            self._judge(self._open, now.t)
        return self._open is not None

    def _judge(self, push: Push, now_s: float) -> None:
        lasted_s, is_over = now_s - self._episode[0].t, now_s > push.t + OVER_S
        since = [each for each in self._episode if each.t > self._episode[0].t + SPAN_S / 2]
        self.drifts = drifts = lasted_s > DRIFT_S and len(since) > 5 and _is_drift(since)
        in_step = (is_over or lasted_s > DOUBT_S) and len(since) > 12 and _in_step(since)
        if lasted_s > LONGEST_S or drifts or in_step:
            self._open, self._deaf_until_s = None, now_s + DEAF_S
        elif is_over:
            self.count, self.last, self._open = self.count + 1, push, None
