"""What the page asks for several times a second."""

import time
from typing import Any

import numpy as np

from controller.agency.labels import Label, Labels
from controller.pointing import TARGETS
from controller.stabilizer import Stabilizer
from controller.supervisor import Supervisor
from controller.ui.console.request import Request
from controller.ui.console.session import answer

MOTION_S, MOTION_HZ = 1.0, 50
_GYRO_ROWS = 2048


def _motion(eye: Stabilizer, now_s: float) -> list[list[float]]:
    """Rows of the time and the gyro's rates in deg/s, at times that are the same whenever they are asked for."""
    ring = eye.core.gyro
    rows = ring.read(len(ring) - _GYRO_ROWS, len(ring))[:, :4]
    rows = rows[(np.abs(rows) < 1e9).all(axis=1) & (rows[:, 0] > now_s - MOTION_S)]
    rows = rows[1:][np.diff(np.floor(rows[:, 0] * MOTION_HZ)) > 0]
    motion: list[list[float]] = np.c_[rows[:, 0].round(3), np.degrees(rows[:, 1:]).round(1)].tolist()
    return motion


def _progress(eye: Stabilizer) -> dict[str, Any]:
    gyro_axes = eye.learning_stage[1]
    servos = bool(gyro_axes or eye.calibration.joints) if eye.chain.joints else None
    return {"servos": servos, "gyro_axes": gyro_axes}


def _outlines(labels: Labels | None) -> dict[str, Any] | None:
    return {label.name.lower(): labels.outlines(label) for label in (Label.BODY, Label.MOVER)} if labels else None


async def page_state(supervisor: Supervisor) -> dict[str, Any]:
    eye, now_s = supervisor.eye, time.monotonic()
    status, _ = await answer(Request(supervisor), "status")
    return {
        "t": now_s,
        "board": supervisor.board.name,
        "status": status.data,
        "progress": _progress(eye),
        "motion": _motion(eye, now_s),
        "outlines": _outlines(eye.labels),
        "settings": eye.settings,
        "targets": TARGETS,
    }
