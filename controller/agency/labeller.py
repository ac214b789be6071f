"""Labels each part of a frame as the world, the robot's own body or an independent mover."""

import cv2
import numpy as np

from controller.agency.flow import measure_flow
from controller.agency.labels import Label, Labels, largest_share
from controller.agency.movers import Movers
from controller.agency.own_body import OwnBody
from controller.agency.plane import Plane, grown
from controller.agency.step import Moment, Step
from controller.agency.travel import Travel
from controller.gaze.tracker import Box
from controller.gaze.view import Seen, View
from controller.learning.model import Array
from controller.targets.spot import Spot
from rtcore.slip import Slip

LONGEST_GAP_S = 0.25


class Labeller:
    """It serves one calibration. `view` reads the rig's model and the tick's history."""

    def __init__(self, view: View, grid: tuple[int, int], has_joints: bool) -> None:
        self.view, self._grid, self._plane = view, grid, Plane(view.size, view.lens)
        self._body, self._travel, self._movers = OwnBody(has_joints), Travel(), Movers()
        self._last: Moment | None = None

    def see(self, seen: Seen, slip: Slip | None, target: Box | None) -> Labels | None:
        """`slip` is from the last frame that this saw, if it can be trusted. A first frame has no labels."""
        self._plane.fit(self.view.lens)
        last, self._last = self._last, Moment.of_frame(self.view, seen.t, self._plane.grey(seen.image))
        if not (last and 0 < seen.t - last.t < LONGEST_GAP_S):
            self._movers = Movers()
            return None
        step = Step(self._plane, self.view, last, self._last, slip)
        moving = self._movers.carry(step)
        body = self._body.see(step, self._travel, moving | self._plane.covered_by(target))
        flow = measure_flow(step, grown(step.shown & ~body, -2))
        self._travel.see(step, flow, moving[flow.at])
        self._movers.see(step, flow, self._travel, body)
        return self._labels(seen.t, body)

    def _spot(self, mask: Array) -> Spot:
        shrink, moments = self._plane.shrink, cv2.moments(mask.view(np.uint8))
        x, y = ((moments[name] / moments["m00"] + 0.5) * shrink - 0.5 for name in ("m10", "m01"))
        _, _, width, height = cv2.boundingRect(mask.view(np.uint8))
        return Spot(x, y, width * shrink, height * shrink, 1)

    def _labels(self, t: float, body: Array) -> Labels:
        pixels = body * np.uint8(Label.BODY)
        masks = sorted((each.mask for each in self._movers.all if each.is_sure), key=np.count_nonzero, reverse=True)
        for mask in masks:
            pixels[mask] = Label.MOVER
        cells = largest_share([pixels == int(label) for label in Label], self._grid)
        return Labels(t, self.view.size, pixels, cells, tuple(map(self._spot, masks)))
