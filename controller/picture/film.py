"""Steadies a recorded clip, by playing it to a Stabilizer that has no joints and has been given its calibration."""

from collections.abc import Iterator

import cv2
import numpy as np

from boards.logs import GyroLog
from controller.learning.clip import ClipCalibration
from controller.learning.clip_slip import Frames, Progress
from controller.learning.model import Array
from controller.picture.stage import warp
from controller.stabilizer import Stabilizer

RATE_HZ = 500
LATE_S = 0.06  # the gyro runs ahead by this much, as it would live, and so covers the frame's last row
RUN_IN_S = 0.3


def _scaling(to_size: tuple[int, int], from_size: tuple[int, int]) -> Array:
    across, down = np.divide(to_size, from_size)
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


def played(frames: Frames, log: GyroLog, found: ClipCalibration, eye: Stabilizer) -> Iterator[Array]:
    """Each frame, just after the Stabilizer has been given it."""
    eye.recall(found.memory)
    size, zero_s = found.memory.frame_size, found.clock.gyro_time_s(found.clock.start_s)
    gyro_s, sample, now_s = log.times_s - zero_s, 0, -RUN_IN_S
    for time_s, frame in frames:
        t = found.clock.gyro_time_s(time_s) - zero_s
        now_s = max(now_s, t - RUN_IN_S)
        sample = max(sample, int(np.searchsorted(gyro_s, now_s - LATE_S)))
        while now_s < t + LATE_S:
            now_s += 1 / RATE_HZ
            while sample < len(gyro_s) and gyro_s[sample] <= now_s:
                eye.add_gyro(gyro_s[sample], log.rates_rad_s[sample])
                sample += 1
            eye.step(now_s)
        eye.add_frame(t, frame if size == frames.size else cv2.resize(frame, size, interpolation=cv2.INTER_AREA))
        yield frame


def steadied(frames: Frames, log: GyroLog, found: ClipCalibration, progress: Progress) -> Iterator[Array]:
    """No frame depends on a later one, but for the calibration."""
    eye, size = Stabilizer([], RATE_HZ), found.memory.frame_size
    for done, frame in enumerate(played(frames, log, found, eye)):
        progress("Writing the video", done / len(frames))
        to_raw = _scaling(frames.size, size) @ eye.stage.steady_mapping()[1] @ _scaling(size, frames.size)
        yield warp(frame, to_raw, frames.size)
