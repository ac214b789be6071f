"""`steadygaze clip --out` on real footage, beside ffmpeg's vid.stab at the same crop."""

import shutil
import subprocess
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from boards.logs import Footage
from boards.sim import shaking
from controller.learning.model import Array
from controller.parameters import find
from controller.ui.clip import run_clip
from controller.ui.video_file import write_video
from tools.bench.native import DATA
from tools.bench.report import print_table, print_verdict

CAR = DATA / "car"
SKYLINE = np.array([(400, 155), (465, 240)])  # two corners of the far tower, in the first frame
BAR = 3


def _shake_px(video: Path, fps: float, zoom: float) -> float:
    """The RMS motion above 0.5 Hz of the skyline, whose corners are followed through the clip, in raw pixels."""
    frames = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for _, image in Footage(video)]
    mask, middle = np.zeros_like(frames[0]), np.array(frames[0].shape[::-1]) / 2
    (left, top), (right, bottom) = ((SKYLINE - middle) * zoom + middle).astype(int)
    mask[top:bottom, left:right] = 255
    corners, moves = cv2.goodFeaturesToTrack(frames[0], 60, 0.01, 4 * zoom, mask=mask), []
    for before, after in pairwise(frames):
        tracked, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy())
        moves.append(np.median((tracked - corners)[found == 1], axis=0))
        corners = tracked[found == 1][:, None]
    path, times_s = np.cumsum(moves, axis=0), np.arange(len(moves)) / fps
    even: Array = np.transpose([np.interp(np.arange(0, times_s[-1], 0.01), times_s, column) for column in path.T])
    return float(np.sqrt(2 * np.mean(shaking(even) ** 2))) / zoom


def _vidstab(folder: Path, raw: Path, name: str, options: str) -> tuple[Path, float]:
    zoom, start_s = 100 * (1 - float(find("picture.kept").default)), time.perf_counter()
    filters = "vidstabdetect=result=moves", f"vidstabtransform=input=moves:optzoom=0:zoom={zoom:g}:{options}"
    for each, output in zip(filters, (["-f", "null", "-"], ["-c:v", "ffv1", name]), strict=True):
        subprocess.run(
            ["ffmpeg", "-v", "error", "-y", "-i", raw, "-vf", f"format=yuv444p,{each}", *output], cwd=folder, check=True
        )
    return folder / name, time.perf_counter() - start_s


def run() -> None:
    if not (CAR.is_dir() and shutil.which("ffmpeg")):
        print("Skipped: it needs ffmpeg, and the recorded data in ../shared/data.")
        return
    footage, zoom = Footage(CAR / "frames", CAR / "frame_times.csv"), 1 / float(find("picture.kept").default)
    fps = 1 / float(np.median(np.diff([time_s for time_s, _ in footage])))
    with tempfile.TemporaryDirectory() as name:
        raw, ours = Path(name) / "raw.mkv", Path(name) / "ours.mkv"
        write_video(raw, fps, (image for _, image in footage))
        start_s = time.perf_counter()
        with redirect_stdout(StringIO()):
            run_clip(CAR / "frames", CAR / "gyro.csv", CAR / "frame_times.csv", False, ours)
        videos = {
            "steadygaze": (ours, time.perf_counter() - start_s),
            # Its smoothing is as many frames ahead as behind, so only the static camera uses none from the future.
            "vid.stab, a static camera": _vidstab(Path(name), raw, "static.mkv", "smoothing=0"),
            "vid.stab, 15 frames ahead": _vidstab(Path(name), raw, "ahead.mkv", "smoothing=15"),
        }
        raw_px, shakes = (
            _shake_px(raw, fps, 1),
            {key: _shake_px(video, fps, zoom) for key, (video, _) in videos.items()},
        )
    rows = [[key, f"{px:.2f}", f"{raw_px / px:.1f}", f"{videos[key][1]:.1f}"] for key, px in shakes.items()]
    print_table(f"The car's distant scene, which shakes by {raw_px:.2f} px", ["", "px", "times less", "seconds"], rows)
    ours_px, *causal_px, _ = shakes.values()
    print_verdict(f"{BAR} times less shake", f"{raw_px / ours_px:.1f} times", raw_px / ours_px >= BAR)
    print_verdict(
        "less than vid.stab with no future frames", f"{min(causal_px) / ours_px:.1f} times", ours_px < min(causal_px)
    )
