"""The simulated rig as a board in real time.

It runs in a process of its own, as hardware would run by itself: sharing a GIL with the learner would hold its gyro
back for milliseconds at a time.
"""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from boards.sim.bus import BusThread
from boards.sim.spec import RigSpec
from firmware_bridge.devices import Camera, DeviceError, Frame, Rings
from rtcore.fault import Ailment

# `-m` would let files in the working folder shadow the modules that this process found.
_LAUNCH = (
    "import sys; sys.path[:] = sys.argv[2:]; import boards.sim.server as s; s.main(*map(int, sys.argv[1].split()))"
)


@contextmanager
def _noticing_death() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise DeviceError("the simulator's process has ended") from None


class RemoteCamera:
    """A frame is drawn only when asked for, so none waits in the pipe."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._asked = False

    def newest_frame(self, timeout_s: float) -> Frame | None:
        with _noticing_death():
            if not self._asked:
                self._pipe.send_bytes(b"")
            self._asked = not self._pipe.poll(timeout_s)
            return None if self._asked else Frame(*self._pipe.recv())


class SimBoard:
    """Its time starts when the first command arrives. It has a second camera if it has a vergence joint."""

    console = None
    waits_for_resume = False

    def __init__(self, spec: RigSpec, rate_hz: float = 500, name: str = "sim") -> None:
        self.name = name
        self._spec, self.rate_hz, self.settings = spec, rate_hz, dict[str, object]()
        self.joints = tuple(each.joint for each in spec.joints)
        self.second_camera: Camera | None = None
        self.gyro_after = spec.gyro_after
        self.measures_positions = all(each.servo.feedback for each in spec.joints)

    def ask_limits(self) -> None:
        """They are those of its specification."""

    def __enter__(self) -> "SimBoard":
        with ExitStack() as stack:
            self._bus, far_bus = map(stack.enter_context, socket.socketpair(type=socket.SOCK_SEQPACKET))
            cameras = 1 + any(joint.role == "vergence" for joint in self.joints)
            (pipe, *others), far_pipes = zip(*(map(stack.enter_context, Pipe()) for _ in range(cameras)), strict=True)
            self.process = stack.enter_context(_launch(far_bus.fileno(), *(each.fileno() for each in far_pipes)))
            for far_end in far_bus, *far_pipes:
                far_end.close()
            stack.callback(self.process.kill)
            with _noticing_death():
                pipe.send(self._spec)
                refusal = pipe.recv()
            if refusal:
                raise refusal
            self.camera: Camera = RemoteCamera(pipe)
            self.second_camera = RemoteCamera(others[0]) if others else None
            self._opened = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def buses(self, rings: Rings) -> BusThread:
        return BusThread(self._bus.fileno(), rings)

    def ailments(self) -> list[Ailment]:
        return []

    def clear_alarms(self) -> None:
        """The simulated servos raise none."""


def _launch(*descriptors: int) -> "subprocess.Popen[bytes]":
    """In a session of its own, it does not hear the terminal's Ctrl-C. It ends when its descriptors close."""
    command = [sys.executable, "-c", _LAUNCH, " ".join(map(str, descriptors)), *sys.path]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=descriptors, start_new_session=True)
