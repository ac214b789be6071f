"""Tells a rig that has changed from mere noise: the same error must turn up in two windows running."""

import math
from collections import deque

import numpy as np

from controller.learning.evidence import size_of
from controller.learning.model import Array
from controller.learning.window import Comparison, Window

SMOOTHING_FRAMES = 3  # a servo's own errors come and go within about this many
SMALLEST_RAD_S = math.radians(0.15)
GENTLE_RAD_S = math.radians(2.5)  # beside less motion than this, an error would look larger than it is
LASTING = 0.3  # the share of a channel's error that the last window's pattern must account for
RECENT_WINDOWS = 3
SMALLEST_ZOOM, VERGED_RAD = 0.1, math.radians(0.05)
ZOOM_NEEDS_RAD_S = math.radians(0.7)  # a smaller forecast is mostly the gyro's noise


def smoothed(values: Array) -> Array:
    total = np.cumsum(values - values.mean(axis=0), axis=0)
    return np.asarray((total[SMOOTHING_FRAMES:] - total[:-SMOOTHING_FRAMES]) / SMOOTHING_FRAMES)


def _has_verged(window: Window) -> bool:
    moves = zip(window.chain.joints, window.motions.commands, strict=True)
    return any(joint.role == "vergence" and np.ptp(commands) > VERGED_RAD for joint, commands in moves)


class Surprise:
    def __init__(self) -> None:
        self._pattern: Array | None = None
        self._recent: deque[float] = deque(maxlen=RECENT_WINDOWS)
        self._usual_zoom, self._zoom_variance = 1.0, 0.1**2
        self._since_break = math.inf  # in windows

    def lasting_error(self, window: Window, seen: Comparison, offset_s: float) -> float:
        """The error that the last window foretold of this one, as a share of the motion; 0 if it foretold none."""
        motions, times = window.motions, window.stamps + offset_s
        joints = [np.interp(times, motions.tick_t, command) for command in motions.commands]
        causes = np.hstack([motions.gyro_turns(times), np.diff(np.reshape(joints, (-1, len(times)))).T])
        causes, misses = smoothed(window.centred(causes)), smoothed(window.centred(seen.misses))
        motion = max(np.linalg.norm(size_of(part)) for part in (causes[:, :3], causes[:, 3:]))
        ridge = 0.02 * len(causes) * motion**2 + 1e-15
        last = self._pattern
        self._pattern = np.linalg.solve(causes.T @ causes + ridge * np.eye(causes.shape[1]), causes.T @ misses)
        if last is None:
            return 0.0
        before, after = size_of(misses) ** 2, size_of(misses - causes @ last) ** 2
        lasting = math.sqrt(np.sum((before - after)[after < (1 - LASTING) * before]))
        gap_s = np.median(window.gaps)
        return float(lasting / max(motion, GENTLE_RAD_S * gap_s)) if lasting > SMALLEST_RAD_S * gap_s else 0.0

    def lens_changed(self, window: Window, seen: Comparison) -> bool:
        """Whether the slip has lately been larger or smaller than forecast, as it was not before.

        A steadied camera barely moves, so a new lens shows only in the size of what little motion is left.
        """
        # What little is left after a saccade, or as two eyes verge, is the servos' settling, which is poorly known.
        if window.has_saccade or _has_verged(window):
            return False
        forecast, misses = (window.centred(values)[:, :2].ravel() for values in (seen.turns[:, 0], seen.misses))
        power = forecast @ forecast + 1e-18
        self._since_break = self._since_break + 1 if window.trusted.all() else 0
        if np.var(misses) > 0.2**2 * power or np.std(forecast) < ZOOM_NEEDS_RAD_S * np.median(window.gaps):
            return False
        if len(self._recent) == RECENT_WINDOWS:
            change = self._recent[0] - self._usual_zoom
            self._usual_zoom += 0.1 * change
            self._zoom_variance += 0.15 * (change**2 - self._zoom_variance)
        self._recent.append(float(1 + forecast @ misses / power))
        # Nobody swaps a lens without spoiling a frame. A slow zoom harms nothing, and is learnt as the camera turns.
        if len(self._recent) < RECENT_WINDOWS or self._since_break > 2 * RECENT_WINDOWS:
            return False
        doubt = 3 * math.sqrt(self._zoom_variance / RECENT_WINDOWS)
        # A servo's slop shrinks one window's moves and swells the next one's, whereas a lens changes them all alike.
        changes = np.array(self._recent) - self._usual_zoom
        return bool(abs(np.median(changes)) > max(SMALLEST_ZOOM, doubt) and np.ptp(np.sign(changes)) == 0)
