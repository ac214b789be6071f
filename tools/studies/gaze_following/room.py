"""Rooms seen from above, each with an infant at its centre, a caregiver and some toys.

A bearing is an angle at the infant, from its midline, on which the caregiver sits. A direction is an angle at the
caregiver, from the same axis: at 180° she faces the infant. Arrays start with two axes, infants and rooms of each.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from controller.learning.model import Array

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

SECTOR_DEG = 15
BEARINGS_DEG = np.arange(-180.0, 180.0, SECTOR_DEG)
SECTORS = len(BEARINGS_DEG)
AHEAD = SECTORS // 2
TOY_SECTORS = np.delete(np.arange(SECTORS), AHEAD)
USUAL_DISTANCE_M = 1.0
_TOY_DISTANCES_M = (0.7, 1.3)
_MOST_TOYS = 4
_CAREGIVER_M = 0.6
_FACE_SALIENCE = 1.0
_HEAD_SCATTER_DEG = 15.0


class Scene(NamedTuple):
    salience: Array  # of each sector; an average toy's is 1
    head_deg: Array  # the caregiver's directions
    eyes_deg: Array


def apart_deg(one_deg: Array, other_deg: Array | float) -> Array:
    return np.abs((one_deg - other_deg + 180.0) % 360.0 - 180.0)


def _direction_deg(bearing_deg: Array, distance_m: Array | float) -> Array:
    """Where the caregiver must turn to see this spot."""
    return np.degrees(np.angle(distance_m * np.exp(1j * np.radians(bearing_deg)) - _CAREGIVER_M))


def staged(toys: Mask, watched_deg: Array) -> Scene:
    """Average toys in these sectors, and a caregiver who turns head and eyes to these bearings."""
    salience = toys.astype(float)
    salience[..., AHEAD] = _FACE_SALIENCE
    direction_deg = _direction_deg(watched_deg, USUAL_DISTANCE_M)
    return Scene(salience, direction_deg, direction_deg)


def everyday(attentive: Mask, rng: np.random.Generator) -> Scene:
    """Toys at any bearing. An attentive caregiver looks at the most salient, and any other at a random spot."""
    shape = attentive.shape
    salience = np.zeros((*shape, SECTORS))
    counts = rng.integers(1, _MOST_TOYS + 1, shape)
    for toy in range(_MOST_TOYS):
        here = rng.choice(TOY_SECTORS, shape)[..., None] == np.arange(SECTORS)
        salience = np.where(here & (toy < counts)[..., None], rng.uniform(0.0, 2.0, (*shape, 1)), salience)
    watched = np.where(attentive, salience.argmax(axis=-1), rng.choice(TOY_SECTORS, shape))
    salience[..., AHEAD] = _FACE_SALIENCE
    bearing_deg = BEARINGS_DEG[watched] + SECTOR_DEG * rng.uniform(-0.5, 0.5, shape)
    eyes_deg = _direction_deg(bearing_deg, rng.uniform(*_TOY_DISTANCES_M, shape))
    return Scene(salience, eyes_deg + rng.normal(0.0, _HEAD_SCATTER_DEG, shape), eyes_deg)
