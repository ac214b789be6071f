"""The reward talk's Listen and Babble: an infant learns vowels by ear, then finds how to say them."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tools.studies.listen_and_babble import tables
from tools.studies.listen_and_babble.ambient import Sample, babble_at_random, speak
from tools.studies.listen_and_babble.ear import Ear
from tools.studies.listen_and_babble.imitation import Infant, Practice, imitate
from tools.studies.listen_and_babble.plots import draw
from tools.studies.listen_and_babble.speakers import VOWELS, Speaker, as_infant, in_parallel, load_adult
from tools.studies.listen_and_babble.voice import write_wav

_DIFFERENCES = """
Where this differs from the talk:
- The talk gives computer time and no count of utterances, so compare ratios and not counts.
- The ear, the ambient speech, the infant's vowels, the search's settings and the bar for "learnt" are our choices."""


class Plan(NamedTuple):
    adult_sounds: int = 400
    infant_sounds: int = 2000
    test_sounds: int = 400
    random_utterances: int = 1000
    lives: int = 11
    most_utterances: int = 300


_QUICK = Plan(adult_sounds=40, infant_sounds=360, test_sounds=80, random_utterances=20, lives=1, most_utterances=80)


def _record(speaker: Speaker, out: Path) -> None:
    for vowel in VOWELS:
        write_wav(out / f"model-{speaker.name}-{vowel}.wav", speaker.tract(speaker.postures[vowel]), speaker.pitch_hz)


def _listen(speaker: Speaker, adult_speech: list[Sample], plan: Plan, seed: int, out: Path) -> Ear:
    random = np.random.default_rng([seed, 1])
    speech = adult_speech + speak(speaker, plan.infant_sounds, random)
    ear = Ear(seed)
    ear.learn([each.sound for each in speech], [each.label for each in speech])
    tables.publish_ear(ear, speech, speak(speaker, plan.test_sounds, random), out)
    return ear


def _live(infant: Infant, plan: Plan, seed: int, number: int) -> list[Practice]:
    """Every second life is guided."""
    return imitate(infant, number % 2 == 1, plan.most_utterances, np.random.default_rng([seed, 3, number]))


def _listen_and_babble(adult_speech: list[Sample], plan: Plan, seed: int, out: Path, speaker: Speaker) -> None:
    _record(speaker, out)
    infant = Infant(speaker, _listen(speaker, adult_speech, plan, seed, out))
    babble = babble_at_random(speaker, plan.random_utterances, np.random.default_rng([seed, 2]))
    lives = in_parallel(partial(_live, infant, plan, seed), range(2 * plan.lives), "Imitating")
    practices = [practice for life in lives for practice in life]

    tables.publish_effort(infant.ear, practices, babble, out)
    tables.publish_sounds(infant, practices, out)
    draw(infant, practices, babble, out / "listen-and-babble.png")
    for practice in lives[0] + lives[1]:
        name = f"imitated-{'guided' if practice.guided else 'by-ear'}-{VOWELS[practice.vowel]}.wav"
        write_wav(out / name, speaker.tract(practice.best.posture), speaker.pitch_hz)


def run(quick: bool, seed: int, out: Path) -> None:
    plan, adult = _QUICK if quick else Plan(), load_adult()
    _record(adult, out)
    adult_speech = speak(adult, plan.adult_sounds, np.random.default_rng([seed, 0]))
    as_infant(adult, partial(_listen_and_babble, adult_speech, plan, seed, out))
    print(_DIFFERENCES)
