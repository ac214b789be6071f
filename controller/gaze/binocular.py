"""The Stabilizer's side of learnt vergence. Until `vergence.auto` is on, it loads nothing and keeps no frame."""

import math
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from controller.gaze.pointer import Pointer
from controller.gaze.view import Seen
from controller.learning.model import Array
from controller.learning.threads import one_blas_thread
from controller.parameters import Settings, find
from rtcore.errors import InputError
from rtcore.history import History
from rtcore.rig import Chain

if TYPE_CHECKING:
    from controller.coding.verger import Verger

FARTHEST_M = 1000.0
SILENCE_S = 1.0
NO_JOINT = "this rig has no joint whose role is vergence"
_UNPAIRED = "the second camera gives no frames within 40 ms of the first's; check it, and that both stamp on one clock"


@dataclass(frozen=True)
class Vergence:
    """The distance and the angles are of what the first camera looks at, and None unless the pictures are fused."""

    state: Literal["off", "waiting", "learning", "searching", "fused", "yielding"]
    reason: str = ""
    distance_m: float | None = None
    angle: float | None = None  # of the vergence joint, at which they fuse
    skew: float | None = None  # how far up the second camera is turned, against the first
    progress: float = 1.0  # towards having learnt enough to move the eyes


class Binocular:
    def __init__(self, chain: Chain, history: History, pointer: Pointer, settings: Settings) -> None:
        self.joint = next((joint for joint in chain.joints if joint.role == "vergence"), None)
        self._history, self._pointer, self._settings, self._lock = history, pointer, settings, threading.Lock()
        self._verger: Verger | None = None
        self._stored: Mapping[str, Any] = {}
        self._wanted_s = math.inf  # the stamp of the first frame since it was switched on
        self.complaint = ""  # of the second camera, from whoever reads it

    @property
    def is_on(self) -> bool:
        return bool(self._settings.values["vergence.auto"])

    @property
    def learnt(self) -> Mapping[str, Any]:
        verger = self._verger
        return verger.learnt if verger else self._stored

    def check_setting(self, name: str, value: object) -> None:
        if not self.joint and (parameter := find(name)).name == "vergence.auto" and parameter.parse(value):
            raise InputError(f"vergence.auto cannot be on, as {NO_JOINT}")

    def begin(self, stored: Mapping[str, Any]) -> None:
        with self._lock:
            self._stored, self._verger, self._wanted_s = stored, None, math.inf

    def see_first(self, seen: Seen) -> None:
        if self.is_on:
            self._wanted_s = min(self._wanted_s, seen.t)
            if verger := self._verger:
                verger.see_first(seen)
        elif self._verger or self._wanted_s < math.inf:
            with self._lock:
                self._stored, self._verger, self._wanted_s = self.learnt, None, math.inf

    def see_second(self, t: float, image: Array, camera: object) -> None:
        if camera != 1:
            raise InputError(f"add_frame: camera must be 0, or 1 for the second one, not {camera!r}")
        self._check(t, image)
        if not (self.is_on and self.joint):
            return
        from controller.coding.verger import Verger

        with self._lock, one_blas_thread():
            self._verger = self._verger or Verger(self.joint, self._pointer, self._settings, self._stored)
            self._verger.see_second(t, image)

    def _check(self, t: float, image: Array) -> None:
        if not self.joint:
            raise InputError(f"a second camera is for vergence, and {NO_JOINT}")
        if image.dtype != np.uint8 or image.shape[2:] not in ((), (1,), (3,)) or not image.size:
            raise InputError(f"a frame must be uint8, grey or BGR, not {image.dtype} of shape {image.shape}")
        if not math.isfinite(t):
            raise InputError(f"a frame's stamp must be finite, not {t}")
        first = self._pointer.last
        if first and first.image.shape[:2] != image.shape[:2]:
            sizes = [f"{each.shape[1]}x{each.shape[0]}" for each in (image, first.image)]
            raise InputError("the second camera's frames are {}, but the first's are {}; set one size".format(*sizes))

    def describe(self) -> Vergence:
        """It takes no lock, as it only reads."""
        if not self.is_on:
            return Vergence("off", progress=0)
        verger, now = self._verger, self._history.latest()
        if verger and now is not None and abs(now["t"] - verger.paired_s) < SILENCE_S:
            return verger.now
        # The second camera is not to blame while it is opening, or if the first has stopped.
        first, paired_s = self._pointer.last, verger.paired_s if verger else -math.inf
        overdue = first and first.t - max(self._wanted_s, paired_s) > SILENCE_S
        trouble = self.complaint or (_UNPAIRED if overdue else "")
        return Vergence("waiting", trouble and f"no vergence: {trouble}", progress=verger.now.progress if verger else 0)
