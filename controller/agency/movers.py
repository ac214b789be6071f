"""Finds things that move by themselves: flow that neither the rig's turning nor its travel could have caused."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from controller.agency.flow import Flow
from controller.agency.plane import core, filled, grown, shifted, warped
from controller.agency.step import Step
from controller.agency.travel import Travel
from controller.learning.model import Array

MOST_MOVERS = 4
FEWEST_POINTS = 3
SLOWEST_PX = 0.3
NEIGHBOUR_PX, REACH_PX = 16, 10
SURE, SUREST = 6.0, 20.0
COMPACT = 0.4  # a thing that is wider than this share of the view may be the ground, mistaken
GROUND_WIDTH, GROUND_DIP = 0.6, math.sin(math.radians(5))
SWING_RAD_S, BODY_REACH_PX = math.radians(25), 20
ODD_SHARE = 0.15  # of a still thing's points may seem odd, as those on its outline do


class Mover(NamedTuple):
    move: Array  # in pixels, beyond the world's
    odds: Array  # that each pixel moves so
    mask: Array
    belief: float

    @property
    def is_sure(self) -> bool:
        return self.belief >= SURE


def _alike(moves: Array, others: Array, leeway: float = 1) -> Array:
    gap, size = moves - others, np.hypot(others[..., 0], others[..., 1])
    return np.asarray(np.hypot(gap[..., 0], gap[..., 1]) < leeway * (0.25 + 0.2 * size))


def _new_groups(flow: Flow, odd: Array, free: Array) -> Iterator[Array]:
    """Points that are near each other and move alike, of which enough are odd."""
    chosen = np.flatnonzero(free & (flow.speeds > SLOWEST_PX))
    points, moves, odd = flow.points[chosen], flow.moves[chosen], odd[chosen]
    if odd.sum() < FEWEST_POINTS:
        return
    near = np.maximum(*(np.abs(place[:, None] - place) for place in points.T)) <= NEIGHBOUR_PX
    alike = _alike(moves[None], moves[:, None])
    while (votes := odd * (near & alike & odd).sum(axis=1)).max() >= FEWEST_POINTS:
        first = np.argmax(votes)
        members = near[first] & alike[first]
        while ((more := near[members].any(axis=0) & alike[first]) != members).any():
            members = more
        odd, alike = odd & ~members, alike & ~members
        yield np.isin(np.arange(len(free)), chosen[members])


def _members(flow: Flow, mover: Mover, free: Array) -> Array | None:
    """The points of a thing that has been carried to where it should now be."""
    inside = free & grown(mover.mask, 2)[flow.at] & _alike(flow.moves, mover.move, 2)
    if mover.is_sure and inside.sum() < (within := free & grown(mover.mask, -2)[flow.at]).sum() / 3:
        inside = within  # it has turned, or stopped
    if inside.sum() < 2:
        return None
    alike = _alike(flow.moves, np.median(flow.moves[inside], axis=0))
    members = free & alike & grown(mover.mask, REACH_PX)[flow.at]
    return members if members.sum() >= 2 else None


def _world_error(step: Step, world: Flow, nearness: Array, streaming: Array) -> Array:
    """With each pixel far away, or as near as the still points about it, whichever fits better."""
    (rows, columns), (width, height) = world.at, step.plane.size
    sums, weights = np.zeros((height // 4 + 1, width // 4 + 1, 2), np.float32), np.square(streaming[world.at]).sum(1)
    np.add.at(sums, (rows // 4, columns // 4), np.c_[nearness * weights, weights])
    total, weight = cv2.split(cv2.GaussianBlur(sums, (0, 0), 2))
    smooth = cv2.resize(cv2.merge([total / (weight + 1e-3)] * 2), (width, height))
    return np.minimum(step.far_error, step.error(warped(step.far, step.plane.pixels - streaming * smooth)))


def _outline(step: Step, own: Flow, old: Mover | None, world_error: Array, body: Array) -> Mover:
    move = np.median(own.moves, axis=0)
    sources = shifted(step.far_sources, move)
    error = step.error(warped(step.earlier, sources))
    # What it has just uncovered has changed too. Only a place that it covers in both frames is surely its own.
    other = np.minimum(world_error, warped(world_error, shifted(step.plane.pixels, move)))
    allowed = step.noise + float(0.15 + 0.08 * np.hypot(*move)) ** 2 * step.steepness
    odds = np.clip((other - error) / (2 * allowed), -1, 1)
    odds[error > 3 * allowed] = -1
    odds *= step.plane.shows(sources)
    near = np.zeros(step.grey.shape, bool)
    near[own.at] = True
    near = grown(near, REACH_PX)
    if old:
        # While it stands, nothing tells it from the world, so what was known is kept.
        kept = 1 - 0.2 * min(math.hypot(*move) / (2 * SLOWEST_PX), 1) ** 2
        odds = np.clip(kept * warped(old.odds, sources) + odds, -3, 3)
        near |= grown(old.mask, 2)
    inside = core((odds > 0.5) & near & ~body)
    return Mover(move, odds, filled(step.grey, inside, (odds < -0.3) | ~grown(inside, 6) | body, with_outline=True), 0)


def _width(step: Step, mask: Array) -> float:
    """Along the horizon, as a share of the picture's."""
    sideways = bool(abs(step.up[0]) > abs(step.up[1]))
    return cv2.boundingRect(mask.view(np.uint8))[2 + sideways] / step.plane.size[0]


def _is_ground(step: Step, mover: Mover) -> bool:
    """It seems odd whenever the direction of travel is mistaken: all across the view, or as it streams out."""
    mask, (across, down) = mover.mask, mover.move
    if (step.plane.rays[mask] @ step.up).max() > -GROUND_DIP:
        return False
    leaves = mask[:, -int(across > 0)].any() if abs(across) > abs(down) else mask[-int(down > 0)].any()
    return bool(leaves) or _width(step, mask) > GROUND_WIDTH


class Movers:
    def __init__(self) -> None:
        self.all: list[Mover] = []

    def carry(self, step: Step) -> Array:
        """Move each one's mask on as it was going. Returns the pixels that they then cover."""
        covered = np.zeros(step.grey.shape, bool)
        for index, mover in enumerate(self.all):
            mask = warped(mover.mask.view(np.uint8), shifted(step.far_sources, mover.move)).view(bool)
            self.all[index] = mover._replace(mask=mask)
            covered |= mask & (_width(step, mask) < COMPACT)
        return covered

    def _gather(self, flow: Flow, odd: Array, free: Array) -> Iterator[tuple[Mover | None, Array]]:
        """Each known or new thing and its points, which are taken out of `free`."""
        for mover in self.all:
            if (members := _members(flow, mover, free)) is not None:
                free &= ~members
                yield mover, members
        for members in _new_groups(flow, odd, free):
            free &= ~members
            yield None, members

    def see(self, step: Step, flow: Flow, travel: Travel, body: Array) -> None:
        nearness, still = travel.explain(step, flow)
        if step.joints_rad_s > SWING_RAD_S:
            # The lens is off the joints' axes, so as they swing, near parts of the robot show parallax.
            still |= grown(body, BODY_REACH_PX)[flow.at]
        free, believed = np.ones(len(still), bool), []
        for old, members in self._gather(flow, ~still, free):
            news = min(((members & ~still).sum() - ODD_SHARE * members.sum()) / 2 - 0.5, 3)
            # A thing that has shown itself may well go on in a way that travel could explain.
            doubt = -0.3 if old and old.is_sure else -2
            if (belief := min((old.belief if old else 0) + max(news, doubt), SUREST)) > 0:
                believed.append((belief, old, flow.part(members)))
        self.all = []
        if believed:
            world_error = _world_error(step, flow.part(still & free), nearness[still & free], travel.streaming)
            for belief, old, own in sorted(believed, key=lambda each: -each[0])[:MOST_MOVERS]:
                mover = _outline(step, own, old, world_error, body)
                if mover.mask.any() and (travel.stands or not _is_ground(step, mover)):
                    self.all.append(mover._replace(belief=belief))
