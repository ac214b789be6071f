"""The simulated rig, set up as A-eye was: a pan-tilt camera on wheels, with gyros square to its joints."""

from collections.abc import Iterator

from boards.sim import CameraSpec, GyroSpec, RigSpec, SimRig, pan_tilt
from boards.sim.arrays import Image
from boards.sim.spec import Vector

EVENT_S = 0.2
CAMERA = CameraSpec(160, 120, fps=1 / EVENT_S)
# A straight gyro would leave the network nothing but a line to learn.
GYRO = GyroSpec(mounting_deg=(0, 0, 0), nonlinearity=0.3, accelerometer=False)
YAW, PITCH = 2, 1  # the gyro axes that A-eye has, for its pan and its tilt


def robot(seed: int, near: bool = True, motion: str = "wheeled") -> RigSpec:
    return pan_tilt("bus", camera=CAMERA, gyro=GYRO, near=near, motion=motion, seed=seed)


class Deaf:
    """Ignores every sample."""

    def add_gyro(self, t: float, rates_rad_s: Vector) -> None:
        pass

    def add_accel(self, t: float, force_m_s2: Vector) -> None:
        pass

    def add_positions(self, t: float, positions: tuple[float, ...]) -> None:
        pass


def rig_at(spec: RigSpec, time_s: float) -> SimRig:
    """A rig that has driven so far with its joints at rest. From there, every controller meets the same ride."""
    rig = SimRig(spec)
    rig.advance(time_s, Deaf())
    rig.expose()
    return rig


def pictures(rig: SimRig) -> Iterator[Image]:
    while True:
        rig.advance(rig.frame_due_s, Deaf())
        if shot := rig.expose():
            yield rig.render(shot)
