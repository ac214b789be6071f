"""The whole controller as one object that does no I/O and starts no thread."""

import math
import reprlib
import threading
from collections import deque
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from controller.agency.labels import Labels
from controller.agency.onlooker import Onlooker
from controller.calibration import Calibration, describe
from controller.dispatch import Dispatch
from controller.gaze.binocular import Binocular, Vergence
from controller.gaze.pointer import Pointer
from controller.gaze.view import Seen
from controller.keeping import KeepingCalls
from controller.learning.learner import SLIP_COLUMNS, Learner
from controller.learning.memory import Memory, dump_memory, parse_memory
from controller.learning.model import Array, Unknowns, fields
from controller.learning.pushes import Push
from controller.masks import Masks
from controller.parameters import PARAMETERS, Settings, give_order
from controller.picture.stage import Kind, Picture, Stage
from controller.pointing import MOTION, PointingCalls
from controller.status import Status, assess
from rtcore.fault import Ailment
from rtcore.joint import Joint
from rtcore.orders import Activity
from rtcore.parameter import Value
from rtcore.rig import Chain
from rtcore.ring import Ring
from rtcore.slip import SlipDetector

_MISTAKES = TypeError, ValueError, LookupError


def _wrong_time(call: str, t: object) -> TypeError:
    return TypeError(f"{call}: t comes first, and must be a time in seconds, not {type(t).__name__}")


def _misuse(call: str, t: object, name: str, values: object, error: Exception) -> Exception:
    """Worked out only once a sample has been refused, so that good ones pay for no check."""
    if not isinstance(t, Real):
        return _wrong_time(f"{call}(t, {name})", t)
    if isinstance(error, ValueError):
        return ValueError(f"{call}(t, {name}): {name}: {error}")
    return TypeError(f"{call}(t, {name}): {name} must be a sequence of numbers, not {reprlib.repr(values)}")


class Stabilizer(KeepingCalls, PointingCalls):
    """Give it samples and frames as they come, and ask it for commands at `rate_hz`.

    Joints are listed from the base outwards. `gyro_after` names the last joint that carries the gyro; by default
    the gyro is on the base. `add_frame` may run on a thread of its own for each camera.
    """

    def __init__(self, joints: Sequence[Joint], rate_hz: float = 500, gyro_after: str | None = None) -> None:
        super().__init__(Chain(joints, gyro_after))
        self._settings = Settings()
        self._dispatch = dispatch = Dispatch(self.chain, rate_hz)
        self.core, self._learning = dispatch.core, threading.Lock()
        self.slips = Ring(len(SLIP_COLUMNS), 2048)
        self.changes = deque[tuple[float, dict[str, Value]]](maxlen=256)  # the last tick's time, and all settings
        self._ailments: Sequence[Ailment] = ()
        self.trial_mode: str | None = None
        self._dropped_frames = 0
        self._masks, self._onlooker = Masks(), Onlooker()
        self.pointer = Pointer(self.chain, self.core, dispatch.sent, self._settings, dispatch.change)
        self.binocular = Binocular(self.chain, self.core.history, self.pointer, self._settings)
        rigid = self.chain.before_gyro == len(self.chain.joints)
        self.stage = Stage(self.core.history, dispatch.row, self._settings, rigid)
        self._send_settings()
        self._begin_learning(None)

    def _send_settings(self) -> None:
        with self._dispatch.changing() as orders:
            for parameter in PARAMETERS:
                if parameter.order:
                    give_order(orders, parameter, self._settings.values[parameter.name])
            orders["mode"] = Activity[self._mode.upper()]
            still = Activity.RELAX if self._limp else Activity.HOLD if self._goals is None else Activity.PARK
            orders["keep"] = still if self._keep else 0
            orders["park"][: len(self.chain.joints)] = self._goals or self._parks
            orders["halt"] = any(ailment.stops_the_joints for ailment in self._ailments)

    def _begin_learning(self, size: tuple[int, int] | None, memory: Memory | None = None) -> None:
        self._dispatch.begin_draft(afresh=True)
        orders = self._dispatch.draft
        # Until a lens is learnt, the digital stage must assume the one that slip is measured through.
        orders["model"] = fields((Unknowns(self.chain, max(size)) if size else Unknowns(self.chain)).start)
        orders["crossing_s"] = orders["heading_reach_rad"] = 1
        self._learner = size and Learner(self.chain, self.core, orders, self._settings, self.slips, size, memory)
        self._calibrations = int(memory is not None)
        self._onlooker.stop()
        self._masks.hide(None, None)
        self._apply_mask()
        with self.pointer.lock:
            self._dispatch.send_draft()
            self.pointer.begin(size, memory.looking if memory else {})

    def _apply_mask(self) -> None:
        if self._learner:
            self._learner.detector.set_mask(self._masks.usable(self._learner.size))

    @property
    def _mode(self) -> str:
        return self.trial_mode or str(self._settings.values["gaze.mode"])

    def get(self, name: str) -> Value:
        return self._settings[name]

    def set(self, name: str, value: Value) -> None:
        """Change a parameter. A bad name or value raises ValueError and changes nothing."""
        turn = self.get("picture.turn")
        self.binocular.check_setting(name, value)
        self._settings[name] = value
        if turn != self.get("picture.turn"):
            self.pointer.let_go()  # a look's angles were counted from the old up
        now = self.core.history.latest()
        self.changes.append((-math.inf if now is None else float(now["t"]), self.settings))
        self._send_settings()
        if self._learner:
            self._learner.reconsider()

    @property
    def settings(self) -> dict[str, Value]:
        """A copy of every parameter's value."""
        return dict(self._settings.values)

    def try_mode(self, mode: str | None) -> None:
        """Act in this gaze mode without changing the parameter, until called with None."""
        self.trial_mode = mode
        self._send_settings()

    def report(self, ailments: Sequence[Ailment]) -> None:
        """What is wrong with the devices now, worst first. While a gyro or servo is, it holds and does not learn."""
        if ailments != self._ailments:
            self._ailments = ailments
            self._send_settings()

    def add_gyro(self, t: float, rates: Sequence[float]) -> None:
        """Rates in rad/s about the sensor's own axes."""
        try:
            self.core.gyro.push_sample(t, rates)
        except _MISTAKES as error:
            raise _misuse("add_gyro", t, "rates", rates, error) from None

    def add_accel(self, t: float, force: Sequence[float]) -> None:
        """Acceleration in m/s², gravity included, along the gyro's axes."""
        try:
            self.core.accel.push_sample(t, force)
        except _MISTAKES as error:
            raise _misuse("add_accel", t, "force", force, error) from None

    def add_positions(self, t: float, positions: Sequence[float]) -> None:
        """Where the servos say that they are, in the units of the commands."""
        try:
            self.core.positions.push_sample(t, positions)
        except _MISTAKES as error:
            raise _misuse("add_positions", t, "positions", positions, error) from None

    def add_frame(self, t: float, image: Array, camera: int = 0) -> None:
        """A grey or BGR uint8 frame and its capture stamp, which may be off by a constant. Camera 1 is for vergence."""
        if not isinstance(t, float | Real):
            raise _wrong_time("add_frame(t, image)", t)
        if not isinstance(image, np.ndarray) or image.ndim < 2:
            raise TypeError(
                f"add_frame(t, image): a frame must be an array of rows and columns, not {type(image).__name__}"
            )
        if camera != 0:
            return self.binocular.see_second(t, image, camera)
        size = image.shape[1], image.shape[0]
        with self._learning:
            if (mask := self._masks.own) is not None and mask.shape != image.shape[:2]:
                raise ValueError(f"the frame's shape is {image.shape[:2]}, but the mask's is {mask.shape}")
            # A camera may have been set to another size since the state was stored.
            if self._learner is None or (self._learner.size != size and not self._learner.has_seen):
                SlipDetector(*size).update(image)  # which refuses a wrong image before anything is forgotten
                self._begin_learning(size)
            assert self._learner
            self._see(self._learner, t, image)

    def _see(self, learner: Learner, t: float, image: Array) -> None:
        with self.pointer.lock:
            box = self.pointer.target_box(t)
        if self._masks.hide(box, self._onlooker.body_cells):
            self._apply_mask()
        self._dispatch.begin_draft()
        used = learner.see(t, image)
        self._dropped_frames += not used
        # The caller may fill the same array again, or draw on it, before a pixel or a picture of it is asked for.
        seen = Seen(t, image.copy())
        with self.pointer.lock:
            self._dispatch.send_draft()
            # The maps are of the rig as it was, and a new calibration means that it may have changed.
            if learner.calibrator.calibrations != self._calibrations:
                self._calibrations = learner.calibrator.calibrations
                self.pointer.recalibrated()
        if used:
            wanted = self._settings.values["self.labels"] or self.pointer.tracked == MOTION
            sight = self.pointer.sight if wanted and learner.calibrator.has_model else None
            self._onlooker.see(sight.view if sight else None, learner, seen, box)
            with self.pointer.lock:
                self.pointer.see(seen)
            self.binocular.see_first(seen)
        self.stage.camera_roll = learner.camera_roll
        self.stage.add(seen, learner.slip, learner.calibrator.model_error_rad, used)

    def steady_frame(self) -> Array:
        """The last frame added, digitally steadied. It has the same size, and lies the same way up."""
        return self.stage.picture("steady", upright=False).image

    def picture(self, kind: Kind = "steady") -> Picture:
        """The last frame added, raw or steady, turned upright, with its stamp and the way back to its raw pixels."""
        return self.stage.picture(kind)

    def set_mask(self, mask: Array | None) -> None:
        """Use only the pixels where this bool or uint8 array of the frames' size is not zero, or all if None."""
        if mask is not None:
            if not isinstance(mask, np.ndarray) or mask.ndim != 2:
                raise TypeError("set_mask(mask): a mask must be None, or an array of rows and columns")
            mask = mask.copy()
        with self._learning:
            if mask is not None:
                size = self._learner.size if self._learner and self._learner.has_seen else mask.shape[::-1]
                SlipDetector(*size).set_mask(mask)  # which refuses a wrong mask before anything has changed
            self._masks.own = mask
            self._apply_mask()

    def step(self, t: float) -> tuple[float, ...]:
        """Position commands, always within the limits."""
        return self.core.step(t)

    def calibrate(self) -> None:
        """Learn the rig anew, starting with the next frame."""
        if self._learner:
            self._learner.wants_restart = True

    def forget(self) -> None:
        """Drop all that has been learnt, at once. The next frame starts a calibration, and may be of any size."""
        with self._learning:
            self._begin_learning(None)
            self.binocular.begin({})

    @property
    def memory(self) -> Memory | None:
        with self.pointer.lock:
            memory, sight = self._learner and self._learner.memory, self.pointer.sight
            return memory._replace(looking=sight.learnt, vergence=self.binocular.learnt) if memory and sight else None

    def export_state(self) -> str | None:
        """What has been learnt, as JSON text, or None if nothing has."""
        memory = self.memory
        return dump_memory(self.chain, memory) if memory else None

    def load_state(self, text: str | bytes) -> None:
        """Stabilise by exported state. One that is damaged, newer or another rig's raises ValueError."""
        self.recall(parse_memory(self.chain, text))

    def recall(self, memory: Memory) -> None:
        with self._learning:
            self._begin_learning(memory.frame_size, memory)
            self.binocular.begin(memory.vergence)

    @property
    def learning_stage(self) -> tuple[int, int]:
        """How many calibrations have ended, and how many of the gyro's directions are known."""
        learner = self._learner
        return (learner.calibrator.calibrations, learner.calibrator.known.shape[1]) if learner else (0, 0)

    @property
    def status(self) -> Status:
        return self.status_at(self.core.history.latest())

    def status_at(self, record: Any) -> Status:
        """As of a recent tick."""
        status = assess(record, self._learner, self._mode, self._keep, self._ailments, self._why)
        return status.noting(self.pointer.state(record)[1]).noting(self.vergence.reason)

    @property
    def vergence(self) -> Vergence:
        return self.binocular.describe()

    @property
    def calibration(self) -> Calibration:
        learner = self._learner
        if learner is None or not learner.calibrator.has_model:
            return Calibration()
        calibrator = learner.calibrator
        return describe(
            calibrator.belief, calibrator.model, calibrator.known, learner.optokinetic.bias, learner.camera_roll
        )

    @property
    def labels(self) -> Labels | None:
        """Of the newest frame, while `self.labels` is on or motion is tracked, and the rig is calibrated."""
        return self._onlooker.labels

    @property
    def last_push(self) -> Push | None:
        return self._learner.pushes.last if self._learner else None

    @property
    def tools(self) -> dict[int, str]:
        """For each tool that it knows, by number, what it changes."""
        toolkit = self._learner and self._learner.extension.toolkit
        return toolkit.descriptions([joint.name for joint in self.chain.joints]) if toolkit else {}

    @property
    def dropped(self) -> dict[str, int]:
        """How many of each kind of input were unusable, and how often the clock has jumped."""
        now = self.core.history.latest()
        counts = [0] * 4 if now is None else [int(count) for count in now["dropped"]]
        return dict(
            zip(("gyro", "accel", "positions", "steps", "frames"), [*counts, self._dropped_frames], strict=True)
        )
