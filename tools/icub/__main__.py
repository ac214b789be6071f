"""`python -m tools.icub`"""

import argparse
import math
import signal
from pathlib import Path

from controller.ui.cli import use_one_thread
from rtcore.errors import InputError

_DISTANT, _NEAR = "distant", "near"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.icub", description="Serves a simulated iCub head on YARP.")
    add = parser.add_argument
    add("--robot", default="icubSim", metavar="NAME", help="what its ports' names start with; icubSim by default")
    add("--motion", default="still", metavar="NAME|CSV", help="of the torso: still (the default), sway, or any drive")
    add("--scene", default=_DISTANT, metavar="NAME|PHOTO", help="distant (the default), near, or a panorama")
    add("--delay", type=float, default=0, metavar="S", help="added to samples and frames, and again to commands")
    add("--jitter", type=float, default=0, metavar="S", help="each of those is later still, by up to this")
    add("--loss", type=float, default=0, metavar="SHARE", help="of the IMU's and the encoders' samples, from 0 to 1")
    add("--old-imu", action="store_true", help="publish twelve numbers on /NAME/inertial, as older robots do")
    add("--clock-offset", type=float, default=100, metavar="S", help="how far its clock is ahead; 100 by default")
    return parser


def _serve(options: argparse.Namespace) -> None:
    # NumPy reads its number of threads as it is imported.
    from boards.sim import StereoRig, icub
    from tools.icub.link import Impairment, Link
    from tools.icub.ports import Ports
    from tools.icub.robot import Robot

    if not math.isfinite(options.clock_offset):
        raise InputError("the clock's offset must be finite")
    link = Link(Impairment(options.delay, options.jitter, options.loss))
    photo = None if options.scene in (_DISTANT, _NEAR) else Path(options.scene)
    rig = StereoRig(icub(motion=options.motion, scene=photo, near=options.scene == _NEAR))
    signals: list[int] = []
    for each in signal.SIGINT, signal.SIGTERM:
        signal.signal(each, lambda number, _: signals.append(number))
    with Ports("/" + options.robot.strip("/")) as ports:
        robot = Robot(ports, rig, link, options.old_imu, options.clock_offset)
        print(f"serving {ports.prefix}", flush=True)
        robot.serve(stopped=lambda: bool(signals))


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    use_one_thread()
    try:
        _serve(options)
    except (InputError, OSError) as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
