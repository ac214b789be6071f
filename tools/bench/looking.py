"""Saccades, eye-head shifts, late detections and pursuit on a recorded drive, in simulated time and judged by truth."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from boards.sim import ICUB_CAMERA, CameraSpec, RigSpec, neck_and_eye, pan_tilt
from controller.gaze.view import FOVEA
from tools.bench import looking_trials as trials
from tools.bench.looking_drive import COLD_START_S, Drive
from tools.bench.native import DATA
from tools.bench.report import print_table, print_verdict

LOG = DATA / "motion" / "loam.csv"
TRIALS = 200
SACCADE_BAR, MISS_BAR_WIDTHS, COMBINED_BAR, OVERSHOOT_BAR_DEG, PURSUIT_BAR = 0.99, 0.01, 0.995, 1.0, 0.95
_RIGS: dict[str, Callable[..., RigSpec]] = {"pan and tilt": pan_tilt, "neck and eye": neck_and_eye}
_SEED = 100
_MISS_HEADINGS = "in the fovea", "median miss %", "p99", "worst"


def _drive(rig: str, mode: str | None = None, camera: CameraSpec | None = None) -> Drive:
    seed = _SEED + list(_RIGS).index(rig)
    return Drive(_RIGS[rig]("bus", motion=LOG, camera=camera or CameraSpec(), seed=seed), mode)


def _in_fovea(misses_widths: Sequence[float]) -> float:
    return float(np.mean(np.less_equal(misses_widths, FOVEA)))


def _spread(values: Sequence[float], scale: float = 1) -> list[str]:
    return [f"{scale * each:.2f}" for each in np.percentile(values, [50, 99, 100], method="higher")]


def _miss_cells(misses_widths: Sequence[float]) -> list[str]:
    return [f"{_in_fovea(misses_widths):.1%}", *_spread(misses_widths, 100)]


def _saccades() -> None:
    results = {}
    for rig, mode in itertools.product(_RIGS, ("lock", "follow")):
        drive = _drive(rig, mode)
        results[f"{rig}, {mode}"] = [trials.saccade_miss_widths(drive) for _ in range(TRIALS)]
    print_table(
        f"{TRIALS} looks at any pixel within reach, from {COLD_START_S} s after a cold start, each judged "
        f"{trials.LANDED_S} s later (misses are in % of the width)",
        ["rig", *_MISS_HEADINGS],
        [[name, *_miss_cells(misses)] for name, misses in results.items()],
    )
    for name, misses in results.items():
        share, median = _in_fovea(misses), float(np.median(misses))
        print_verdict(f"{name}: {SACCADE_BAR:.0%} in the fovea", f"{share:.1%}", share >= SACCADE_BAR)
        print_verdict(f"{name}: a median miss under {MISS_BAR_WIDTHS:.0%}", f"{median:.2%}", median < MISS_BAR_WIDTHS)


def _combined_shifts() -> None:
    drive, combined, eye_alone = _drive("neck and eye", camera=ICUB_CAMERA), list[float](), list[float]()
    practice = [trials.large_shift(drive)[0] for _ in range(TRIALS)]
    while len(combined) < TRIALS and len(eye_alone) < TRIALS:
        miss_widths, with_neck = trials.large_shift(drive)
        (combined if with_neck else eye_alone).append(miss_widths)
    results = {"the first ones": practice, "then eye and head": combined, "then the eye alone": eye_alone}
    print_table(
        "Large looks through the iCub's barrel lens with default settings, judged once the neck has stopped",
        ["", "shifts", *_MISS_HEADINGS],
        [[name, str(len(misses)), *_miss_cells(misses)] for name, misses in results.items() if misses],
    )
    share = _in_fovea(combined) if len(combined) == TRIALS else 0
    print_verdict(
        f"{COMBINED_BAR:.1%} of combined shifts, after {TRIALS} shifts", f"{share:.1%}", share >= COMBINED_BAR
    )


def _overshoots() -> None:
    kinds = {"a look": trials.late_look_overshoot_deg, "tracking a still target": trials.late_track_overshoot_deg}
    drives = {rig: _drive(rig, "lock") for rig in _RIGS}
    count = TRIALS // len(drives)
    results = {
        kind: {rig: [trial(drives[rig]) for _ in range(count)] for rig in drives} for kind, trial in kinds.items()
    }
    print_table(
        "Overshoot in lock when what was seen is 400 ms old, in degrees, the drive's shake included",
        ["", "trials", "median", "p99", "worst"],
        [[f"{kind}, {rig}", str(count), *_spread(results[kind][rig])] for kind in kinds for rig in drives],
    )
    for kind in kinds:
        worst_deg = max(map(max, results[kind].values()))
        print_verdict(f"{kind}: under {OVERSHOOT_BAR_DEG:g}°", f"{worst_deg:.2f}°", worst_deg < OVERSHOOT_BAR_DEG)


def _pursuits() -> None:
    rows, shares = [], {}
    for quarry, rig in itertools.product(trials.QUARRIES, _RIGS):
        drive = _drive(rig, camera=CameraSpec(colour=quarry.found_by == "colour"))
        passes = [trials.pursue(drive, quarry) for _ in range(TRIALS // len(_RIGS))]
        name, misses = f"{quarry.name}, {rig}", [miss for each in passes for miss in each.misses_widths]
        acquired_s = [each.acquired_s for each in passes]
        acquired = f"{np.isfinite(acquired_s).sum()} of {len(passes)}"
        rows.append([name, acquired, f"{np.median(acquired_s):.2f}", *_miss_cells(misses)])
        shares[name] = _in_fovea(misses)
    print_table(
        "Pursuit: the frames from each pass's first in the fovea, and all those of a pass that has none",
        ["target", "acquired", "after s", *_MISS_HEADINGS],
        rows,
    )
    for name, share in shares.items():
        print_verdict(f"{name}: {PURSUIT_BAR:.0%} in the fovea", f"{share:.1%}", share >= PURSUIT_BAR)


def run() -> None:
    if not LOG.is_file():
        print(f"\nSkipped looking, as the recorded drive is not at {LOG}")
        return
    _saccades()
    _combined_shifts()
    _overshoots()
    _pursuits()
