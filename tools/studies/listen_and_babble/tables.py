"""How well the ear hears, what each vowel took, and whether the result is that vowel."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from controller.learning.model import Array
from tools.studies.listen_and_babble.ambient import Sample, name_by_formants, targets_hz
from tools.studies.listen_and_babble.ear import CLASSES, Ear
from tools.studies.listen_and_babble.imitation import LEARNT_CONFIDENCE, Attempt, Infant, Practice
from tools.studies.listen_and_babble.speakers import NEUTRAL, VOWELS
from tools.studies.listen_and_babble.voice import synthesise
from tools.studies.output import publish_table

CONDITIONS = [(vowel, guided) for guided in (False, True) for vowel in range(len(VOWELS))]
PUBLISHED_MIN = dict(zip(CONDITIONS, (10, 19, 10 * 24 * 60, 6, 10, 5), strict=True))
UTTERANCES_A_MIN = 600
"""The talk's own illustration of 10 actions a second. It does not say how fast its simulation ran."""
UNFINISHED = (VOWELS.index("u"), False)
"""Published only as more than its time."""


def select(practices: Sequence[Practice], vowel: int, guided: bool) -> list[Practice]:
    return [each for each in practices if (each.vowel, each.guided) == (vowel, guided)]


def _name(vowel: int, guided: bool) -> str:
    return f"[{VOWELS[vowel]}] {'guided' if guided else 'by ear'}"


def _count(flags: Sequence[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}"


def publish_ear(ear: Ear, training: Sequence[Sample], test: Sequence[Sample], out: Path) -> None:
    named = ear.confidences([each.sound for each in test]).argmax(axis=1)
    labels = np.array([each.label for each in test])
    rows = [
        [name, str(sum(each.label == label for each in training))]
        + [str(np.sum(named[labels == label] == heard)) for heard in range(len(CLASSES))]
        for label, name in enumerate(CLASSES)
    ]
    headings = ["Sound", "Trained on", *(f"Heard as {name}" for name in CLASSES)]
    publish_table(out / "ear.csv", "The ear, on fresh sounds of the infant", headings, rows)


def _efforts(practices: Sequence[Practice]) -> list[int]:
    """Utterances, with one more if they did not suffice, so that a failure ranks after every success."""
    return [len(each.attempts) + (not each.learnt) for each in practices]


def _quantile(practices: Sequence[Practice], share: float) -> str:
    ranked = sorted(practices, key=lambda each: (not each.learnt, len(each.attempts)))
    practice = ranked[round(share * (len(ranked) - 1))]
    return f"{'' if practice.learnt else '>'}{len(practice.attempts)}"


def _effort_row(practices: Sequence[Practice], babble: Sequence[Attempt], vowel: int, guided: bool) -> list[str]:
    group, minutes = select(practices, vowel, guided), PUBLISHED_MIN[vowel, guided]
    over = ">" if (vowel, guided) == UNFINISHED else ""
    chance = mannwhitneyu(_efforts(group), _efforts(select(practices, vowel, False))).pvalue
    return [
        _name(vowel, guided),
        f"{over}{minutes}",
        f"{over}{minutes * UTTERANCES_A_MIN}",
        _quantile(group, 0.5),
        f"{_quantile(group, 0.25)} to {_quantile(group, 0.75)}",
        _count([each.learnt for each in group]),
        "/".join(str(sum(each.turn == turn for each in group)) for turn in range(len(VOWELS))),
        f"{chance:.2g}" if guided else "",
        "" if guided else _count([each.confidences[vowel] >= LEARNT_CONFIDENCE for each in babble]),
    ]


def publish_effort(practices: Sequence[Practice], babble: Sequence[Attempt], out: Path) -> None:
    headings = ["Vowel", "Published, min", "At 10 a second", "Our median", "Quartiles", "Learnt"]
    headings += ["Taken 1st/2nd/3rd", "p against by ear", "Random hits"]
    rows = [_effort_row(practices, babble, *condition) for condition in CONDITIONS]
    publish_table(out / "effort.csv", "Utterances spent on each vowel", headings, rows)


def _error_percent(formants_hz: Array, target_hz: Array) -> float:
    """That of the worse formant."""
    return float(100 * np.nan_to_num(np.abs(formants_hz / target_hz - 1), nan=np.inf).max())


def _sounds_row(infant: Infant, practices: Sequence[Practice], vowel: int, guided: bool) -> list[str]:
    speaker, vowels_hz = infant.speaker, targets_hz(infant.speaker)
    finals = [each.best for each in select(practices, vowel, guided)]
    full = infant.ear.confidences([synthesise(speaker.tract(each.posture), speaker.pitch_hz) for each in finals])
    return [
        _name(vowel, guided),
        f"{_error_percent(speaker.utter(speaker.postures[NEUTRAL]).formants_hz, vowels_hz[vowel]):.0f}",
        f"{np.median([_error_percent(each.formants_hz, vowels_hz[vowel]) for each in finals]):.0f}",
        _count([name_by_formants(each.formants_hz, vowels_hz) == vowel for each in finals]),
        f"{np.median([each.confidences[vowel] for each in finals]):.2f}",
        f"{np.median(full[:, vowel]):.2f}",
        _count(list(full.argmax(axis=1) == vowel)),
    ]


def publish_sounds(infant: Infant, practices: Sequence[Practice], out: Path) -> None:
    headings = ["Vowel", "Formant error of [@], %", "Formant error, %", "In its ellipse", "Confidence"]
    headings += ["In the full voice", "Heard right in it"]
    rows = [_sounds_row(infant, practices, *condition) for condition in CONDITIONS]
    publish_table(out / "sounds.csv", "The best utterance of each practice, learnt or not; medians", headings, rows)
