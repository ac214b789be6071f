"""The vision side of the controller: from each frame to slip, and from slip to new orders for the tick."""

import math
from typing import Any

import numpy as np

from controller.learning.backlog import Backlog
from controller.learning.calibrator import Calibrator
from controller.learning.coach import Coach
from controller.learning.extension import Extension
from controller.learning.gravity import Gravity
from controller.learning.memory import Memory
from controller.learning.model import Array, Unknowns, fields
from controller.learning.optokinetic import Optokinetic
from controller.learning.posture import arrange, is_upright
from controller.learning.pushes import Feeling, Pushes, position_misses
from controller.learning.rotations import rotation_matrix, rotation_vector
from controller.learning.threads import one_blas_thread
from controller.learning.toolkit import gyro_differs
from controller.learning.window import TRUSTED, Motions, Sighting
from controller.learning.witness import FrozenCamera, Swings
from controller.parameters import Settings
from rtcore.core import Core
from rtcore.orders import Activity
from rtcore.rig import Chain
from rtcore.ring import Ring
from rtcore.slip import Slip, SlipDetector

EARLIEST_FRAME_S, OLDEST_FRAME_S = 0.3, 1.0  # how far a stamp may be from the last tick
LONGEST_GAP_S = 0.25
FLAT_S = 0.5  # a gyro that has not changed for this long was flat when the latest frames were exposed
SETTLE_S = 0.7  # a servo that was told to move longer ago has stopped, in the frames too
SLIP_COLUMNS = "t", "x", "y", "z", "confidence"  # rates in rad/s about the camera's axes, on the gyro's clock


class Learner:
    def __init__(
        self,
        chain: Chain,
        core: Core,
        orders: Any,
        settings: Settings,
        slips: Ring,
        size: tuple[int, int],
        memory: Memory | None = None,
    ) -> None:
        self._chain, self._history, self._orders, self._settings = chain, core.history, orders, settings
        self.detector = SlipDetector(*size)
        self.calibrator = Calibrator(Unknowns(chain, size[0]), core.history, size[1], memory)
        self.optokinetic = Optokinetic(core.history, orders["correction"])
        self.coach = Coach(chain, core, orders)
        self.gravity, self.camera, self.pushes = Gravity(), FrozenCamera(), Pushes()
        trials = Backlog(chain, core.history, size[1])
        self.extension = Extension(self.calibrator, trials, memory and memory.toolkit)
        self.gyro_stuck = self._was_stuck = self._textured = False  # `gyro_stuck` as the picture shows it
        self._swings: Swings | None = None
        self._sound_bias = self.optokinetic.bias
        self.camera_roll: float | None = None
        self.slip: Slip | None = None  # into the last frame, if it can be trusted
        self.seen_s = self._unseen_s = -math.inf
        self._published = self._acting = self.calibrator.model
        self._known = 0
        self._first_tick = 0.0
        self._stale = self._in_step = self._probing = self.wants_restart = False
        self.size, self.memory = size, memory  # others may read `memory` at any time; it is replaced, never changed
        self._slips, self.has_seen = slips, False
        if memory:
            with one_blas_thread():
                self._publish_model()
        self._give_orders()

    @property
    def tool(self) -> int:
        """The number of the one that is fitted, or 0."""
        toolkit = self.extension.toolkit
        return toolkit.present.number if toolkit and self._settings.values["self.tools"] and self._known else 0

    def reconsider(self) -> None:
        """Apply the settings anew with the next frame."""
        self._stale = True

    def see(self, t: float, image: Array) -> bool:
        """Learn from a frame, and update the orders. False if it is an old one, or its stamp makes it unusable."""
        now, self.has_seen, self.slip = self._history.latest(), True, None
        if now is not None and now["first_tick"] != self._first_tick:
            self._first_tick, self.seen_s = now["first_tick"], -math.inf
            self.calibrator.backlog.clear()
            self.extension.pause()
            self.pushes.reset()
            self.optokinetic.restart(self.optokinetic.bias)
        if now is None or not (t > self.seen_s + 1e-3 and -EARLIEST_FRAME_S < now["t"] - t < OLDEST_FRAME_S):
            self.detector.update(image)  # which refuses an image that is wrong in itself
            self._in_step = False
            return False
        if self.wants_restart:
            self.camera = FrozenCamera()
        # A covered lens or a bare wall may give equal frames too, and has a name of its own.
        if self.camera.check(image, now) and self._textured:
            return False
        slip = self._measure(t, image, now)
        self._textured = slip.detail > 0
        with one_blas_thread():
            self._learn(t, slip, now)
        return True

    def _expected_turn(self, t: float) -> Array:
        offset_s = self._orders["model"]["offset_s"]
        before, after = (self.optokinetic.camera_at(stamp + offset_s) for stamp in (self.seen_s, t))
        return rotation_vector(before.T @ after)

    def _measure(self, t: float, image: Array, now: Any) -> Slip:
        if self._known < 3 or t - self.seen_s > LONGEST_GAP_S or not now["gyro_whole"]:
            return self.detector.update(image)
        expected = self._expected_turn(t)
        tolerance = 2 * self.calibrator.model_error_rad.max() + 0.1 * math.hypot(*expected)
        return self.detector.update(image, expected, tolerance)

    def _learn(self, t: float, slip: Slip, now: Any) -> None:
        calibrator, orders = self.calibrator, self._orders
        if self.wants_restart:
            self.wants_restart = False
            calibrator.restart(asked=True)
        calibrator.may_move = orders["mode"] != Activity.FIXED
        gap_s = t - self.seen_s if self._in_step else math.inf
        trusted = gap_s < LONGEST_GAP_S and slip.confidence >= TRUSTED
        offset_s = float(orders["model"]["offset_s"])
        saccading = self._history.saccading(t + offset_s - min(gap_s, LONGEST_GAP_S), t + offset_s)
        self._check_gyro(t, slip if trusted and not saccading else None, now)
        pushed = self._settings.values["self.pushes"] and self._is_pushed(t, slip if trusted else None, saccading, now)
        sighting, stopped = Sighting(t, slip, trusted, saccading), orders["keep"] or orders["halt"] or self.gyro_stuck
        if stopped or pushed:
            calibrator.pause()
        else:
            calibrator.see(sighting)
        if not self._settings.values["self.tools"]:
            self.extension.pause()
        elif stopped:
            self.extension.pause()
            self.extension.probe.put_off(sighting)
        else:
            self._know_again(sighting)
        rates = [angle / gap_s for angle in slip.rotation]
        self._slips.push_sample(t + offset_s, (*rates, slip.confidence * (gap_s < LONGEST_GAP_S)))
        self.seen_s, self._in_step, self.slip = t, True, slip if trusted else None
        if self._stale or calibrator.model is not self._published or calibrator.known.shape[1] != self._known:
            self._publish_model()
        exposed_s = t + float(orders["model"]["offset_s"])
        # Limp joints may be anywhere, so the picture says nothing of the gyro.
        limp = now["activity"] == Activity.RELAX or orders["halt"]
        telling = now["gyro_whole"] and not self.gyro_stuck and not limp
        if saccading or pushed:
            # What the servo model got wrong on the way says nothing of the gyro.
            self.optokinetic.accept_attitude()
        elif self._known and telling and self.optokinetic.due(exposed_s):
            self._remove_drift(exposed_s, slip, now)
        if self._probing or self.extension.probe.share:
            self._probing = self.extension.probe.share > 0
            # The reflex counters a turn that is added to the attitude, and so makes it.
            turn = self.extension.probe.turn(self.optokinetic.camera_at(now["t"]))
            orders["correction"] = self.optokinetic.correction + turn * bool(self._chain.joints)
        if self._known and self._chain.joints and self.coach.review(now):
            calibrator.restart()
        self._give_orders()

    def _is_pushed(self, t: float, slip: Slip | None, saccading: bool, now: Any) -> bool:
        calibrator, loop, count = self.calibrator, self.optokinetic, len(self._chain.joints)
        if not (calibrator.has_model and now["gyro_whole"] and now["activity"] != Activity.RELAX) or self.gyro_stuck:
            self.pushes.reset()
            return False
        if saccading or self._orders["halt"]:
            self.pushes.interrupt()
        model = fields(self._acting)
        records = self._history.between(min(t + model["offset_s"], now["t"]) - 2 * LONGEST_GAP_S, now["t"])
        seen, own = np.zeros(3), np.zeros(6)
        if slip:
            times = np.array([self.seen_s, t]) + model["offset_s"]
            gyro = np.diff([np.interp(times, records["gyro_t"], angle) for angle in records["gyro_angle"].T])[:, 0]
            own = np.append(self._expected_turn(t), gyro - loop.bias * (t - self.seen_s))
            seen = slip.rotation - own[:3]
        feeling = Feeling(t, seen, own, position_misses(model, records, count), loop.bias)
        slop_rad = float((model["backlash"] + model["dead_band"])[:count].max(initial=0))
        if pushed := self.pushes.feel(feeling, slop_rad, self._known == 3):
            loop.bias = self.pushes.bias_before
            self._orders["gyro_bias"] = loop.bias
        elif self.pushes.drifts:
            loop.doubt_bias()
        return pushed

    def _know_again(self, sighting: Sighting) -> None:
        if (found := self.extension.see(sighting)) and (toolkit := self.extension.toolkit):
            model = self.calibrator.unknowns.bounded(toolkit.model(found))
            self.calibrator.return_to(Memory(self.size, model, found.covariance, found.known, self.calibrator.bias))
            self.optokinetic.accept_attitude()
            if gyro_differs(model, self._acting, found.known):
                self.gravity = Gravity()
                self.optokinetic.restart(self.calibrator.bias)
            self.pushes.reset()
            self._stale = True

    def _check_gyro(self, t: float, slip: Slip | None, now: Any) -> None:
        """Catch a gyro that has stuck at about its bias, which the tick cannot tell from one at rest."""
        calibrator, loop = self.calibrator, self.optokinetic
        if not now["gyro_repeated_s"] and not self._was_stuck:
            self._sound_bias = loop.bias
        if now["gyro_repeated_s"] < FLAT_S:
            self._swings, self.gyro_stuck = None, False
        elif slip and not (self.gyro_stuck or calibrator.babbling or now["activity"] == Activity.RELAX):
            self._swings = self._swings or Swings()
            self.gyro_stuck = self._swings.add(t, slip.rotation - self._expected_turn(t), self._slop(now))
            if self._swings.begun and calibrator.has_model:
                calibrator.backlog.clear()
        stuck = self.gyro_stuck or bool(now["gyro_stuck"])
        if self._was_stuck and not stuck:
            # The loop has blamed the bias for what the gyro missed, and the attitude has lost the vertical.
            loop.restart(self._sound_bias)
        self._was_stuck = stuck

    def _slop(self, now: Any) -> Array:
        """How far the joints may lately have turned the camera about each axis without the model knowing."""
        count, model = len(self._chain.joints), fields(self._acting)
        moved = np.ptp(self._history.between(now["t"] - SETTLE_S, math.inf)["command"][:, :count], axis=0) > 0
        if moved.any() and not self.calibrator.has_model:
            return np.full(3, math.inf)
        _, effects = self._chain.pose(self._acting, now["shaft"])
        return np.asarray(moved * (model["backlash"] + model["dead_band"])[:count] @ np.abs(effects))

    def _give_orders(self) -> None:
        calibrator, orders = self.calibrator, self._orders
        if calibrator.has_model:
            bias = self.optokinetic.bias
            estimate = calibrator.model, calibrator.covariance, calibrator.known
            self.memory = Memory(self.size, *estimate, bias, toolkit=self.extension.toolkit)
        else:
            self.memory = None
        orders["fault"] = calibrator.trouble is not None or self.gyro_stuck
        orders["gyro_known"] = calibrator.known.size > 0
        orders["joints_known"] = calibrator.has_model and len(self._chain.joints) > 0
        orders["babble_lease"] = orders["babble_lease"] + 1 if calibrator.babbling else 0

    def _publish_model(self) -> None:
        calibrator, loop = self.calibrator, self.optokinetic
        known, self._published = calibrator.known.shape[1], calibrator.model
        retune, self._stale = self._stale or known != self._known, False
        calibrator.use_rbf = bool(self._settings["reflex.rbf"])
        if calibrator.has_model:
            acting = calibrator.model.copy()
            view = fields(acting)
            view["gyro"] = view["gyro"] @ calibrator.known @ calibrator.known.T
            if not calibrator.use_rbf:
                view["linkage"], view["gyro_bend"] = 0, 0
            if known == self._known:
                # The network's level at rest is as good as a bias, and the loop has already allowed for the old one.
                old, new = (self._chain.straighten(model, loop.bias)[0] for model in (self._acting, acting))
                loop.bias = loop.bias + new - old
            else:
                loop.restart(calibrator.bias)
            self._acting = acting
            self._orders["model"], self._orders["gyro_bias"], self._orders["gravity_up"] = view, loop.bias, loop.up
            self._arrange()
            self.detector.set_lens(math.exp(view["log_focal_px"]), float(view["barrel"]))
            if retune:
                self.coach.tune()
        self._known = known

    def _on_base(self, in_world: Array) -> Array:
        now = self._history.latest()
        turn, _ = self._chain.pose(self._acting, now["shaft"])
        return np.asarray(rotation_matrix(turn) @ self.optokinetic.camera_at(now["t"]).T @ in_world)

    def _arrange(self) -> None:
        up = self._on_base(self.optokinetic.up) if self.optokinetic.up.any() else None
        turn = self._settings["picture.turn"]
        self.camera_roll = arrange(self._orders, self._chain, self._acting, up, 0 if turn == "auto" else float(turn))

    def _suits(self, up: Array) -> bool:
        return is_upright(self._chain, self._acting, self._on_base(up))

    def _weigh(self, now: Any) -> None:
        loop = self.optokinetic
        had_gravity = loop.up.any()
        if (felt := self.gravity.weigh(now["t"], now["force"], now["forces"], loop.up, self._suits)) is not None:
            loop.weigh(felt)
        elif had_gravity and not self.gravity.believed:
            loop.forget_up()
        if loop.up.any() != had_gravity:
            self._arrange()

    def _remove_drift(self, t: float, slip: Slip, now: Any) -> None:
        loop, orders = self.optokinetic, self._orders
        loop.advance(t, orders["model"]["gyro"])
        if self._settings["reflex.optokinetic"] and slip.confidence >= TRUSTED:
            loop.look(t, self.detector, self.calibrator.model_error_rad)
        elif not 0 <= t - self._unseen_s < 1:
            self._unseen_s = t
            motions = Motions.from_records(self._history.between(t - 1, t), 0)
            if not motions.stirred_directions(t - 1, t).size:
                loop.stand_still(self._chain.straighten(self._acting, motions.gyro_turns(np.array([t - 1, t]))[0])[0])
        if self._known == 3:
            self._weigh(now)
        orders["correction"], orders["gyro_bias"], orders["gravity_up"] = loop.correction, loop.bias, loop.up
