"""The simulated head in real time, behind the robot's own ports."""

import math
import threading
import time
from collections.abc import Callable
from functools import partial

from boards.sim import Shot, StereoRig
from boards.sim.server import hurry
from boards.sim.spec import Vector
from tools.icub import backstage, control_board, inertial
from tools.icub.eyes import Eye
from tools.icub.link import Lane, Link
from tools.icub.motors import Motors
from tools.icub.ports import Ports, Stream, Words

PERIOD_S = 0.01  # of the IMU and of the encoders

Delivery = Callable[[], None]


class Robot:
    """It keeps the rig's time, which starts at zero. Stamps are the host's wall clock, plus an offset."""

    def __init__(self, ports: Ports, rig: StereoRig, link: Link, old_imu: bool, clock_offset_s: float) -> None:
        self._rig, self._motors, self._lock = rig, Motors(rig), threading.Lock()
        self._commands, self._frames = Lane[Words](link), Lane[Delivery](link)
        self._inertial, self._encoders = Lane[Delivery](link, lossy=True), Lane[Delivery](link, lossy=True)
        self._rates_rad_s: Vector = (0.0, 0.0, 0.0)
        self._epoch_s, self._first_stamp_s = time.monotonic(), time.time() + clock_offset_s
        self._left, self._right = (Eye(ports, side, rig, self._stamp_s) for side in ("left", "right"))
        # Threads that start from here on inherit the priority, which drawing must not have.
        hurry()
        self._imu = Stream(ports, "/inertial" if old_imu else "/head/inertials/measures:o")
        self._measures = inertial.old_measures if old_imu else inertial.measures
        if not old_imu:
            ports.answer("/head/inertials/rpc:o", inertial.reply)
        self._state, self._extended_state = Stream(ports, "/head/state:o"), Stream(ports, "/head/stateExt:o")
        ports.listen("/head/command:i", lambda message: self._commands.send(self._now_s, message))
        ports.answer("/head/rpc:i", partial(self._alone, partial(control_board.reply, self._motors.each)))
        ports.answer(
            backstage.SUFFIX, partial(self._alone, backstage.Backstage(rig, self._motors, link, self._imu).reply)
        )

    def serve(self, stopped: Callable[[], bool]) -> None:
        lanes = self._inertial, self._encoders, self._frames
        while not stopped():
            time.sleep(max(min(self._rig.time_s + PERIOD_S, *(lane.next_s for lane in lanes)) - self._now_s, 0))
            with self._lock:
                self._advance(math.floor(self._now_s / PERIOD_S) * PERIOD_S)
            for lane in lanes:
                for _, deliver in lane.arrivals(self._now_s):
                    deliver()

    def add_gyro(self, t: float, rates_rad_s: Vector) -> None:
        self._rates_rad_s = rates_rad_s

    def add_accel(self, t: float, force_m_s2: Vector) -> None:
        """It follows each gyro sample."""
        self._post(self._inertial, self._imu, t, self._measures(self._stamp_s(t), self._rates_rad_s, force_m_s2))

    def add_positions(self, t: float, positions: tuple[float, ...]) -> None:
        self._motors.cycle(positions, PERIOD_S)
        if self._extended_state.is_read:
            self._post(self._encoders, self._extended_state, t, control_board.extended_state(self._motors.each))
        if self._state.is_read:
            self._post(self._encoders, self._state, t, control_board.state(self._motors.each))

    @property
    def _now_s(self) -> float:
        return time.monotonic() - self._epoch_s

    def _stamp_s(self, time_s: float) -> float:
        return self._first_stamp_s + time_s

    def _post(self, lane: Lane[Delivery], stream: Stream, time_s: float, text: str) -> None:
        lane.send(time_s, partial(stream.publish, round(time_s / PERIOD_S), self._stamp_s(time_s), text))

    def _alone(self, reply_to: Callable[[Words], str], request: Words) -> str:
        with self._lock:
            return reply_to(request)

    def _advance(self, until_s: float) -> None:
        """Each command acts from the time that it arrived, however late this runs."""
        self._motors.drive()
        for arrived_s, message in self._commands.arrivals(until_s):
            self._rig.advance(arrived_s, self)
            control_board.obey(self._motors.each, message)
            self._motors.drive()
        self._rig.advance(until_s, self)
        if shot := self._rig.expose():
            self._frames.send(until_s, partial(self._show, shot, self._rig.vergence_rad(shot)))

    def _show(self, shot: Shot, vergence_rad: float) -> None:
        if self._left.is_read:
            self._left.show(shot)
        if self._right.is_read:
            self._right.show(self._rig.second_shot(shot, vergence_rad))
