"""The life of the rig model: babble, a first fit, the gyro once the base moves, then refinement for ever.

It is written as one coroutine that gets a slice of work with each frame, so that no frame waits for a whole fit
and a run repeats exactly.
"""

import math
from collections.abc import Generator, Iterator
from typing import TypeVar

import numpy as np

from controller.learning.backlog import Backlog
from controller.learning.belief import Belief
from controller.learning.diagnosis import Trouble, diagnose_babble, is_brisk, misfit
from controller.learning.evidence import size_of
from controller.learning.first_guess import OFFSETS_S, guess_from_babble, guess_gyro
from controller.learning.memory import Memory
from controller.learning.model import Array, Unknowns, fields
from controller.learning.surprise import Surprise
from controller.learning.window import Sighting, Window
from rtcore.fault import Fault
from rtcore.history import History

T = TypeVar("T")
Task = Generator[None, None, T]

BABBLE_S = 6.0
MOST_BABBLES = 3
CERTAIN_AXIS = 0.04
WINDOW_S = 2.0
YOUNG_WINDOWS = 4  # the first moving windows are fitted together with the babble, and only then let go
MOST_GYRO_FAILURES = 5
CHANGED = 0.15  # a lasting error of this share of the motion calls for new babble
RETRY_S = {Fault.DARK: 2.0, Fault.BLANK: 2.0, Fault.INTERRUPTED: 10.0}
LONG_RETRY_S = 120.0


class Calibrator:
    def __init__(self, unknowns: Unknowns, history: History, height_px: int, memory: Memory | None = None) -> None:
        self.unknowns, self.backlog = unknowns, Backlog(unknowns.chain, history, height_px)
        self.model = unknowns.start  # the one to act on; replaced, never changed in place
        self.bias = np.zeros(3)
        self.model_error_rad = np.full(3, 0.002)  # of the camera's modelled attitude
        self.calibrations = 0
        self.use_rbf = True
        self.may_move = True  # unasked, once it has been calibrated
        self.asked = False
        self._forget()
        self._life = self._recall(memory) if memory else self._live()

    def _forget(self) -> None:
        self.has_model = self.babbling = self.is_settled = False
        self.covariance = np.empty(0)  # of the model in use
        self.known = np.zeros((3, 0))  # the gyro directions to act on
        self.belief = Belief(self.unknowns, self.unknowns.start)
        self.trouble: Trouble | None = None

    @property
    def has_joints(self) -> bool:
        return self.has_model or not self.unknowns.count

    @property
    def deferred(self) -> bool:
        """Whether the joints need learning again, but must stay still."""
        return not (self.has_joints or self.may_move or self.asked) and self.calibrations > 0

    def see(self, sighting: Sighting) -> None:
        if self.babbling and self.deferred:
            self.restart()
        self.backlog.add(sighting)
        try:
            next(self._life)
        except np.linalg.LinAlgError:
            self._life = self._live(Trouble(Fault.POOR_FIT))

    def restart(self, asked: bool = False) -> None:
        self.asked |= asked
        self._forget()
        self._life = self._live()

    def return_to(self, memory: Memory) -> None:
        """Act on a model that was learnt before, at once."""
        self._forget()
        self.backlog.clear()
        self._life = self._recall(memory)

    def pause(self) -> None:
        """Call in place of `see` while the joints may not move, lest a babble that never happened be learnt from."""
        self.backlog.clear()
        if not self.has_joints:
            self.restart()

    def _recall(self, memory: Memory) -> Iterator[None]:
        self.belief = Belief.recalled(self.unknowns, memory.model, memory.covariance)
        self.model, self.covariance, self.known, self.bias = memory.model, memory.covariance, memory.known, memory.bias
        self.has_model, self.calibrations = True, self.calibrations + 1
        return self._live_on()

    def _live_on(self) -> Iterator[None]:
        trouble = None if self.known.size else (yield from self._learn_gyro([]))
        if not trouble:
            yield from self._keep_learning()
        yield from self._live(trouble)

    def _live(self, trouble: Trouble | None = None) -> Iterator[None]:
        while True:
            self._forget()
            if trouble:
                self.trouble = trouble
                self.asked &= trouble.fault in RETRY_S
                yield from self._wait(RETRY_S.get(trouble.fault, LONG_RETRY_S))
            yield from self._await_view()
            babbles: list[Window] = []
            trouble = (yield from self._learn_joints(babbles)) or (yield from self._learn_gyro(babbles))
            if not trouble:
                yield from self._keep_learning()

    def _wait(self, seconds: float) -> Task[None]:
        until_s = self.backlog.elapsed_s + seconds
        while self.backlog.elapsed_s < until_s:
            yield

    def _poor_view(self) -> Trouble | None:
        if self.backlog.view_is_good:
            return None
        return Trouble(Fault.DARK if self.backlog.brightness < 30 else Fault.BLANK)

    def _await_view(self) -> Task[None]:
        """Nothing moves until there is a picture to learn from."""
        while True:
            yield from self._wait(0.3)
            if self.deferred:
                continue
            self.trouble = self._poor_view()
            if not self.trouble:
                return

    def _take_window(self, shortest_s: float, babbled: bool = False) -> Window | None:
        lead_s = fields(self.model)["offset_s"] + 0.03 if self.known.size else OFFSETS_S[-1]
        return self.backlog.take(lead_s, shortest_s, babbled)

    def _free(self, rbf: bool) -> Array:
        free = np.ones(len(self.unknowns.used), bool)
        free[self.unknowns.columns("linkage", "gyro_bend")] = rbf and self.use_rbf
        return free

    def _adopt(self, window: Window) -> None:
        self.model, self.known = self.belief.model.copy(), self.belief.known_directions()
        self.covariance = self.belief.covariance
        self.calibrations += not self.has_model
        self.has_model = True
        self.bias = window.bias(self.model, self.known)

    def _learn_joints(self, babbles: list[Window]) -> Task[Trouble | None]:
        """Babble until the joints are known, and leave the evidence in `babbles`."""
        if not self.unknowns.count:
            return None
        self.babbling, trouble = True, Trouble(Fault.INTERRUPTED)
        yield from self._wait(0.3)
        self.backlog.clear()
        for _ in range(MOST_BABBLES):
            for _ in range(round(BABBLE_S / 0.5)):
                yield from self._wait(0.5)
                if poor_view := self._poor_view():
                    return poor_view
            if not (window := self._take_window(0.6 * BABBLE_S, babbled=True)):
                continue
            babbles.append(window)
            yield from self._fit_babble(babbles)
            if verdict := diagnose_babble(babbles, self.belief.model):
                trouble, self.belief = verdict, Belief(self.unknowns, self.unknowns.start)
                babbles.clear()
                if verdict.fault is not Fault.POOR_FIT:
                    break
            elif self.belief.spread("axis").reshape(-1, 3).min(axis=1).max() < CERTAIN_AXIS:
                break
        if not babbles:
            return trouble
        self.babbling = self.asked = False
        self._adopt(babbles[-1])
        return None

    def _fit_babble(self, babbles: list[Window]) -> Task[None]:
        belief, free = self.belief, self._free(rbf=False)
        if len(babbles) == 1:
            seen_focal_px = math.exp(fields(self.model)["log_focal_px"])
            belief.model = yield from guess_from_babble(self.unknowns, babbles[0], seen_focal_px)
        if babbles[-1].gyro_moved and not fields(belief.model)["gyro"].any():
            # The babble drowned the base. Fitted from a wrong offset, a vibration could pass for its own next cycle.
            joints_only = free.copy()
            joints_only[self.unknowns.columns("gyro")] = False
            yield from belief.refine(babbles, joints_only, steps=8, rough_steps=4)
            belief.model = guess_gyro(self.unknowns, belief.model, babbles)
        yield from belief.refine(babbles, free, steps=16, rough_steps=4)

    def _next_moving_window(self) -> Task[Window]:
        while True:
            yield
            yield from self._wait(WINDOW_S + 0.1 - self.backlog.span_s)
            window = self._take_window(WINDOW_S / 2)
            if window and window.gyro_moved:
                straight, _ = self.unknowns.chain.straighten(self.belief.model, window.mean_reading)
                window.mean_rate = fields(self.belief.model)["gyro"] @ (straight - self.bias) * bool(self.known.size)
                return window

    def _learn_gyro(self, babbles: list[Window]) -> Task[Trouble | None]:
        young: list[Window] = []
        failures = 0
        while len(young) < YOUNG_WINDOWS or not self.known.size:
            window = yield from self._next_moving_window()
            young = [*young[-YOUNG_WINDOWS:], window]
            fresh = not self.known.size
            if fresh:
                self.belief.model = guess_gyro(self.unknowns, self.model, young)
                yield
            steps, rough_steps = (8, 2) if fresh else (2, 0)
            yield from self.belief.refine([*babbles, *young], self._free(rbf=False), steps, rough_steps)
            if not fresh or misfit(young, self.belief.model) < 0.5:
                self._adopt(window)
            elif is_brisk(window, window.motions.gyro_turns(window.stamps)):
                failures += 1
                if failures == MOST_GYRO_FAILURES:
                    return Trouble(Fault.GYRO_UNRELATED)
        self.belief.commit()
        return None

    def _keep_learning(self) -> Task[None]:
        """Returns when the rig has changed too much to follow."""
        surprise, self.is_settled = Surprise(), True
        while True:
            window = yield from self._next_moving_window()
            seen = window.compare(self.belief.model)
            misses = size_of(window.centred(seen.misses))
            self.model_error_rad += 0.3 * (misses + 1e-4 - self.model_error_rad)
            error = surprise.lasting_error(window, seen, fields(self.model)["offset_s"])
            if error > CHANGED or surprise.lens_changed(window, seen):
                return
            # The candidate has not seen this window, so this is a fair trial against the model in use.
            if np.prod(misses) < np.prod(size_of(window.centred(window.compare(self.model).misses))):
                self._adopt(window)
            if error:
                self.belief.loosen({"gyro": error / 2, "axis": error / 4})
            yield
            yield from self.belief.refine([window], self._free(rbf=True), steps=2)
            self.belief.commit()
