"""Which of a robot's views are worth remembering, and how much practice each one earns.

Only a new view counts. A robot that stood for an hour before one wall would otherwise know nothing else, and think
itself grown.
"""

import math

import numpy as np

from controller.coding.agent import LEAST_DETAIL
from controller.coding.dictionary import AREA
from controller.coding.practice import Practice
from controller.coding.retina import MIDDLE, SCALES, Pair
from controller.learning.model import Array

READY_SUCCESSES, GROWN_SUCCESSES = 300, 3000
_GLANCE_EVERY_S = 0.5
_YOUNG_STEPS, _GROWN_STEPS = 1800, 30  # that a new view earns
_ALIKE = 0.7  # the correlation above which two views are one


class Upbringing:
    def __init__(self, practice: Practice) -> None:
        self._practice, self._glanced_s, self._owed_steps = practice, -math.inf, 0
        self._view: Array | None = None  # the coarse patches of the pair last remembered

    def offer(self, pair: Pair, t: float, fused_px: Array | None, most_steps: int) -> None:
        """With the shift at which the pair has fused, if it has."""
        if most_steps and abs(t - self._glanced_s) >= _GLANCE_EVERY_S:
            self._glanced_s = t
            self._glance(pair, fused_px)
        steps = min(most_steps, self._owed_steps)
        self._owed_steps -= steps
        self._practice.rehearse(steps)

    def _glance(self, pair: Pair, fused_px: Array | None) -> None:
        successes, shift_px = self._practice.agent.successes, MIDDLE if fused_px is None else fused_px
        grown = successes >= GROWN_SUCCESSES
        # Once it is grown, a pair that it cannot fuse is more likely of a covered or fallen camera than a lesson.
        if (grown and fused_px is None) or not _has_detail(view := pair.patches(SCALES[-1], shift_px)):
            return
        if new := self._view is None or _correlation(view, self._view) < _ALIKE:
            self._practice.remember(pair, shift_px)
            self._view = view
        if new or successes < READY_SUCCESSES:
            self._owed_steps = _GROWN_STEPS if grown else _YOUNG_STEPS


def _correlation(one: Array, other: Array) -> float:
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other)))


def _has_detail(patches: Array) -> bool:
    """In both pictures."""
    return bool(2 * np.square(patches.reshape(-1, 2, AREA)).sum(axis=2).mean(axis=0).min() > LEAST_DETAIL)
