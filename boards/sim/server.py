"""The simulator's own process: it keeps the rig in step with the clock, at the far end of a bus and a camera pipe."""

import math
import os
import signal
import socket
import sys
import threading
import time
from array import array
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection

from boards.sim.bus import LONGEST_PACKET, Kind
from boards.sim.rig import SimRig
from boards.sim.stereo import StereoRig
from boards.sim.view import Shot
from rtcore.errors import InputError

PERIOD_S = 0.002
LATENCY_S = 0.001  # from a tick to the servos, and from a sample to the next tick at 500 Hz
_PRIORITY = 1


class Bus:
    """The rig's end of the bus. It turns the rig's time into the host's, and back."""

    def __init__(self, port: socket.socket) -> None:
        """Waits for the first command."""
        self._port, self._samples = port, list[float]()
        port.recv(1, socket.MSG_PEEK)
        port.setblocking(False)
        self.epoch_s = time.monotonic() // PERIOD_S * PERIOD_S - LATENCY_S

    def commands(self) -> Iterator[tuple[float, Sequence[float], bool]]:
        """The rig's time at which each reaches the servos, its positions, and whether it asks for torque."""
        with suppress(BlockingIOError):
            while packet := self._port.recv(8 * LONGEST_PACKET):
                stamp_s, *positions, torque = array("d", packet)
                yield stamp_s + LATENCY_S - self.epoch_s, positions, bool(torque)
            raise EOFError

    def add_gyro(self, t: float, rates_rad_s: Sequence[float]) -> None:
        self._add(Kind.GYRO, t, rates_rad_s)

    def add_accel(self, t: float, force_m_s2: Sequence[float]) -> None:
        self._add(Kind.ACCEL, t, force_m_s2)

    def add_positions(self, t: float, positions: Sequence[float]) -> None:
        self._add(Kind.POSITIONS, t, positions)

    def _add(self, kind: Kind, t: float, values: Sequence[float]) -> None:
        if len(self._samples) + 2 + len(values) > LONGEST_PACKET:
            self.flush()
        self._samples += kind, self.epoch_s + t, *values

    def flush(self) -> None:
        """Samples that nobody collects are lost, as from a chip's queue."""
        if self._samples:
            with suppress(BlockingIOError):
                self._port.send(array("d", self._samples))
            self._samples.clear()


class Photographer(threading.Thread):
    """Answers each request with the newest shot, drawn."""

    def __init__(self, rig: SimRig, pipe: Connection, epoch_s: float) -> None:
        super().__init__(daemon=True)
        self._rig, self._pipe, self._epoch_s = rig, pipe, epoch_s
        self._newest = deque[Callable[[], Shot]](maxlen=1)
        self._exposed = threading.Condition()

    def offer(self, shot: Callable[[], Shot]) -> None:
        """It is worked out only if it is asked for."""
        with self._exposed:
            self._newest.append(shot)
            self._exposed.notify()

    def run(self) -> None:
        with suppress(EOFError, ConnectionError):
            while True:
                self._pipe.recv_bytes()
                with self._exposed:
                    self._exposed.wait_for(lambda: self._newest)
                    newest = self._newest.pop()
                shot = newest()
                self._pipe.send((self._epoch_s + shot.stamp_s, self._rig.render(shot)))


def hurry() -> None:
    """For the thread of the physics, which does not wait for a busy host, nor for a drawing's turn with the GIL."""
    sys.setswitchinterval(PERIOD_S / 20)
    with suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(_PRIORITY))


def serve(rig: SimRig, bus: Bus, pipes: Sequence[Connection]) -> None:
    photographer, *others = photographers = [Photographer(rig, pipe, bus.epoch_s) for pipe in pipes]
    for each in photographers:
        each.start()
    hurry()
    while photographer.is_alive():
        time.sleep(PERIOD_S - (time.monotonic() - bus.epoch_s) % PERIOD_S)
        for due_s, positions, torque in bus.commands():
            rig.advance(due_s, bus)
            rig.command(positions, torque)
        rig.advance(math.floor((time.monotonic() - bus.epoch_s) / PERIOD_S) * PERIOD_S, bus)
        bus.flush()
        if shot := rig.expose():
            photographer.offer(partial(replace, shot))
            if isinstance(rig, StereoRig):
                others[0].offer(partial(rig.second_shot, shot, rig.vergence_rad(shot)))


def main(bus_descriptor: int, *camera_descriptors: int) -> None:
    """Takes a RigSpec from the first camera's pipe, and answers with None or with what is wrong with it."""
    # A service manager stops every process at once, and the controller would take this one's end for a failure.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    pipe, *others = pipes = [Connection(descriptor) for descriptor in camera_descriptors]
    with suppress(EOFError, ConnectionError):
        spec = pipe.recv()
        try:
            rig = StereoRig(spec) if others else SimRig(spec)
        except (InputError, OSError) as refusal:
            pipe.send(refusal)
        else:
            pipe.send(None)
            serve(rig, Bus(socket.socket(fileno=bus_descriptor)), pipes)
