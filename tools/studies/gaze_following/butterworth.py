"""Butterworth's four-target trials: two toys on each side, and a caregiver who turns to one. Nothing is learnt."""

from typing import NamedTuple

import numpy as np

from controller.learning.model import Array
from tools.studies.gaze_following.infants import Infants, choose
from tools.studies.gaze_following.room import AHEAD, BEARINGS_DEG, Indices, apart_deg, staged
from tools.studies.gaze_following.senses import Senses


class Trial(NamedTuple):
    name: str
    target_deg: float
    distractor_deg: float
    published: str


TRIALS = (
    Trial("30°", 30, 90, "at all ages"),
    Trial("60°", 60, 120, "at all ages"),
    Trial("90° first", 90, 150, "unclear"),
    Trial("90° second", 90, 30, "half at 6 months, all at 18"),
    Trial("120°", 120, 60, "at no age"),
    Trial("150°", 150, 90, "at no age"),
)
_SIDES = np.tile([-1, 1], 25)
_TRIAL_S = 6
_WITHIN_DEG = 30.0  # exclusive, or a look midway between two toys would count for both


class Tally(NamedTuple):
    """Shares of the trials, by kind of trial and by infant, after any leading axes. The rest are left uncoded."""

    correct: Array
    wrong: Array


def _first_turns(infants: Infants, senses: Senses, rng: np.random.Generator) -> Indices:
    """Where each first looks away from the caregiver; ahead if it never does."""
    sectors = np.full((len(infants), len(_SIDES)), AHEAD)
    for _ in range(_TRIAL_S):
        features, _ = senses.look(sectors)
        sectors = np.where(sectors == AHEAD, choose(infants.premotor(features), rng), sectors)
    return sectors


def _share_near(turned_deg: Array, toy_deg: float) -> Array:
    return np.asarray((apart_deg(turned_deg, _SIDES * toy_deg) < _WITHIN_DEG).mean(axis=-1))


def _run(infants: Infants, trial: Trial, rng: np.random.Generator) -> tuple[Array, Array]:
    toys = np.isin(np.abs(BEARINGS_DEG), (trial.target_deg, trial.distractor_deg))
    watched_deg = np.tile(_SIDES * trial.target_deg, (len(infants), 1))
    scene = staged(np.tile(toys, (*watched_deg.shape, 1)), watched_deg)
    turned_deg = BEARINGS_DEG[_first_turns(infants, Senses(scene, infants.vision), rng)]
    return _share_near(turned_deg, trial.target_deg), _share_near(turned_deg, trial.distractor_deg)


def examine(infants: Infants, rng: np.random.Generator) -> Tally:
    return Tally(*np.stack([_run(infants, trial, rng) for trial in TRIALS], axis=1))


def accuracy_percent(tally: Tally, group: slice) -> Array:
    """Butterworth's score, correct / (correct + wrong), of a group's trials together. NaN if none was coded."""
    correct, wrong = (shares[..., group].sum(axis=-1) for shares in tally)
    with np.errstate(invalid="ignore"):
        return np.asarray(100 * correct / (correct + wrong))
