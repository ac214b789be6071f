"""A rig of real devices, built from its profile. It keeps them connected, and says what is wrong with them."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from boards.profile import Profile
from firmware_bridge.bus import DeviceBus
from firmware_bridge.devices import DeviceError, Frame, Rings
from firmware_bridge.driver import BusDriver, CameraDriver, ServoDriver
from firmware_bridge.native import Alarm, Failure
from rtcore.fault import Ailment, Fault
from rtcore.joint import Joint

LOOK_EVERY_S, RETRY_S, SETTLE_S = 0.05, 0.25, 0.3
CAMERA_PATIENCE_S, CAMERA_WAKING_S = 2.0, 10.0
_ALARMS = {Alarm.STALLED: Fault.SERVO_STALLED, Alarm.HOT: Fault.SERVO_HOT, Alarm.UNPOWERED: Fault.SERVO_UNPOWERED}


class LastingCamera:
    """Opens a camera again when it fails or stalls, on the thread that asks for frames."""

    def __init__(self, driver: CameraDriver, is_open: bool = True) -> None:
        self._driver, self._open, self._due_s = driver, is_open, math.nan
        self.complaint = ""

    def newest_frame(self, timeout_s: float) -> Frame | None:
        try:
            return self._fetch(timeout_s)
        except DeviceError as error:
            self._driver.close()
            self.complaint, self._open, self._due_s = str(error), False, time.monotonic() + 2 * RETRY_S
            return None

    def rest(self) -> None:
        """Close it until it is next asked for a frame."""
        self._driver.close()
        self.complaint, self._open, self._due_s = "", False, math.nan

    def _fetch(self, timeout_s: float) -> Frame | None:
        if not self._open:
            if time.monotonic() < self._due_s:
                time.sleep(timeout_s)
                return None
            self._driver.open()
            self._open, self._due_s = True, math.nan
        if frame := self._driver.newest_frame(timeout_s):
            self.complaint, self._due_s = "", time.monotonic() + CAMERA_PATIENCE_S
        elif math.isnan(self._due_s):
            self._due_s = time.monotonic() + CAMERA_WAKING_S
        elif time.monotonic() > self._due_s:
            raise DeviceError(f"{self._driver.label} has stopped giving frames; check its cable")
        return frame


class Minder(threading.Thread):
    """Opens a gyro or servos again whenever their bus thread hands them back."""

    def __init__(self, driver: BusDriver) -> None:
        super().__init__(daemon=True)
        self.driver, self.complaint, self.clearing = driver, "", False
        self._stopping = threading.Event()

    def run(self) -> None:
        driver = self.driver
        while not self._stopping.wait(LOOK_EVERY_S):
            if driver.native.attached:
                continue
            if not self.complaint and driver.native.failure != Failure.RELEASED:
                self.complaint = driver.explain()
            driver.close()
            if self.clearing and isinstance(driver, ServoDriver):
                driver.native.clear_alarms()
            try:
                driver.open()
                self.complaint, self.clearing = "", False
            except DeviceError as error:
                self.complaint = str(error)
                self._stopping.wait(RETRY_S)

    def stop(self) -> None:
        self._stopping.set()
        self.join()


class HardwareBoard:
    def __init__(self, profile: Profile, with_camera: bool = True) -> None:
        self.profile, self.name = profile, profile.name
        self.gyro_after: str | None = profile.values["gyro_after"] or None
        self.rate_hz: float = profile.values["rate"]
        self.console: str | None = profile.values["console"] or None
        self.waits_for_resume: bool = profile.values["wait_for_resume"]
        self.settings = profile.settings
        self._drivers = [each for each in profile.drivers if with_camera or not isinstance(each, CameraDriver)]
        # One that has a gyro too may be there for that alone.
        with_joints = (each for each in self._drivers if each.setup.joints)
        self.servos = next((each for each in with_joints if isinstance(each, ServoDriver)), None)
        self.camera = next(LastingCamera(each) for each in profile.drivers if isinstance(each, CameraDriver))
        self.second_camera = LastingCamera(profile.second_camera, is_open=False) if profile.second_camera else None
        self._minders: list[Minder] = []
        self._settled_s = -math.inf

    @property
    def joints(self) -> tuple[Joint, ...]:
        return self.servos.joints if self.servos else ()

    def ask_limits(self) -> None:
        if self.servos and self.servos.HAS_OWN_CONTROL:
            self.servos.open()
            self.servos.close()

    def __enter__(self) -> "HardwareBoard":
        with ExitStack() as stack:
            if self.profile.second_camera:
                stack.callback(self.profile.second_camera.close)
            # The servos come last, so that where they are found is fresh and a missing camera leaves them alone.
            for driver in sorted(self._drivers, key=lambda each: each is self.servos):
                driver.open()
                stack.callback(driver.close)
            self._opened = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._opened:
            for driver in self._drivers:
                if isinstance(driver, BusDriver):
                    driver.native.release()

    @contextmanager
    def buses(self, rings: Rings) -> Iterator[None]:
        drivers = [each for each in self._drivers if isinstance(each, BusDriver)]
        for driver in drivers:
            driver.native.feed(rings)
        if self.servos and all(map(math.isfinite, found := self.servos.native.whereabouts)):
            rings.positions.push_sample(time.monotonic(), found)
        self._minders = [Minder(driver) for driver in drivers]
        with ExitStack() as stack:
            stack.callback(self._cut)
            for bus in dict.fromkeys(driver.bus for driver in drivers):
                devices = [driver.native for driver in drivers if driver.bus == bus]
                stack.enter_context(DeviceBus(devices, rings.commands, self.rate_hz))
            for minder in self._minders:
                minder.start()
                stack.callback(minder.stop)
            yield

    def _cut(self) -> None:
        if self.servos:
            with suppress(DeviceError):
                self.servos.cut()

    @property
    def measures_positions(self) -> bool:
        return bool(self.servos and self.servos.measures)

    def ailments(self) -> list[Ailment]:
        found = [Ailment(Fault.CAMERA_LOST, self.camera.complaint)] if self.camera.complaint else []
        for minder in self._minders:
            if minder.driver is self.servos:
                found = self._servo_ailments(minder, self.servos) + found
            elif minder.complaint:
                found.append(Ailment(Fault.GYRO_LOST, minder.complaint))
            if complaint := minder.driver.gyro_complaint:
                found.append(Ailment(Fault.GYRO_LOST, complaint))
        return sorted(found, key=lambda ailment: not ailment.stops_the_joints)

    def _servo_ailments(self, minder: Minder, servos: ServoDriver) -> list[Ailment]:
        alarms = () if minder.clearing else zip(self.joints, servos.native.raised, strict=True)
        found = [Ailment(_ALARMS[Alarm(alarm)], joint.name) for joint, alarm in alarms if alarm]
        found += servos.ailments()
        if minder.complaint:
            found.append(Ailment(Fault.SERVO_LOST, minder.complaint))
        is_ailing = any(ailment.stops_the_joints for ailment in found)
        if is_ailing or minder.clearing or servos.native.catching_up:
            self._settled_s = time.monotonic() + SETTLE_S
        # Until a servo is back where it is wanted, the picture says nothing true of it.
        return found + [Ailment(Fault.SERVO_RETURNING)] * (not is_ailing and time.monotonic() < self._settled_s)

    def clear_alarms(self) -> None:
        if self.servos:
            self.servos.resume()
        for minder in self._minders:
            if minder.driver is self.servos and any(self.servos.native.raised):
                minder.clearing = True
                minder.driver.native.release(bus_is_running=True)
