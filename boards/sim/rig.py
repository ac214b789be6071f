"""The simulated rig: its devices, a closed loop over them, and the damage that can be done to it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boards.sim.arrays import Floats, Image, rotation
from boards.sim.build import Build
from boards.sim.camera import Camera, Frame, Thing
from boards.sim.course import Course
from boards.sim.physics import Physics
from boards.sim.ports import Controller, SampleSink
from boards.sim.poster import Poster
from boards.sim.scenery import scatter_props
from boards.sim.spec import RigSpec, TargetSpec, Vector
from boards.sim.truth import Truth
from boards.sim.view import Shot
from rtcore.joint import Joint


class SimRig:
    """Time starts at zero and moves only when asked to. `render` may run on any thread; the rest share one."""

    def __init__(self, spec: RigSpec) -> None:
        parts, drives, layout, grain, noise = np.random.default_rng(spec.seed).spawn(5)
        props = scatter_props(spec.near, layout)
        self._build = Build.drawn(spec, parts)
        self._course = Course(drives)
        self._course.switch(spec.motion, spec.speed_m_s, spec.still_s)
        self._camera = Camera(spec, props, grain)
        self._physics = Physics(spec, self._course.next_block, props, int(noise.integers(2**63)))
        self._torque = True
        self._frozen: list[Image] | None = None  # holds the first picture drawn since
        self._refit()
        self._physics.start([joint.home for joint in self.joints])
        self.truth = Truth(self._build, self._physics, self._camera)

    @property
    def spec(self) -> RigSpec:
        """The specification, with the changes made since the start."""
        return self._build.spec

    @property
    def joints(self) -> tuple[Joint, ...]:
        return tuple(each.joint for each in self.spec.joints)

    @property
    def gyro_after(self) -> str | None:
        return self.spec.gyro_after

    @property
    def time_s(self) -> float:
        return self._physics.time_s

    def run(
        self,
        controller: Controller,
        seconds: float,
        rate_hz: float = 500,
        on_frame: Callable[[Frame], object] | None = None,
    ) -> None:
        """Closes the loop in simulated time. `on_frame` is called after the controller has had each frame."""
        if not (0 <= seconds < math.inf and 0 < rate_hz < math.inf):
            raise ValueError(f"cannot run for {seconds} s at {rate_hz} Hz")
        end_s = self.time_s + seconds
        while self.frame_due_s <= end_s + 1e-9:
            self._tick_until(controller, self.frame_due_s, rate_hz)
            if shot := self.expose():
                frame = Frame(shot.stamp_s, self.render(shot), shot)
                controller.add_frame(frame.stamp_s, frame.image)
                if on_frame:
                    on_frame(frame)
        self._tick_until(controller, end_s, rate_hz)

    def _tick_until(self, controller: Controller, end_s: float, rate_hz: float) -> None:
        first, end = (math.ceil(time_s * rate_hz - 1e-6) for time_s in (self.time_s, end_s))
        self._physics.close_loop(controller, first, end, rate_hz)
        self._physics.advance(end_s, controller)

    # The devices, for a caller that keeps the time itself.

    def command(self, positions: Sequence[float], torque: bool = True) -> None:
        """Sends the servos a command, which stands until the next. Without torque they stay where they are."""
        if torque != self._torque:
            self._torque = torque
            self._refit()
        self._physics.command(positions)

    def advance(self, until_s: float, sink: SampleSink) -> None:
        """Moves on to a time, and gives the sink each gyro, accelerometer and position sample on the way."""
        self._physics.advance(until_s, sink)

    @property
    def frame_due_s(self) -> float:
        return self._camera.due_s

    def expose(self) -> Shot | None:
        """The newest frame that has fallen due since the last call, if any."""
        return self._camera.expose(self._physics)

    def render(self, shot: Shot, fixed: bool = False) -> Image:
        """Draws a shot, or what a camera fixed on the base saw at the same instant. It releases the GIL."""
        frozen = self._frozen
        if fixed or frozen is None:
            return self._camera.render(shot, fixed)
        if not frozen:
            frozen.append(self._camera.render(shot, fixed))
        return frozen[0].copy()

    def cover(self, shot: Shot, thing: Thing) -> Floats:
        """How much of each pixel a thing covers, from 0 to 1, whatever is in front of it. This is part of the truth."""
        return self._camera.cover(shot, thing)

    # Damage and changes of circumstance.

    def knock_gyro(self, degrees: float, axis: Vector = (1.0, 1.0, 1.0)) -> None:
        """Turns the gyro on its mount, about an axis of its own."""
        knock = rotation(np.array(axis) * math.radians(degrees) / math.hypot(*axis))
        self._build.gyro_axes = knock.T @ self._build.gyro_axes
        self._refit()

    def step_gyro_bias(self, deg_s: float | Vector) -> None:
        """Adds to the bias. One number goes to all three axes."""
        self._build.gyro_bias_rad_s = self._build.gyro_bias_rad_s + np.radians(deg_s)
        self._refit()

    def freeze_gyro(self, seconds: float) -> None:
        """No gyro or accelerometer sample comes for this long."""
        self._physics.silent_until_s = self.time_s + seconds

    def stick_gyro(self, reading_rad_s: Vector | None) -> None:
        """Every gyro sample is this reading, until called with None."""
        self._physics.stuck_reading = reading_rad_s

    def freeze_camera(self, frozen: bool = True) -> None:
        """The next picture comes again and again, with fresh stamps."""
        self._frozen = [] if frozen else None

    def swap_lens(self, fov_deg: float, **fields: Any) -> None:
        """`fields` may also change `lens`, `barrel` and `centre_px`."""
        self._change_camera({"fov_deg": fov_deg, **fields}, {"fov_deg", "lens", "barrel", "centre_px"})

    def change_light(self, **fields: float) -> None:
        """Changes the camera's `brightness`, `noise` or `exposure_s`."""
        self._change_camera(fields, {"brightness", "noise", "exposure_s"})

    def mirror_picture(self) -> None:
        """Puts on reversing spectacles, which swap left and right, or takes them off."""
        self._camera.mirrored = not self._camera.mirrored

    def cover_lens(self, covered: bool = True) -> None:
        self._camera.covered = covered

    def blank_wall(self, facing: bool = True) -> None:
        self._camera.facing_wall = facing

    def push(self, name: str, degrees: float, seconds: float = 0.6) -> None:
        """Forces a joint this far from where its servo wants it, and lets it back."""
        self._physics.shove(self.spec.index_of(name), math.radians(degrees), seconds)

    def kill_servo(self, name: str) -> None:
        """The servo stops where it is. It still reports its position, if it ever did."""
        self.spec.index_of(name)
        self._build.dead.add(name)
        self._refit()

    def revive_servo(self, name: str) -> None:
        self.spec.index_of(name)
        self._build.dead.discard(name)
        self._refit()

    def change_servo(self, name: str, **fields: Any) -> None:
        """`fields` are those of `ServoSpec`. A new gain moves the link at once, unless it is at zero."""
        joints, index = list(self.spec.joints), self.spec.index_of(name)
        joints[index] = replace(joints[index], servo=replace(joints[index].servo, **fields))
        self._build.spec = replace(self.spec, joints=tuple(joints))
        self._refit()

    def set_motion(self, motion: str | Path, speed_m_s: float | None = None) -> None:
        """Eases into another drive over two seconds, starting within a third of a second."""
        spec = replace(self.spec, motion=motion, speed_m_s=self.spec.speed_m_s if speed_m_s is None else speed_m_s)
        self._course.switch(spec.motion, spec.speed_m_s)
        self._build.spec = spec

    def set_targets(self, targets: Sequence[TargetSpec]) -> None:
        """Replaces the targets, and times their paths from now. Frames already exposed still show the old ones."""
        self._build.spec = replace(self.spec, targets=tuple(targets))
        self._camera.targets.replace(self.spec.targets, self.time_s)

    def hold_up(self, poster: Poster | None) -> None:
        """Shows a poster in every picture drawn from now on, in place of any other. No thread may be drawing."""
        self._camera.hold_up(poster)

    def tip_base(self, degrees: float) -> None:
        """Raises the nose by this much more, for good, easing in as `set_motion` does."""
        self._course.tip(math.radians(degrees))

    def _change_camera(self, fields: dict[str, Any], allowed: set[str]) -> None:
        if not fields.keys() <= allowed:
            raise TypeError(f"only {', '.join(sorted(allowed))} can be changed here, not {', '.join(fields)}")
        self._build.spec = replace(self.spec, camera=replace(self.spec.camera, **fields))
        self._camera.refit(self.spec)

    def _refit(self) -> None:
        build, joints = self._build, self.spec.joints
        for index, each in enumerate(joints):
            self._physics.fit_servo(index, each, build.gain(index), each.joint.name in build.dead or not self._torque)
        self._physics.feedback = bool(joints) and all(each.servo.feedback for each in joints)
        self._physics.fit_gyro(self.spec.gyro, build.gyro_axes, build.gyro_scale, build.gyro_bias_rad_s)
