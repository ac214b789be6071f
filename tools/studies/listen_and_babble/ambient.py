"""The speech that the infant hears before it babbles, each sound named by its formants."""

from functools import partial
from typing import NamedTuple

import numpy as np

from controller.learning.model import Array
from tools.studies.listen_and_babble.ear import CLASSES
from tools.studies.listen_and_babble.speakers import ARTICULATORS, VOWELS, Speaker, in_parallel
from tools.studies.listen_and_babble.voice import QUIET_RMS

TOLERANCE = np.array([0.2, 0.12])
"""The half-axes of a vowel's ellipse, in the logarithms of the first two formants."""
_RANDOM_SHARE = 0.2


class Sample(NamedTuple):
    sound: Array
    formants_hz: Array
    label: int


def targets_hz(speaker: Speaker) -> Array:
    return np.array([speaker.formants_hz(speaker.postures[vowel]) for vowel in VOWELS])


def _name_by_formants(formants_hz: Array, vowels_hz: Array) -> int:
    """An index into CLASSES: the vowel whose ellipse holds the formants, or else null."""
    inside = np.linalg.norm(np.log(formants_hz / vowels_hz) / TOLERANCE, axis=1) < 1
    return int(inside.argmax()) if inside.any() else CLASSES.index("null")


def _posture(speaker: Speaker, random: np.random.Generator) -> Array:
    """Anything from a careful vowel to a grimace, so that the ear hears both sides of each boundary."""
    if random.random() < _RANDOM_SHARE:
        return random.random(len(ARTICULATORS))
    spread = np.exp(random.uniform(np.log(0.01), np.log(0.3)))
    return np.asarray(random.normal(random.choice(np.array([*speaker.postures.values()])), spread).clip(0, 1))


def sample(speaker: Speaker, vowels_hz: Array, posture: Array, pitch_ratio: float = 1.0) -> Sample:
    """A shut tract has resonances too, but a sound too faint to hear is given no formants, and so is null."""
    sound = speaker.utter(posture, pitch_ratio)
    formants_hz = speaker.formants_hz(posture) if sound.std() > QUIET_RMS else np.full(2, np.nan)
    return Sample(sound, formants_hz, _name_by_formants(formants_hz, vowels_hz))


def _speak_once(speaker: Speaker, vowels_hz: Array, random: np.random.Generator) -> Sample:
    return sample(speaker, vowels_hz, _posture(speaker, random), random.uniform(0.9, 1.1))


def speak(speaker: Speaker, count: int, random: np.random.Generator) -> list[Sample]:
    speak_once = partial(_speak_once, speaker, targets_hz(speaker))
    return in_parallel(speak_once, random.spawn(count), f"Listening to the {speaker.name}")


def babble_at_random(speaker: Speaker, count: int, random: np.random.Generator) -> list[Sample]:
    postures = list(random.random((count, len(ARTICULATORS))))
    return in_parallel(partial(sample, speaker, targets_hz(speaker)), postures, "Babbling at random")
