"""The direction in which the base travels, which nothing but the picture tells."""

import math

import numpy as np

from controller.agency.flow import ODD, Flow
from controller.agency.step import Step
from controller.learning.model import Array

STREAMS_PX = 0.15
STRIPS, FEWEST_STRIPS = 8, 5
MEMORY_S, HABIT_S, RETURN_S = 0.1, 2.0, 0.3
STRAYS_COSINE, FIRST_HELD_S, LONGEST_HELD_S = math.cos(math.radians(40)), 0.7, 3.0
CALM_RAD_S, STANDS_AFTER_S = math.radians(1), 1.0
SOONEST_S, PATH_SINE = 0.8, 0.25  # nothing still is so near in the robot's path that it would be met sooner
_AROUND = np.array([(math.sin(angle), 0, math.cos(angle)) for angle in np.radians(np.arange(0, 360, 15))])


def _level_axes(up: Array) -> Array:
    """Rows for right, up and ahead, in the camera's axes."""
    x, y, z = up.tolist()
    level = math.hypot(x, y) + 1e-9
    return np.array([(-y / level, x / level, 0), (x, y, z), (-z * x / level, -z * y / level, level)])


def _eased(direction: Array, goal: Array, share: float) -> Array:
    between = direction + min(share, 1) * (goal - direction)
    return np.asarray(between / math.hypot(*between)) if between @ direction > 0.5 and direction @ goal > -0.5 else goal


def _strips(step: Step, flow: Flow) -> Array:
    """The upright strip of the view in which each point lies."""
    across = (flow.points - np.array(step.plane.size) / 2) @ _level_axes(step.up)[0, :2]
    return np.asarray(np.clip((across / step.plane.size[0] + 0.5) * STRIPS, 0, STRIPS - 1).astype(int))


def _is_spread(strips: Array) -> bool:
    """Travel moves things all across the view, and a passer-by only in one place."""
    return bool(np.count_nonzero(np.bincount(strips) >= 2) >= FEWEST_STRIPS)


class Travel:
    def __init__(self) -> None:
        self._on_base = self._habit = self.heading = np.array([0.0, 0, 1])  # the last in the camera's axes
        self._lines, self._support = np.zeros((3, 3)), np.zeros(1 + len(_AROUND))
        self.streaming = np.empty(0)  # each pixel's flow for a nearness of one
        self._calm_s, self._held_s = 0.0, FIRST_HELD_S
        self.usual_nearness = 0.0  # of the things that stream past, or 0 if too few do

    @property
    def stands(self) -> bool:
        return self._calm_s >= STANDS_AFTER_S

    def see(self, step: Step, flow: Flow, others: Array) -> None:
        """`others` marks the points that are known not to be of the world."""
        streams = (flow.speeds > STREAMS_PX) & (flow.oddness(np.zeros(2)) > 4) & ~others
        self.usual_nearness = 0.0
        if _is_spread(strips := _strips(step, flow)[streams]):
            self._follow(step, flow.part(streams), strips)
        if self.usual_nearness:
            self._get_used(step.gap_s)
        else:
            self._on_base = _eased(self._on_base, self._habit, step.gap_s / RETURN_S)
        stirs = self.usual_nearness or step.base_rad_s > CALM_RAD_S
        self._calm_s = 0 if stirs else self._calm_s + step.gap_s
        self.heading = self._on_base @ step.on_base
        self.streaming = step.plane.streaming(self.heading)

    def _get_used(self, gap_s: float) -> None:
        """The longer that a heading has held, the longer must another to replace it."""
        if self._on_base @ self._habit > STRAYS_COSINE:
            self._habit = _eased(self._habit, self._on_base, gap_s / HABIT_S)
            self._held_s = min(self._held_s + gap_s, LONGEST_HELD_S)
        elif self._held_s > 0:
            self._held_s -= gap_s
        else:
            self._habit = self._on_base

    def _follow(self, step: Step, flow: Flow, strips: Array) -> None:
        """Try the last heading and others around the horizon, and refine the one that has lately done best."""
        on_base, kept = step.on_base, math.exp(-step.gap_s / MEMORY_S)
        per_travel = step.plane.per_travel[:, flow.at[0], flow.at[1]]
        headings = np.vstack([self._on_base @ on_base, _AROUND @ _level_axes(step.up)])
        streaming = np.tensordot(headings, per_travel, 1)
        nearness = flow.nearness(streaming)
        misses = flow.oddness(nearness[..., None] * streaming)
        votes = 1 / (2 + np.bincount(strips)[strips])
        self._support = kept * self._support + (1 / (1 + misses / 4)) @ votes / votes.sum()
        best = int(np.argmax(self._support))
        best *= bool(self._support[best] > 1.1 * self._support[0] + 0.1)
        agree = misses[best] < ODD
        if agree @ votes < 0.6 * votes.sum() or not _is_spread(strips[agree]):
            return
        self.usual_nearness, self._support[0] = float(np.median(nearness[best, agree])), self._support[best]
        # Each flow lies in a plane with the heading, and these are the planes' normals.
        normals = on_base @ (flow.moves[:, 0] * per_travel[..., 1] - flow.moves[:, 1] * per_travel[..., 0])
        weights = votes * agree / (1 + misses[best] / 2) / (0.3 + flow.speeds) ** 2
        self._lines = self._lines * kept * (best == 0) + (normals * weights) @ normals.T
        chosen = on_base @ headings[best]
        found = np.linalg.eigh(self._lines - 0.002 * self._lines.trace() * np.outer(chosen, chosen))[1][:, 0]
        self._on_base = found * math.copysign(1, found @ chosen)

    def explain(self, step: Step, flow: Flow) -> tuple[Array, Array]:
        """Each point's nearness if it is still, and whether it can be."""
        nearness, still = self._explain(step, flow, self.streaming[flow.at])
        if self._on_base @ self._habit < STRAYS_COSINE:
            # A jolt can pass for a new heading, by which all that is near would seem to move.
            still |= self._explain(step, flow, step.plane.streaming(self._habit @ step.on_base)[flow.at])[1]
        return nearness, still

    def _explain(self, step: Step, flow: Flow, streaming: Array) -> tuple[Array, Array]:
        aside = np.hypot(*streaming.T) / step.plane.focal_px
        most = max(step.gap_s / SOONEST_S, 3 * self.usual_nearness) * (
            1 + (aside / PATH_SINE) ** 2 * bool(self.usual_nearness)
        )
        nearness = np.minimum(flow.nearness(streaming), most * (not self.stands))
        return nearness, flow.oddness(nearness[:, None] * streaming) < ODD
