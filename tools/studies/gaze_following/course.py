"""Brings up two groups of infants, and examines them as they grow."""

from typing import NamedTuple

import numpy as np

from controller.learning.model import Array
from tools.studies.gaze_following.butterworth import Tally, examine
from tools.studies.gaze_following.infants import Nursery
from tools.studies.gaze_following.mirror import Recording, record
from tools.studies.output import progress

# The groups alternate along the infants' axis. Only the control's caregiver looks at random.
ATTENTIVE, CONTROL = slice(0, None, 2), slice(1, None, 2)
_FIRST_AGE_S = 2000
_EXAMS = 30


class Course(NamedTuple):
    ages_s: Array  # of the exams; the first is before any learning
    tally: Tally  # by exam, kind of trial and infant
    last_reward: Array  # by infant, the mean since the last exam but one
    newborn: Recording
    grown: Recording


def bring_up(vision: Array, group_size: int, life_s: int, seed: int) -> Course:
    life_rng, exam_rng = np.random.default_rng(seed).spawn(2)
    nursery = Nursery(np.tile([True, False], group_size), vision, life_rng)
    ages_s = np.append(0, np.geomspace(_FIRST_AGE_S, life_s, _EXAMS).round().astype(int))
    newborn, tallies, rewards = record(nursery.infants), [examine(nursery.infants, exam_rng)], []
    for seconds in progress(np.diff(ages_s).tolist(), "Growing up"):
        rewards.append(nursery.live(seconds))
        tallies.append(examine(nursery.infants, exam_rng))
    return Course(ages_s, Tally(*np.stack(tallies, axis=1)), rewards[-1], newborn, record(nursery.infants))
