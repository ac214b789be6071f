"""Scores what a Stabilizer makes of its body, of pushes and of tools, against the simulator's truth."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from boards.logs import Footage, read_gyro_log
from boards.sim import Frame, SimRig
from controller.agency.labels import Label, largest_share
from controller.learning.clip import calibrate_clip
from controller.learning.model import Array
from controller.picture.film import played
from controller.stabilizer import Stabilizer

Change = Callable[[SimRig], None]
COVERED_S, PATIENCE_S = 0.5, 20.0


def true_cells(rig: SimRig, frame: Frame, grid: tuple[int, int]) -> Array:
    """Each is of whatever covers most of it."""
    body = rig.cover(frame.shot, "own_body")
    movers = np.maximum(rig.cover(frame.shot, "passer_by"), rig.cover(frame.shot, "targets")) * (1 - body)
    return largest_share([1 - body - movers, body, movers], grid)


def confusion(rig: SimRig, eye: Stabilizer, seconds: float) -> Array:
    """Counts of cells over every frame, with a row for each true label and a column for each one given."""
    counts = np.zeros((len(Label),) * 2, int)

    def count(frame: Frame) -> None:
        truth = true_cells(rig, frame, (columns, rows))
        np.add.at(counts, (truth, eye.labels.cells if eye.labels else np.zeros_like(truth)), 1)

    assert eye.labels, f"there are no labels: {eye.status}"
    rows, columns = eye.labels.cells.shape
    rig.run(eye, seconds, on_frame=count)
    return counts


def precision_and_recall(counts: Array, label: Label) -> tuple[float, float]:
    right = counts[label, label]
    return right / max(counts[:, label].sum(), 1), right / max(counts[label].sum(), 1)


def clip_cells(folder: Path) -> Array:
    """The labels of a recorded clip's cells, from its second frame on."""
    frames, log = Footage(folder / "frames", folder / "frame_times.csv"), read_gyro_log(folder / "gyro.csv")
    eye = Stabilizer([])
    eye.set("self.labels", True)
    return np.array([eye.labels.cells for _ in played(frames, log, calibrate_clip(frames, log), eye) if eye.labels])


def felt_push_deg(rig: SimRig, eye: Stabilizer, joint: str, degrees: float, seconds: float) -> float | None:
    """None unless it is reported exactly once."""
    before = eye.status.pushes
    rig.push(joint, degrees, seconds)
    rig.run(eye, seconds + 2.5)
    return math.degrees(eye.last_push.size_rad) if eye.last_push and eye.status.pushes == before + 1 else None


def change_by_hand(rig: SimRig, eye: Stabilizer, change: Change, covers: bool) -> None:
    """The hand that changes a lens hides the view meanwhile."""
    if covers:
        rig.cover_lens()
        rig.run(eye, COVERED_S)
    change(rig)
    rig.cover_lens(False)


def seconds_until_tool(rig: SimRig, eye: Stabilizer, tool: int) -> float:
    """Until it stabilises by that configuration's model."""
    start_s = rig.time_s
    while eye.status.tool != tool or eye.status.state != eye.get("gaze.mode"):
        if rig.time_s > start_s + PATIENCE_S:
            return math.inf
        rig.run(eye, 0.05)
    return rig.time_s - start_s
