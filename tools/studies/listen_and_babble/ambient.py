"""The speech that the infant hears before it babbles, each sound named by its formants."""

from typing import NamedTuple

import numpy as np

from controller.learning.model import Array
from tools.studies.listen_and_babble.ear import CLASSES
from tools.studies.listen_and_babble.speakers import ARTICULATORS, VOWELS, Speaker
from tools.studies.listen_and_babble.voice import synthesise, utter
from tools.studies.output import progress

TOLERANCE = np.array([0.2, 0.12])
"""The half-axes of a vowel's ellipse, in the logarithms of the first two formants."""
_FULL_EVERY = 10
_FULL_WEIGHT = 5.0
"""Sounds in the full voice are dear and so few. Unweighted, the ear would lean on the cheap voice's quirks."""
_RANDOM_SHARE = 0.2


class Sample(NamedTuple):
    sound: Array
    label: int
    weight: float


def targets_hz(speaker: Speaker) -> Array:
    return np.array([speaker.utter(speaker.postures[vowel]).formants_hz for vowel in VOWELS])


def name_by_formants(formants_hz: Array, vowels_hz: Array) -> int:
    """An index into CLASSES: the vowel whose ellipse holds the formants, or else null."""
    inside = np.linalg.norm(np.log(formants_hz / vowels_hz) / TOLERANCE, axis=1) < 1
    return int(inside.argmax()) if inside.any() else CLASSES.index("null")


def _posture(speaker: Speaker, random: np.random.Generator) -> Array:
    """Anything from a careful vowel to a grimace, so that the ear hears both sides of each boundary."""
    if random.random() < _RANDOM_SHARE:
        return random.random(len(ARTICULATORS))
    spread = np.exp(random.uniform(np.log(0.01), np.log(0.3)))
    return np.asarray(random.normal(random.choice(np.array([*speaker.postures.values()])), spread).clip(0, 1))


def speak(speaker: Speaker, count: int, random: np.random.Generator) -> list[Sample]:
    vowels_hz, samples = targets_hz(speaker), []
    for number in progress(range(count), f"Listening to the {speaker.name}"):
        tract, pitch_hz = speaker.tract(_posture(speaker, random)), speaker.pitch_hz * random.uniform(0.9, 1.1)
        sound, formants_hz = utter(tract, pitch_hz, speaker.source)
        if full := number % _FULL_EVERY == 0:
            sound = synthesise(tract, pitch_hz)
        samples.append(Sample(sound, name_by_formants(formants_hz, vowels_hz), _FULL_WEIGHT if full else 1.0))
    return samples
