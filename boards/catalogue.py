"""The boards that can be asked for: a simulated one, a kit by its name, or a profile's file."""

from pathlib import Path

from boards.board import Board
from boards.hardware import HardwareBoard
from boards.profile import load_profile
from rtcore.errors import InputError, suggest

KITS = Path(__file__).parent / "profiles"
SIMULATED = ("sim", "sim-head", "sim-stereo", "sim-rover")


def find_profile(name: str) -> Path:
    kits = {path.stem: path for path in sorted(KITS.glob("*.toml"))}
    if Path(name).is_file():
        return Path(name)
    if name in SIMULATED:
        raise InputError("the simulated rig has no devices to set up; name a profile's file or a kit")
    if name not in kits:
        choices = f"choose {', '.join(SIMULATED)}, a profile's file, or one of {', '.join(kits)}"
        raise InputError(f"there is no board {name!r}; {suggest(name, [*SIMULATED, *kits], choices)}")
    return kits[name]


def find_board(
    name: str,
    rate_hz: float | None = None,
    scene: Path | None = None,
    motion: str | None = None,
    robot: str | None = None,
) -> Board:
    if rate_hz is not None and not 100 <= rate_hz <= 1000:
        raise InputError(f"--rate must be from 100 to 1000 Hz, not {rate_hz:g}")
    if name in SIMULATED:
        if robot is not None:
            raise InputError("--robot is for a robot on YARP, such as --board icub")
        return _simulated(name, rate_hz or 500, scene, motion or "wheeled")
    path = find_profile(name)
    if scene or motion:
        raise InputError("--scene and --motion are for the simulated boards alone")
    return HardwareBoard(load_profile(path, rate_hz, robot))


def _simulated(name: str, rate_hz: float, scene: Path | None, motion: str) -> Board:
    from boards.sim import ICUB_CAMERA, CameraSpec, Sweep, TargetSpec, icub, neck_and_eye, pan_tilt
    from boards.sim.live import SimBoard

    if name == "sim":  # grey, since colour means three times the texture reads and the bytes of every frame
        return SimBoard(pan_tilt(scene=scene, motion=motion), rate_hz, name)
    if name == "sim-stereo":
        return SimBoard(icub(camera=ICUB_CAMERA, scene=scene, motion=motion), rate_hz, name)
    if name == "sim-rover":
        return SimBoard(pan_tilt(own_body=True, passer_by=True, scene=scene, motion=motion), rate_hz, name)
    ball = TargetSpec(0, 5, path=Sweep(-20, 20, speed_deg_s=5))
    head = neck_and_eye(camera=CameraSpec(colour=True), targets=(ball,), scene=scene, motion=motion)
    return SimBoard(head, rate_hz, name)
