"""Self and other on simulated drives: the labels of cells, pushes, and the return to a known configuration."""

import statistics
import time
from collections.abc import Iterator

import numpy as np

from boards.sim import CameraSpec, RigSpec, SimRig, Sweep, TargetSpec, neck_and_eye, pan_tilt
from controller.agency.labels import Label
from controller.learning.model import Array
from controller.stabilizer import Stabilizer
from tools.bench import agency_trials as trials
from tools.bench.native import DATA
from tools.bench.report import print_table, print_verdict

COLD_START_S = DRIVE_S = 30
LEAST_SHARE, RETURN_S = 0.9, 2.0
PUSHES = (3, 0.4), (-6, 0.6), (10, 1.0), (-5, 1.5), (15, 0.3), (4, 0.6)  # degrees and seconds
CHANGES: dict[str, tuple[trials.Change, trials.Change]] = {
    "lens of 100°": (lambda rig: rig.swap_lens(100), lambda rig: rig.swap_lens(65)),
    "lens of 78°": (lambda rig: rig.swap_lens(78), lambda rig: rig.swap_lens(65)),
    "lens of 45°": (lambda rig: rig.swap_lens(45), lambda rig: rig.swap_lens(65)),
    "mirror": (SimRig.mirror_picture, SimRig.mirror_picture),
    "gyro turned 25°": (lambda rig: rig.knock_gyro(25), lambda rig: rig.knock_gyro(-25)),
    "gyro turned 6°": (lambda rig: rig.knock_gyro(6), lambda rig: rig.knock_gyro(-6)),
}


def _calibrated(spec: RigSpec, mode: str, *switches: str) -> tuple[SimRig, Stabilizer]:
    rig = SimRig(spec)
    eye = Stabilizer(rig.joints, gyro_after=rig.gyro_after)
    eye.set("gaze.mode", mode)
    for name in switches:
        eye.set(name, True)
    rig.run(eye, COLD_START_S)
    return rig, eye


def _drives() -> Iterator[tuple[str, RigSpec]]:
    wide = CameraSpec(640, 480, fov_deg=110, lens="equidistant", colour=True)
    dim = CameraSpec(brightness=0.3, noise=4, fps=15, roll_deg=180)
    disc = TargetSpec(0, 8, 10, textured=True, path=Sweep(-20, 20, 15))
    yield "wheeled", pan_tilt(own_body=True, passer_by=True, seed=301)
    yield "legged", pan_tilt(motion="legged", own_body=True, passer_by=True, seed=302)
    yield "2.5 m/s", pan_tilt("bus", speed_m_s=2.5, own_body=True, passer_by=True, seed=303)
    yield "neck and eye", neck_and_eye(own_body=True, passer_by=True, seed=304)
    yield "fixed camera", RigSpec(own_body=True, passer_by=True, seed=305)
    yield "a swinging disc", pan_tilt(own_body=True, targets=(disc,), seed=306)
    yield "110° fisheye", pan_tilt(camera=wide, own_body=True, passer_by=True, seed=307)
    yield "dim, 15 fps, upside down", pan_tilt(camera=dim, own_body=True, passer_by=True, seed=308)
    if DATA.is_dir():
        for motion, scene in ("loam", "field"), ("turn", "warehouse"):
            log, photo = DATA / "motion" / f"{motion}.csv", DATA / "scenes" / f"{scene}.jpg"
            yield (
                f"recorded {motion}, {scene}",
                pan_tilt(own_body=True, passer_by=True, seed=309, motion=log, scene=photo),
            )


def _scores(counts: Array) -> list[float]:
    return [share for label in (Label.BODY, Label.MOVER) for share in trials.precision_and_recall(counts, label)]


def _labels() -> None:
    counts = {}
    for name, spec in _drives():
        rig, eye = _calibrated(spec, "follow", "self.labels")
        counts[name] = trials.confusion(rig, eye, DRIVE_S)
    counts["all"] = np.sum(list(counts.values()), axis=0)
    rows = [[name, *(f"{share:.1%}" for share in _scores(each))] for name, each in counts.items()]
    print_table(
        f"Cells labelled in {DRIVE_S} s of each drive",
        ["", "body: precision", "recall", "movers: precision", "recall"],
        rows,
    )
    worst = min(_scores(counts["all"]))
    print_verdict(f"{LEAST_SHARE:.0%} of each over all drives", f"{worst:.1%} at least", worst >= LEAST_SHARE)


def _car() -> None:
    """The dashboard fills the lowest two of seven rows of cells, and less than half of the next."""
    if not DATA.is_dir():
        return
    cells = trials.clip_cells(DATA / "car")
    body = cells[len(cells) // 2 :] == Label.BODY
    found, elsewhere = body[:, -2:].mean(), body[:, :-2].mean()
    words = f"{found:.1%} of its cells in the clip's second half, and {elsewhere:.1%} of the others"
    print_verdict("the car's dashboard is body", words, found >= LEAST_SHARE and elsewhere < 1 - LEAST_SHARE)


def _frame_ms(spec: RigSpec, *switches: str) -> float:
    rig, eye = _calibrated(spec, "follow", *switches)
    add_frame, times_s = eye.add_frame, []

    def timed(t: float, image: Array, camera: int = 0) -> None:
        start_s = time.perf_counter()
        add_frame(t, image, camera)
        times_s.append(time.perf_counter() - start_s)

    eye.add_frame = timed  # type: ignore[method-assign]
    rig.run(eye, 10)
    return 1e3 * statistics.mean(times_s)


def _costs() -> None:
    rows, switches = [], ["self.labels", "self.pushes", "self.tools"]
    for camera in CameraSpec(), CameraSpec(640, 480, colour=True):
        spec = pan_tilt(camera=camera, own_body=True, passer_by=True, seed=310)
        times_ms = [_frame_ms(spec), *(_frame_ms(spec, name) for name in switches)]
        rows.append([f"{camera.width}x{camera.height}", *(f"{ms:.2f}" for ms in times_ms)])
    print_table("The mean of add_frame, in ms", ["", "all off", *switches], rows)


def _pushes() -> None:
    rows = []
    for name, spec, joint in (
        ("hobby servos", pan_tilt(seed=311), "pan"),
        ("bus servos", pan_tilt("bus", passer_by=True, seed=312), "tilt"),
        ("legged", pan_tilt(motion="legged", own_body=True, passer_by=True, seed=313), "pan"),
        ("parked", pan_tilt(motion="still", seed=314), "tilt"),
        ("gyro on the camera", pan_tilt("bus", gyro_after="tilt", seed=315), "pan"),
        ("neck and eye", neck_and_eye(seed=316), "neck_yaw"),
    ):
        rig, eye = _calibrated(spec, "lock", "self.pushes")
        rig.run(eye, DRIVE_S)
        unprovoked, felt = eye.status.pushes, [trials.felt_push_deg(rig, eye, joint, *push) for push in PUSHES]
        rows.append([name, str(unprovoked), *(f"{degrees:.1f}" if degrees else "missed" for degrees in felt)])
    headings = ["", "with none", *(f"{abs(degrees)}° in {seconds} s" for degrees, seconds in PUSHES)]
    print_table(f"Pushes reported in {COLD_START_S + DRIVE_S} s with none, and then the size of each", headings, rows)


def _returns_s(spec: RigSpec, mode: str, name: str) -> list[float]:
    (fit, remove), (rig, eye) = CHANGES[name], _calibrated(spec, mode, "self.tools")
    trials.change_by_hand(rig, eye, fit, "lens" in name)
    rig.run(eye, 35)
    times_s = []
    for change, tool in (remove, 0), (fit, 1), (remove, 0), (fit, 1):
        trials.change_by_hand(rig, eye, change, "lens" in name)
        times_s.append(trials.seconds_until_tool(rig, eye, tool))
        rig.run(eye, 8)
    return times_s


def _tools() -> None:
    rigs = {"hobby, follow": (pan_tilt(seed=321), "follow"), "bus, lock": (pan_tilt("bus", seed=222), "lock")}
    times_s = {name: [_returns_s(*each, name) for each in rigs.values()] for name in CHANGES}
    rows = [[name, *(" ".join(f"{s:.1f}" for s in each) for each in found)] for name, found in times_s.items()]
    print_table("Seconds to the known model, as a tool goes off, on, off and on", ["", *rigs], rows)
    for name, found in times_s.items():
        print_verdict(f"{name} within {RETURN_S:g} s", f"{np.max(found):.1f} s", np.max(found) <= RETURN_S)


def run() -> None:
    _labels()
    _car()
    _pushes()
    _tools()
    _costs()
