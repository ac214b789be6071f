"""Finds the robot's own body in the picture, by how it answers to the rig's motion over time."""

import cv2
import numpy as np

from controller.agency.carrier import Carrier
from controller.agency.plane import NO_SHIFT, filled, grown, warped, window_mean
from controller.agency.step import Step
from controller.agency.travel import Travel
from controller.learning.model import Array
from rtcore.places import places

MAP_SIDE, MAP_LENS = 1024, (100.0, 0.25)  # stereographic, at 0.6 degrees a cell, out to 137 degrees
SURE, SUREST = 6.0, 20.0  # log odds
FRAME_S = 1 / 30


def _attached(parts: Array) -> Array:
    """The robot reaches into the picture from outside it. An island is scenery that has kept pace by chance."""
    count, found = cv2.connectedComponents(parts.view(np.uint8))
    reaches, numbers = np.zeros(count, bool), np.asarray(found, np.int32)
    reaches[numbers[[0, -1]]] = reaches[numbers[:, [0, -1]]] = True
    return np.asarray(reaches.take(numbers) & parts)


class Attachment:
    """What is fixed to one link. Its evidence is kept by direction on that link, so it outlasts a look away."""

    def __init__(self) -> None:
        self._odds = np.zeros(MAP_SIDE * MAP_SIDE, np.float32)

    def see(self, step: Step, on_link: Array, predicted: Array, spared: Array) -> Array:
        """Log odds for each pixel. `predicted` is the earlier frame as it would look now if all were on the link."""
        error = step.error(predicted)
        favour = np.clip((step.far_error - error) / (2 * step.allowed), -1.5, 1)
        news = np.where(error > 4 * step.allowed, np.float32(-1), favour) * (step.shown & ~spared)
        at = places(step.plane.rays, on_link[None], NO_SHIFT, MAP_LENS, (MAP_SIDE / 2,) * 2)
        whole = np.clip(at, 0, MAP_SIDE - 1).astype(np.int32)
        cells = whole[..., 1] * MAP_SIDE + whole[..., 0]
        self._odds[cells] = odds = np.clip(self._odds[cells] + news * min(step.gap_s / FRAME_S, 2), -SUREST / 2, SUREST)
        return window_mean(odds)


class OwnBody:
    def __init__(self, has_joints: bool) -> None:
        self._base, self._camera, self._carrier = Attachment(), Attachment() if has_joints else None, Carrier()

    def see(self, step: Step, travel: Travel, others: Array) -> Array:
        """The body's pixels. `others` marks movers and targets, which stand still in a picture that follows them."""
        with_base = warped(step.earlier, step.plane.sources(step.base_turns))
        odds = self._base.see(step, step.on_base, with_base, np.zeros_like(others))
        if self._camera:
            odds = np.maximum(odds, self._camera.see(step, np.eye(3), step.earlier, others))
        inside, outside = grown(odds > SURE, -1), odds < -SURE / 4
        if (carried := self._carrier.see(step, travel)) is not None:
            inside |= carried
            outside &= ~grown(carried, 2)
        return _attached(filled(step.grey, inside, outside, with_outline=False)) if inside.any() else inside
