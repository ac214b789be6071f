"""What the controller is doing and, when it is not stabilising, why."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from controller.calibration import unknown_axes
from controller.learning.learner import Learner
from rtcore.fault import Ailment, Fault
from rtcore.orders import Activity

State = Literal["relaxed", "parked", "held", "holding", "calibrating", "waiting", "fixed", "follow", "lock"]
Keep = Literal["hold", "park", "relax"]
_KEPT: dict[Keep, State] = {"hold": "held", "park": "parked", "relax": "relaxed"}
FRAME_TIMEOUT_S = 1.0
PUSH_NEWS_S = 10.0
MOST_JUMPS = 3  # in a row
_DEFERRED = "calibration waits until gaze.mode is not fixed, or until it is asked for"


@dataclass(frozen=True)
class Status:
    state: State
    reason: str = ""
    fault: Fault | None = None
    resting: bool = False
    caution: int = 0
    pushes: int = 0
    tool: int = 0  # which is fitted, if any

    def figures(self) -> dict[str, Any]:
        """As plain values."""
        return asdict(self) | {"fault": self.fault.name if self.fault else ""}

    def noting(self, more: str) -> "Status":
        return replace(self, reason=f"{self.reason}; {more}" if self.reason else more) if more else self

    def __str__(self) -> str:
        return f"{self.state}: {self.reason}" if self.reason else self.state


def _holding(fault: Fault, detail: str = "") -> Status:
    return Status("holding", fault.value.format(detail), fault)


def _kept(now: Any, keep: Keep, why: str) -> Status:
    if why:
        return Status(_KEPT[keep], why)
    limp = keep != "relax" and now is not None and now["activity"] == Activity.RELAX
    note = "; the torque is off, as nothing says that the joints are within their limits" if limp else ""
    return Status(_KEPT[keep], f"told to {keep} until resume{note}")


def assess(
    now: Any, learner: Learner | None, mode: str, keep: Keep | None, ailments: Sequence[Ailment], why: str
) -> Status:
    """`now` is the last tick's record, if there has been one. `why` explains a `keep` that the user did not ask for."""
    status = _with_orders(now, _assess(now, learner, mode), keep, ailments, why)
    return _with_body(status, now, learner) if learner and now is not None else status


def _with_body(status: Status, now: Any, learner: Learner) -> Status:
    push, tool = learner.pushes.last, learner.tool
    if push and 0 <= now["t"] - push.t < PUSH_NEWS_S:
        status = status.noting(f"the camera was pushed by {math.degrees(push.size_rad):.0f} deg")
    return replace(status.noting(f"with tool {tool}" if tool else ""), pushes=learner.pushes.count, tool=tool)


def _with_orders(now: Any, status: Status, keep: Keep | None, ailments: Sequence[Ailment], why: str) -> Status:
    if ailments:
        reason, worst = "; ".join(map(str, ailments)), ailments[0]
        if keep:
            return Status(_KEPT[keep], reason, worst.fault).noting(why)
        if worst.stops_the_joints or status.fault is Fault.NO_FRAMES:
            return Status("holding", reason, worst.fault)
        return replace(status.noting(reason), fault=status.fault or worst.fault)
    return replace(_kept(now, keep, why), fault=status.fault) if keep else status


def _input_fault(now: Any, learner: Learner | None) -> Status | None:
    if now is not None and now["jumps"] >= MOST_JUMPS:
        return _holding(Fault.CLOCK, f"{now['jump_s']:.3g} s")
    if now is None or now["gyro_stale_s"] >= 0:
        return _holding(Fault.GYRO_STALE, "yet" if now is None else f"for {now['gyro_stale_s'] * 1000:.0f} ms")
    if now["gyro_stuck"]:
        return _holding(Fault.GYRO_STUCK)
    if learner and learner.gyro_stuck:
        return _holding(Fault.GYRO_STUCK, " while the picture shakes")
    return None


def _assess(now: Any, learner: Learner | None, mode: str) -> Status:
    if status := _input_fault(now, learner):
        return status
    if now["runaway_hold_s"]:
        return _holding(Fault.OSCILLATION)
    blind = learner is None or not now["t"] - learner.seen_s < FRAME_TIMEOUT_S
    frozen = blind and learner is not None and learner.camera.frozen
    if learner is None or (blind and not learner.calibrator.known.size):
        return _holding(Fault.CAMERA_FROZEN if frozen else Fault.NO_FRAMES)
    calibrator = learner.calibrator
    if calibrator.trouble:
        status = _holding(*calibrator.trouble)
        return status.noting(_DEFERRED) if calibrator.deferred else status
    if calibrator.deferred:
        return Status("fixed", f"the rig has changed; {_DEFERRED}")
    if not calibrator.has_joints:
        return Status("calibrating", "the rig has changed" if calibrator.calibrations else "learning the servos")
    if mode == "fixed":
        return Status("fixed")
    if not calibrator.known.size:
        return Status("waiting", "the gyro's mounting is unknown until the base moves; drive or rock the robot")
    unknown = unknown_axes(calibrator.known)
    notes = {
        "no usable picture, so steering by the gyro alone": blind or not calibrator.backlog.view_is_good,
        "the camera repeats one frame": frozen,
        f"ignoring the accelerometer: {learner.gravity.doubt}": learner.gravity.doubt,
        f"nothing has turned the gyro about {' or '.join(unknown)} yet": unknown,
        "backed off from an oscillation": learner.coach.guard.caution,
    }
    state: State = "lock" if mode == "lock" else "follow"
    resting = bool(now["resting"] and now["activity"] != Activity.HOLD)
    return Status(
        state, "; ".join(note for note, true in notes.items() if true), None, resting, learner.coach.guard.caution
    )
