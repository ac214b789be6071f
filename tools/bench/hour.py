"""Whether time, memory and shake stay flat over a simulated hour of driving. It takes about ten minutes."""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from boards.sim import CameraSpec, SimRig, pan_tilt
from controller.learning.model import Array
from controller.recording.recorder import Recorder
from controller.stabilizer import Stabilizer
from controller.state.folder import StateFolder
from tools.bench.native import run_apart
from tools.bench.report import print_table, print_verdict

PARTS, PART_S = 6, 600
FLAT_MB, FLAT_RATIO = 2, 1.25


class Metered(Stabilizer):
    frames_s = 0.0

    def add_frame(self, t: float, image: Array, camera: int = 0) -> None:
        start_s = time.thread_time()
        super().add_frame(t, image, camera)
        self.frames_s += time.thread_time() - start_s


def _allocated_mb() -> float:
    """Resident memory less the pages of files, which the kernel takes back as it likes."""
    resident, of_files = map(int, Path("/proc/self/statm").read_text().split()[1:3])
    return (resident - of_files) * os.sysconf("SC_PAGE_SIZE") / 1e6


def _report(folder: Path) -> None:
    rig = SimRig(pan_tilt(camera=CameraSpec(640, 480, 30), truth_s=61))
    eye = Metered(rig.joints)
    recorder, rows = Recorder(eye, StateFolder(folder), time.time()), []
    for _ in range(PARTS):
        eye.frames_s = 0
        for _ in range(PART_S):
            rig.run(eye, 1)
            recorder.collect().result()
        rows.append((rig.time_s / 60, 100 * eye.frames_s / PART_S, rig.truth.shake_deg(-60), _allocated_mb()))
    print_table(
        "A simulated hour at 640x480, 30 fps and 500 Hz, recorded (the memory includes the simulator's)",
        ["to minute", "slip and learning, % of a core", "last minute's shake, deg", "allocated MB"],
        (["{:.0f} {:.2f} {:.3f} {:.1f}".format(*row).split() for row in rows]),
    )
    ratio, growth_mb = rows[-1][1] / rows[0][1], rows[-1][3] - rows[0][3]
    print_verdict("time flat", f"the last row is {ratio:.2f} times the first", ratio <= FLAT_RATIO)
    print_verdict(f"memory flat to {FLAT_MB} MB", f"{growth_mb:+.1f} MB", growth_mb <= FLAT_MB)


def run() -> None:
    run_apart(__name__)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        _report(Path(name))
