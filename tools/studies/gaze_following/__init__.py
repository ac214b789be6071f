"""The reward talk's first vignette: an infant that is rewarded for salient sights comes to follow gaze."""

from pathlib import Path

from tools.studies.gaze_following import tables
from tools.studies.gaze_following.course import bring_up
from tools.studies.gaze_following.plots import draw


def run(quick: bool, seed: int, out: Path) -> None:
    group_size, life_s = (4, 100_000) if quick else (16, 500_000)
    course = bring_up(group_size, life_s, seed)
    tables.publish_trials(course, out)
    tables.publish_units(course, out)
    tables.publish_reward(course, out)
    draw(course, out / "gaze-following.png")
