"""Files each lasting change of the rig as a tool, and knows a configuration again from a second of motion."""

import math
from collections import defaultdict, deque
from typing import NamedTuple

import numpy as np

from controller.learning.backlog import Backlog
from controller.learning.calibrator import Calibrator
from controller.learning.model import Array, fields
from controller.learning.probe import Probe
from controller.learning.surprise import smoothed
from controller.learning.toolkit import LEAST_ZOOM, Configuration, Toolkit, apart
from controller.learning.window import Sighting, Window

PROVEN_S = 12.0  # a change takes some seconds to be noticed, and may spoil the model meanwhile
YOUNG_S = 20.0
TRY_EVERY_S, TRIAL_S = 0.15, 0.9
CHANCE, SURE = 0.15, 1.5  # leads, in the log of the product of the three axes' errors
NOISE_RAD = 5e-5
PLAIN = 3.0  # a zoom is measured only on motion that is this many times the error


class Snapshot(NamedTuple):
    t: float
    model: Array
    covariance: Array
    known: Array


class Trial(NamedTuple):
    error: float
    zoom: float | None  # the log of the picture's motion over the forecast, if that is plain
    log_focal_px: float

    def lead_over(self, present: "Trial") -> float:
        """Among errors of the servos alone, the widest lens would always seem the best, so a lens needs a zoom."""
        zoom = self.log_focal_px - present.log_focal_px if self.zoom is None else self.zoom
        return math.log(present.error / self.error) - CHANCE if abs(zoom) < LEAST_ZOOM else -math.inf

    @classmethod
    def of(cls, window: Window, model: Array) -> "Trial":
        seen = window.compare(model)
        forecast, misses = (smoothed(window.centred(each)) for each in (seen.turns[:, 0], seen.misses))
        log_focal_px = float(fields(model)["log_focal_px"])
        # Models with different lenses must be compared in pixels.
        error = np.prod(misses.std(axis=0) + NOISE_RAD) * math.exp(2 * log_focal_px)
        forecast, measured = forecast[:, :2].ravel(), (forecast + misses)[:, :2].ravel()
        ratio = forecast @ measured / (forecast @ forecast + 1e-18)
        plain = ratio > 0 and measured.std() > PLAIN * (measured - ratio * forecast).std()
        return cls(float(error), math.log(ratio) if plain else None, log_focal_px)


class Extension:
    def __init__(self, calibrator: Calibrator, backlog: Backlog, toolkit: Toolkit | None) -> None:
        self._calibrator, self._backlog, self.toolkit = calibrator, backlog, toolkit
        self.probe = Probe(wanted=toolkit is not None)  # a lens may have been changed while the power was off
        self._snapshots = deque[Snapshot]()
        self._young_until_s = self._tried_s = -math.inf
        self._calibrations, self._leads = 0, defaultdict[int, float](float)

    def pause(self) -> None:
        self._backlog.clear()
        self.probe.interrupt()

    def see(self, sighting: Sighting) -> Configuration | None:
        """The configuration to return to, if the rig has just shown itself to be in one."""
        calibrator, probe = self._calibrator, self.probe
        # A saccade's errors are small beside those of another lens or a reversed joint.
        self._backlog.add(sighting._replace(saccading=False))
        self._file(now_s := self._backlog.elapsed_s)
        if not (toolkit := self.toolkit) or calibrator.asked:
            return None
        if calibrator.may_move:
            probe.see(sighting, now_s, wary=len(toolkit.configurations) > 1)
        else:
            probe.put_off(sighting)
        if not calibrator.has_model:
            probe.cancel()
        if probe.share < 1 and (len(toolkit.configurations) < 2 or now_s < self._tried_s + TRY_EVERY_S):
            return None
        self._tried_s = now_s
        return self._try(toolkit, last_chance=probe.share >= 1)

    def _try(self, toolkit: Toolkit, last_chance: bool) -> Configuration | None:
        """Each rival's lead is summed for as long as it lasts, so that a small difference tells in the end."""
        calibrator, leads = self._calibrator, self._leads
        model = calibrator.model if calibrator.known.size else toolkit.model(toolkit.present)
        if not (window := self._backlog.latest(fields(model)["offset_s"] + 0.03, TRIAL_S)):
            return None
        present = Trial.of(window, model)
        for rival in toolkit.configurations[1:]:
            lead = Trial.of(window, toolkit.model(rival)).lead_over(present)
            leads[rival.number] = max(leads[rival.number] + (3 * lead if last_chance else min(lead, 0.6 * SURE)), 0)
        leads[toolkit.present.number] = 0
        best = max(toolkit.configurations, key=lambda each: leads[each.number])
        if leads[best.number] > SURE:
            self.toolkit, self._young_until_s = toolkit.taking_up(best), -math.inf
            self._snapshots.clear()
            leads.clear()
            # The lens was judged by that of a young model, which may be far out.
            self.probe.wanted |= calibrator.has_model and not calibrator.is_settled
            return best
        if last_chance and abs(present.zoom or 0) > 1.3 * LEAST_ZOOM:
            calibrator.restart()
        return None

    def _file(self, now_s: float) -> None:
        calibrator, snapshots = self._calibrator, self._snapshots
        if not calibrator.is_settled:
            snapshots.clear()
        elif not snapshots or now_s > snapshots[-1].t + 1:
            snapshots.append(now := Snapshot(now_s, calibrator.model, calibrator.covariance, calibrator.known))
            proven = snapshots.popleft() if now_s > snapshots[0].t + PROVEN_S else None
            self.toolkit = self._filed(self.toolkit or Toolkit(now.model, ()).learnt(0, *now[1:]), now, proven)

    def _filed(self, toolkit: Toolkit, now: Snapshot, proven: Snapshot | None) -> Toolkit:
        kept, calibrations = toolkit.configurations, self._calibrator.calibrations
        gaps = [apart(now.model, toolkit.model(each), min(now.known, each.known, key=np.size)) for each in kept]
        if min(gaps) < min(1, gaps[0] - 0.2) or (min(gaps[1:], default=1) < 0.5 and now.t < self._young_until_s):
            self._young_until_s = -math.inf
            return toolkit.taking_up(kept[1 + int(np.argmin(gaps[1:]))])
        if now.t < self._young_until_s and calibrations == self._calibrations:
            return toolkit.learnt(toolkit.present.number, *now[1:])
        if gaps[0] > 1:
            self._young_until_s, self._calibrations = now.t + YOUNG_S, calibrations
            return toolkit.learnt(max(each.number for each in kept) + 1, *now[1:])
        if proven and proven.t > self._young_until_s and apart(now.model, proven.model, proven.known) < 0.4:
            return toolkit.learnt(toolkit.present.number, *proven[1:])
        return toolkit
