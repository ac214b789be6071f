"""Records the premotor units as the infant prepares a look of its own, and as it only watches the caregiver's."""

from typing import NamedTuple

import numpy as np

from controller.learning.model import Array
from tools.studies.gaze_following.infants import Infants
from tools.studies.gaze_following.room import AHEAD, BEARINGS_DEG, SECTORS, TOY_SECTORS, Mask, apart_deg, staged
from tools.studies.gaze_following.senses import EYES, HEAD, Senses

SPOTS_DEG = BEARINGS_DEG[TOY_SECTORS]
_CONGRUENT_DEG = 30.0
_LEAST_GAIN = 2.0


class Recording(NamedTuple):
    """Activity by infant, spot and unit. The unit that looks at the caregiver is left out."""

    toy: Array  # a toy is at the spot, and the caregiver's gaze is hidden
    watching: Array  # there is no toy, and the caregiver looks at the spot
    head_only: Array
    eyes_only: Array


def _activity(infants: Infants, toys: Mask, *hidden: slice) -> Array:
    scene = staged(np.tile(toys, (len(infants), 1, 1)), np.tile(SPOTS_DEG, (len(infants), 1)))
    features, _ = Senses(scene, infants.vision).look(np.full(scene.eyes_deg.shape, AHEAD))
    for cue in hidden:
        features[..., cue] = 0.0
    return infants.premotor(features)[..., TOY_SECTORS]


def record(infants: Infants) -> Recording:
    one_toy = np.eye(SECTORS, dtype=bool)[TOY_SECTORS]
    none = np.zeros_like(one_toy)
    watching = (_activity(infants, none, *hidden) for hidden in ((), (EYES,), (HEAD,)))
    return Recording(_activity(infants, one_toy, HEAD, EYES), *watching)


def mirror_like(watching: Array) -> Mask:
    """By infant and unit: whether it clearly prefers to see the caregiver look where it would itself turn the eyes."""
    congruent = apart_deg(SPOTS_DEG[watching.argmax(axis=1)], SPOTS_DEG) <= _CONGRUENT_DEG
    return np.asarray(congruent & (watching.max(axis=1) >= _LEAST_GAIN * watching.mean(axis=1)))
