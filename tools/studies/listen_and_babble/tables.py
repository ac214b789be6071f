"""How well the ear hears, what each vowel took, and whether the result is that vowel."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from controller.learning.model import Array
from tools.studies.listen_and_babble.ambient import Sample, sample, targets_hz
from tools.studies.listen_and_babble.ear import CLASSES, Ear
from tools.studies.listen_and_babble.imitation import LEARNT_CONFIDENCE, Infant, Practice
from tools.studies.listen_and_babble.speakers import NEUTRAL, VOWELS
from tools.studies.output import publish_table

CONDITIONS = [(vowel, guided) for guided in (False, True) for vowel in range(len(VOWELS))]
PUBLISHED_MIN = dict(zip(CONDITIONS, (10, 19, 10 * 24 * 60, 6, 10, 5), strict=True))
"""Computer time. The talk does not say how many utterances that was, so only ratios can be compared."""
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


def _effort_row(practices: Sequence[Practice], chance_hits: Array, vowel: int, guided: bool) -> list[str]:
    group, minutes = select(practices, vowel, guided), PUBLISHED_MIN[vowel, guided]
    over = ">" if (vowel, guided) == UNFINISHED else ""
    chance = mannwhitneyu(_efforts(group), _efforts(select(practices, vowel, False))).pvalue
    return [
        _name(vowel, guided),
        f"{over}{minutes}",
        _quantile(group, 0.5),
        f"{_quantile(group, 0.25)} to {_quantile(group, 0.75)}",
        _count([each.learnt for each in group]),
        "/".join(str(sum(each.turn == turn for each in group)) for turn in range(len(VOWELS))),
        f"{chance:.2g}" if guided else "",
        "" if guided else _count(list(chance_hits[:, vowel])),
    ]


def publish_effort(ear: Ear, practices: Sequence[Practice], babble: Sequence[Sample], out: Path) -> None:
    chance_hits = ear.confidences([each.sound for each in babble]) >= LEARNT_CONFIDENCE
    headings = ["Vowel", "Published, min", "Our median", "Quartiles", "Learnt"]
    headings += ["Taken 1st/2nd/3rd", "p against by ear", "Random hits"]
    rows = [_effort_row(practices, chance_hits, *condition) for condition in CONDITIONS]
    publish_table(out / "effort.csv", "Utterances spent on each vowel", headings, rows)


def _error_percent(formants_hz: Array, target_hz: Array) -> float:
    """That of the worse formant."""
    return float(100 * np.nan_to_num(np.abs(formants_hz / target_hz - 1), nan=np.inf).max())


def _sounds_row(infant: Infant, practices: Sequence[Practice], vowel: int, guided: bool) -> list[str]:
    speaker, vowels_hz = infant.speaker, targets_hz(infant.speaker)
    finals = [each.best for each in select(practices, vowel, guided)]
    samples = [sample(speaker, vowels_hz, each.posture) for each in finals]
    model_rms = speaker.utter(speaker.postures[VOWELS[vowel]]).std()
    return [
        _name(vowel, guided),
        f"{_error_percent(speaker.formants_hz(speaker.postures[NEUTRAL]), vowels_hz[vowel]):.0f}",
        f"{np.median([_error_percent(each.formants_hz, vowels_hz[vowel]) for each in samples]):.0f}",
        _count([each.label == vowel for each in samples]),
        f"{np.median([each.confidences[vowel] for each in finals]):.2f}",
        f"{np.median([each.sound.std() for each in samples]) / model_rms:.2f}",
    ]


def publish_sounds(infant: Infant, practices: Sequence[Practice], out: Path) -> None:
    headings = ["Vowel", "Formant error of [@], %", "Formant error, %", "In its ellipse", "Confidence"]
    headings += ["Amplitude over the model's"]
    rows = [_sounds_row(infant, practices, *condition) for condition in CONDITIONS]
    publish_table(out / "sounds.csv", "The best utterance of each practice, learnt or not; medians", headings, rows)
