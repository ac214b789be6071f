"""Our figures beside the published findings, which the source gives in words alone."""

from pathlib import Path

import numpy as np

from controller.learning.model import Array
from tools.studies.gaze_following.butterworth import TRIALS, accuracy_percent
from tools.studies.gaze_following.course import ATTENTIVE, CONTROL, Course
from tools.studies.gaze_following.mirror import SPOTS_DEG, mirror_like
from tools.studies.gaze_following.senses import HALF_VIEW_DEG
from tools.studies.output import mean_and_sd, publish_table

RELIABLE_PERCENT = 75


def _reliable_from(ages_s: Array, accuracy: Array) -> str:
    lasting = np.logical_and.accumulate(accuracy[::-1] >= RELIABLE_PERCENT)[::-1]
    return str(ages_s[lasting][0]) if lasting.any() else "never"


def publish_trials(course: Course, vision: str, out: Path) -> None:
    ours, control = (accuracy_percent(course.tally, group) for group in (ATTENTIVE, CONTROL))
    hits = [100 * course.tally.correct[-1, :, group].mean(axis=-1) for group in (ATTENTIVE, CONTROL)]
    rows = [
        [
            trial.name,
            trial.published,
            _reliable_from(course.ages_s, ours[:, kind]),
            *("none coded" if np.isnan(each[kind]) else f"{each[kind]:.0f}" for each in (ours[-1], control[-1], *hits)),
        ]
        for kind, trial in enumerate(TRIALS)
    ]
    headings = ["Target", "Published", "Reliable from, s", "Accuracy", "Control's", "Hits", "Control's hits"]
    title = (
        f"Butterworth's trials with {vision} vision, in % once grown. Accuracy is of the coded trials, and hits of all."
        f"\nReliable: accuracy stays at {RELIABLE_PERCENT} or more."
    )
    publish_table(out / f"trials-{vision}.csv", title, headings, rows)


def publish_units(course: Course, out: Path) -> None:
    recordings = {
        "Newborn": course.newborn.watching[ATTENTIVE],
        "Grown": course.grown.watching[ATTENTIVE],
        "Grown, head only": course.grown.head_only[ATTENTIVE],
        "Grown, eyes only": course.grown.eyes_only[ATTENTIVE],
        "Control": course.grown.watching[CONTROL],
    }
    in_view = np.abs(SPOTS_DEG) <= HALF_VIEW_DEG
    rows = [
        [name, *(mean_and_sd(100 * mirror_like(each)[:, units].mean(axis=1), 0) for units in (in_view, ~in_view))]
        for name, each in recordings.items()
    ]
    title = "Mirror-like premotor units in %, mean and s.d. over infants; the source predicts them, and gives no count"
    publish_table(out / "mirror.csv", title, ["Infants", "Aimed in view", "Aimed out of view"], rows)


def publish_reward(course: Course, out: Path) -> None:
    groups = {"Attentive": ATTENTIVE, "Random": CONTROL}
    rows = [[name, mean_and_sd(course.last_reward[group], 3)] for name, group in groups.items()]
    publish_table(out / "reward.csv", "Everyday life, once grown", ["Caregiver", "Reward a second"], rows)
