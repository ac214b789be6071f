"""The reward talk's first vignette: an infant that is rewarded for salient sights comes to follow gaze."""

from pathlib import Path

from tools.studies.gaze_following import tables
from tools.studies.gaze_following.course import bring_up
from tools.studies.gaze_following.plots import draw
from tools.studies.gaze_following.senses import EVEN, FADING


def run(quick: bool, seed: int, out: Path) -> None:
    group_size, life_s = (6, 50_000) if quick else (16, 300_000)
    course, fading = (bring_up(vision, group_size, life_s, seed) for vision in (EVEN, FADING))
    tables.publish_trials(course, "even", out)
    tables.publish_trials(fading, "fading", out)
    tables.publish_units(course, out)
    tables.publish_reward(course, out)
    draw(course, fading, out / "gaze-following.png")
