"""What an infant sees and remembers of its room. Nothing here is learnt, and one step is one second."""

import numpy as np

from controller.learning.model import Array
from tools.studies.gaze_following.room import AHEAD, BEARINGS_DEG, SECTORS, TOY_SECTORS, Indices, Scene, apart_deg

FEATURES = 3 * SECTORS + 1
SALIENCE, HEAD, EYES = (slice(start, start + SECTORS) for start in range(0, 3 * SECTORS, SECTORS))
HALF_VIEW_DEG = 90.0
_FADING_SD_DEG = 60.0
_TUNING_SD_DEG = 15.0
_MEMORY_KEPT = 0.5  # each step, of what is out of sight
_INTEREST_KEPT = 0.5  # each step, in what is looked at
_INTEREST_REGAINED = 0.1  # each step, of what has been lost

_OFF_AXIS_DEG = apart_deg(BEARINGS_DEG[:, None], BEARINGS_DEG)
# Two kinds of vision: how much of a sector's salience is seen, by the sector looked at and by that one.
EVEN = (_OFF_AXIS_DEG <= HALF_VIEW_DEG).astype(float)
FADING = EVEN * np.exp(-0.5 * (_OFF_AXIS_DEG / _FADING_SD_DEG) ** 2)


def _tuned(direction_deg: Array) -> Array:
    return np.exp(-0.5 * (apart_deg(direction_deg[..., None], BEARINGS_DEG) / _TUNING_SD_DEG) ** 2)


class Senses:
    """Its features are a map of salience by bearing, units tuned to the head's and the eyes' direction, and a 1."""

    def __init__(self, scene: Scene, vision: Array) -> None:
        self._vision, self._interest = vision, np.ones(scene.salience.shape)
        self._features = np.zeros((*scene.head_deg.shape, FEATURES))
        self.enter(scene)

    def enter(self, scene: Scene) -> None:
        """The toys are new, and so fully interesting. The caregiver is not."""
        self._salience, self._head, self._eyes = scene.salience, _tuned(scene.head_deg), _tuned(scene.eyes_deg)
        self._interest[..., TOY_SECTORS] = 1.0

    def look(self, sectors: Indices) -> tuple[Array, Array]:
        """The features after a look at these sectors, and the reward: the salience of what is there, and no more."""
        seen, acuity = self._salience * self._interest, self._vision[sectors]
        fixated = sectors[..., None] == np.arange(SECTORS)
        features = _MEMORY_KEPT * self._features
        np.copyto(features[..., SALIENCE], seen * acuity, where=acuity > 0)
        facing = sectors == AHEAD
        features[facing, HEAD], features[facing, EYES] = self._head[facing], self._eyes[facing]
        features[..., -1] = 1.0
        self._features = features
        self._interest += _INTEREST_REGAINED * (1.0 - self._interest)
        self._interest[fixated] *= _INTEREST_KEPT
        return features, seen[fixated].reshape(sectors.shape)
