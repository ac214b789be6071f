"""Goal-based imitation: practise whichever vowel has come nearest, by CMA-ES, until the ear is sure of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cma
import numpy as np

from controller.learning.model import Array
from tools.studies.listen_and_babble.ear import Ear
from tools.studies.listen_and_babble.speakers import ARTICULATORS, NEUTRAL, VOWELS, Speaker, among

LEARNT_CONFIDENCE = 0.9
VISIBLE = among("JA", "LP", "LD")
_STEP = 0.2
_POPULATION = 12
_PATIENCE_GENERATIONS = 15


class Attempt(NamedTuple):
    posture: Array
    confidences: Array


class Practice(NamedTuple):
    """One vowel's turn in one infant's life."""

    vowel: int
    guided: bool
    turn: int
    attempts: list[Attempt]

    @property
    def best(self) -> Attempt:
        return max(self.attempts, key=lambda attempt: attempt.confidences[self.vowel])

    @property
    def learnt(self) -> bool:
        return bool(self.best.confidences[self.vowel] >= LEARNT_CONFIDENCE)


@dataclass(frozen=True)
class Infant:
    speaker: Speaker
    ear: Ear

    def say(self, posture: Array) -> Attempt:
        return Attempt(posture, self.ear.confidences([self.speaker.utter(posture)])[0])


def _search(
    infant: Infant, vowel: int, start: Array, free: list[int], random: np.random.Generator
) -> Iterator[Attempt]:
    """One run of CMA-ES over the free articulators, which ends when it stops gaining."""
    options = {"bounds": [0, 1], "popsize": _POPULATION, "verbose": -9, "seed": np.nan}
    search = cma.CMAEvolutionStrategy(start[free], _STEP, {**options, "randn": lambda *size: random.normal(size=size)})
    best_by_generation: list[float] = []
    while not best_by_generation or len(best_by_generation) - np.argmax(best_by_generation) <= _PATIENCE_GENERATIONS:
        candidates, rewards = search.ask(), []
        for candidate in candidates:
            posture = start.copy()
            posture[free] = candidate
            yield (attempt := infant.say(posture))
            rewards.append(attempt.confidences[vowel])
        # Only the ranks count. Logarithms keep tiny confidences from looking like a flat fitness.
        search.tell(candidates, list(-np.log(np.maximum(rewards, 1e-300))))
        best_by_generation.append(max(rewards))


def _attempts(infant: Infant, vowel: int, start: Array, guided: bool, random: np.random.Generator) -> Iterator[Attempt]:
    """Search after search, without end. With guidance, the jaw and lips are held where the vowel has them."""
    held = VISIBLE if guided else []
    free = [index for index in range(len(ARTICULATORS)) if index not in held]
    while True:
        start = start.copy()
        start[held] = infant.speaker.postures[VOWELS[vowel]][held]
        yield from _search(infant, vowel, start, free, random)
        start = infant.speaker.postures[NEUTRAL]


def imitate(infant: Infant, guided: bool, most_utterances: int, random: np.random.Generator) -> list[Practice]:
    """Each vowel in the turn that the infant gives it, for at most so many utterances."""
    memory = [infant.say(infant.speaker.postures[NEUTRAL])]
    waiting, practices = list(range(len(VOWELS))), []
    for turn in range(len(VOWELS)):
        nearest = max(memory, key=lambda attempt: attempt.confidences[waiting].max())
        vowel = waiting.pop(int(nearest.confidences[waiting].argmax()))
        attempts = []
        for attempt in _attempts(infant, vowel, nearest.posture, guided, random):
            attempts.append(attempt)
            if attempt.confidences[vowel] >= LEARNT_CONFIDENCE or len(attempts) == most_utterances:
                break
        memory += attempts
        practices.append(Practice(vowel, guided, turn, attempts))
    return practices
