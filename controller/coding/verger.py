"""Learns vergence from two cameras' frames as they come, and has the eyes meet at what the first one looks at.

All exploring is done by rehearsal, on remembered frames. The joint only ever moves to where the pictures have fused.
"""

import math
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from controller.coding.agent import Agent, newborn
from controller.coding.fusion import Fix, fuse
from controller.coding.practice import REACH_PX, Practice
from controller.coding.retina import WIDTH_PX, Pair, Retina
from controller.coding.stored import parse_learnt
from controller.coding.upbringing import READY_SUCCESSES, Upbringing
from controller.gaze.binocular import FARTHEST_M, Vergence
from controller.gaze.pointer import Pointer
from controller.gaze.sight import Sight
from controller.gaze.stereo import Stereo
from controller.gaze.view import Seen
from controller.learning.model import Array
from controller.parameters import Settings
from rtcore.joint import Joint
from rtcore.sight import lens_point, ray_after

LONGEST_APART_S = 0.04
_NOTE_EVERY = 20  # successes
_SURE_FRAMES, _AGREEING_PX = 3, 3.0  # one chance match must not move the eyes
_DEAD_BAND_PX = 0.15
_TRIM_BLEND = 0.3
_BEYOND_RAD = math.radians(5)  # how far past the joint's stops a knocked camera is looked for
_APART_RAD = math.radians(1)  # how far beyond parallel the eyes may seem to meet, before it is worth a warning
_FROZEN = "no vergence: the second camera's picture stays the same as the eyes turn; check it"
_APART = (
    "the pictures fuse with the eyes turned apart, so the distance is wrong; set vergence.zero, or check that the"
    " cameras have not been exchanged and that the vergence joint rises as the eyes converge"
)


class Verger:
    """`see_first` may be called on another thread than `see_second`. `now` and `learnt` are replaced, never changed."""

    def __init__(self, joint: Joint, pointer: Pointer, settings: Settings, stored: Mapping[str, Any]) -> None:
        self._joint, self._pointer, self._settings, self._rng = joint, pointer, settings, np.random.default_rng(0)
        self.agent = Agent(parse_learnt(stored) if stored else newborn(self._rng))
        self._upbringing, self._noted = Upbringing(Practice(self.agent, self._rng)), self.agent.successes
        self._firsts, self._seconds = deque[Seen](maxlen=8), deque[tuple[float, Retina]](maxlen=8)
        self.see_first = self._firsts.append
        self.learnt, self.now, self.paired_s = stored, Vergence("waiting"), -math.inf
        self._span_rad = joint.low - _BEYOND_RAD, joint.high + _BEYOND_RAD
        self._angle: float | None = None  # the vergence at which the pictures fused, or are being tried
        self._trim_px, self._streak = 0.0, 0
        self._fresh: tuple[Retina, float] | None = None  # the second picture when it last changed, and the vergence

    def see_second(self, t: float, image: Array) -> None:
        if not self._firsts:
            return
        self._seconds.append((t, Retina(image)))
        if not (found := self._newest_pair()):
            return
        first, (t, second) = found
        pair, gap_s, self.paired_s = Pair(Retina(first.image), second), abs(t - self.paired_s), t
        fused_px = self._verge(pair, first.t, t, min(gap_s, 0.1))
        self._upbringing.offer(pair, t, fused_px, int(self._settings["vergence.practice"]))
        if self.agent.successes >= self._noted + _NOTE_EVERY:
            self.learnt, self._noted = self.agent.learnt.dump(), self.agent.successes

    def _newest_pair(self) -> tuple[Seen, tuple[float, Retina]] | None:
        """Either camera's frames may come later than the other's, and the two need not be exposed together."""
        firsts = self._firsts.copy()
        for age, second in enumerate(reversed(self._seconds)):
            first = min(firsts, key=lambda seen: abs(seen.t - second[0]))
            # A first frame that is nearer in time may be on its way.
            awaited = age == 0 and first is firsts[-1] and second[0] - first.t > LONGEST_APART_S / 2
            if abs(first.t - second[0]) <= LONGEST_APART_S and not awaited:
                while len(self._seconds) > age:
                    self._seconds.popleft()
                return first, second
        return None

    def _verge(self, pair: Pair, first_s: float, second_s: float, step_s: float) -> Array | None:
        """Returns the shift at which the pair fuses, if it does."""
        with self._pointer.lock:
            sight = self._pointer.ready
            optics = _Optics(sight, first_s, second_s) if sight else None
        if (excuse := self._excuse(pair, optics)) or not optics:
            self.now, self._streak = excuse or Vergence("waiting"), 0
            return None
        angle = optics.eyes.vergence if self._angle is None else self._angle
        low_px, high_px = (optics.shift_px(end)[0] for end in self._span_rad)
        fix = fuse(self.agent, pair, optics.shift_px(angle, self._trim_px), (low_px, high_px), self._rng)
        self._follow(fix, optics, angle)
        if self._streak >= _SURE_FRAMES:
            self._steer(optics, step_s)
        else:
            self.now = Vergence("searching")
        return fix.shift_px if fix.fused else None

    def _excuse(self, pair: Pair, optics: "_Optics | None") -> Vergence | None:
        if self.agent.successes < READY_SUCCESSES:
            return Vergence("learning", progress=self.agent.successes / READY_SUCCESSES)
        if optics and not optics.eyes.side_by_side:
            return Vergence("waiting", "no vergence, as its joint does not turn the picture sideways")
        if optics and self._is_frozen(pair.second, optics):
            return Vergence("waiting", _FROZEN)
        return Vergence("searching") if optics and optics.saccading else None

    def _is_frozen(self, second: Retina, optics: "_Optics") -> bool:
        """No turn takes away a frozen picture's disparity, so following it would drive the joint to its stop."""
        if not (self._fresh and second.repeats(self._fresh[0])):
            self._fresh = second, optics.eyes.vergence
        return abs(optics.eyes.vergence - self._fresh[1]) * optics.focal_px > _AGREEING_PX

    def _follow(self, fix: Fix, optics: "_Optics", before: float) -> None:
        angle, down_px = optics.angle(fix.shift_px)
        agrees = abs(angle - before) * optics.focal_px < _AGREEING_PX
        self._streak = (self._streak * agrees + 1) * fix.fused
        if fix.fused:
            # No joint turns one eye up or down, so the window stays where the policy has put it.
            self._trim_px += (down_px - self._trim_px) * (_TRIM_BLEND if self._streak > 1 else 1)
        if not fix.blank:
            self._angle = float(np.clip(angle, *self._span_rad))

    def _steer(self, optics: "_Optics", step_s: float) -> None:
        assert self._angle is not None
        eyes, settings = optics.eyes, self._settings
        wanted = eyes.nearness(min(max(self._angle, self._joint.low), self._joint.high))
        stride = math.radians(float(settings["vergence.speed"])) * step_s
        with self._pointer.lock:
            steering = self._pointer.converge(wanted, _DEAD_BAND_PX / optics.focal_px, stride)
        true_angle = self._angle - math.radians(float(settings["vergence.zero"]))
        nearness, warning = eyes.nearness(true_angle), _APART * (true_angle < -_APART_RAD)
        baseline_m = float(settings["look.baseline"]) / 1000
        distance_m = min(baseline_m / nearness, FARTHEST_M) if nearness > 0 else FARTHEST_M
        skew = self._trim_px / optics.focal_px
        self.now = Vergence("fused" if steering else "yielding", warning, distance_m, self._angle, skew)


class _Optics:
    """Between the second window's shift and the vergence that it stands for, as the eyes stood for one pair."""

    def __init__(self, sight: Sight, first_s: float, second_s: float) -> None:
        view = self._view = sight.view
        self.eyes: Stereo = sight.shifter.stereo(second_s)
        self.focal_px = view.lens[0] * WIDTH_PX
        self.saccading = any(view.record(t)["saccading"] for t in {first_s, second_s})
        # What the head turned by between the two exposures is no disparity.
        moved = view.pixel(second_s, view.camera(first_s)[:, 2])
        self._drift_px = view.point(moved) * WIDTH_PX

    def shift_px(self, vergence: float, down_px: float = 0) -> Array:
        ray = ray_after((0, self.eyes.side * (self.eyes.vergence - vergence)))
        shift_px = lens_point(ray, *self._view.lens) * WIDTH_PX + self._drift_px + (0, down_px)
        return np.asarray(shift_px.clip(-REACH_PX, REACH_PX))

    def angle(self, shift_px: Array) -> tuple[float, float]:
        """The vergence, and the part of the shift that is downward."""
        right_px, down_px = shift_px - self._drift_px
        turn = self._view.lens_turns(np.array([[right_px / WIDTH_PX, 0]]))[0]
        return float(self.eyes.vergence - self.eyes.side * turn[1]), float(down_px)
