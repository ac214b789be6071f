"""The Stabilizer's calls that keep the joints still: hold, park, relax and jog."""

import math
from abc import ABC, abstractmethod

from controller.gaze.pointer import Pointer
from controller.status import Keep
from rtcore.core import Core
from rtcore.rig import Chain

ARRIVED_RAD = math.radians(0.3)


class KeepingCalls(ABC):
    core: Core
    pointer: Pointer

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self._parks = [joint.home if joint.park is None else joint.park for joint in chain.joints]
        self._keep: Keep | None = None
        self._goals: list[float] | None = None  # where the joints are to ease to, while they keep still
        self._limp, self._why = False, ""

    @abstractmethod
    def _send_settings(self) -> None: ...

    @property
    def kept(self) -> Keep | None:
        return self._keep

    def keep(self, how: Keep | None, in_place: bool = False, limp: bool = False, why: str = "") -> None:
        """`in_place` takes up an order from before a restart, which is no reason to move. `limp` gives no torque."""
        self._limp, self._why = limp or how == "relax", why
        self._keep, self._goals = how, self._parks if how == "park" and not in_place else None
        self._send_settings()
        if how:
            self.pointer.let_go()

    def jog(self, name: str, angle: float) -> None:
        """Ease a joint this much further, within its limits, and hold until `resume`."""
        goals, names = self.targets, [joint.name for joint in self.chain.joints]
        if name not in names or not math.isfinite(angle):
            raise ValueError(f"cannot jog {name!r} by {angle}; the joints are {', '.join(names)}")
        joint = self.chain.joints[index := names.index(name)]
        goals[index] = min(max(goals[index] + angle, joint.low), joint.high)
        self._keep, self._goals, self._limp = "hold", goals, False
        self._send_settings()
        self.pointer.let_go()

    @property
    def _commands(self) -> list[float]:
        now = self.core.history.latest()
        return list(self._parks if now is None else now["command"][: len(self._parks)].tolist())

    @property
    def targets(self) -> list[float]:
        """Where the joints are easing to after `park` or `jog`, and else where they are told to be."""
        return list(self._goals or self._commands)

    @property
    def has_arrived(self) -> bool:
        return all(abs(target - now) < ARRIVED_RAD for target, now in zip(self.targets, self._commands, strict=True))

    def hold(self) -> None:
        """Stop the joints where they are, until `resume`."""
        self.keep("hold")

    def park(self) -> None:
        """Ease the joints to their park positions and keep them there, until `resume`."""
        self.keep("park")

    def relax(self) -> None:
        """Have the commands follow the positions, until `resume`, for servos whose torque is off."""
        self.keep("relax")

    def resume(self) -> None:
        self.keep(None)
