"""The formants that were found, the effort beside the talk's, and how much the lips matter."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tools.studies.listen_and_babble.ambient import TOLERANCE, Sample, targets_hz
from tools.studies.listen_and_babble.imitation import Infant, Practice
from tools.studies.listen_and_babble.speakers import NEUTRAL, VOWELS, Speaker, among
from tools.studies.listen_and_babble.tables import CONDITIONS, PUBLISHED_MIN, UNFINISHED, select

_COLOURS = ("tab:blue", "tab:red", "tab:green")


def _draw_formants(axes: Axes, speaker: Speaker, practices: Sequence[Practice], babble: Sequence[Sample]) -> None:
    axes.plot(*np.transpose([each.formants_hz[::-1] for each in babble]), ".", c="0.8", ms=2, label="random")
    circle = np.stack([np.cos(angles := np.linspace(0, 2 * np.pi)), np.sin(angles)], axis=1)
    for vowel, target_hz in enumerate(targets_hz(speaker)):
        f1_hz, f2_hz = (target_hz * np.exp(TOLERANCE * circle)).T
        axes.plot(f2_hz, f1_hz, c=_COLOURS[vowel], lw=1)
        axes.text(target_hz[1], f1_hz.min(), f"[{VOWELS[vowel]}]", ha="center", va="bottom")
    for vowel, guided in CONDITIONS:
        f1_hz, f2_hz = np.transpose(
            [speaker.formants_hz(each.best.posture) for each in select(practices, vowel, guided)]
        )
        label = None if vowel else "guided" if guided else "by ear"
        axes.plot(f2_hz, f1_hz, "+" if guided else "o", c=_COLOURS[vowel], mfc="none", ms=5, label=label)
    f1_hz, f2_hz = speaker.formants_hz(speaker.postures[NEUTRAL])
    axes.plot(f2_hz, f1_hz, "k*", label="[@], the start")
    axes.set(title="The best utterances", xlabel="F2, Hz", ylabel="F1, Hz", xlim=(3400, 700), ylim=(1200, 180))
    axes.legend(fontsize="small", loc="lower left")


def _draw_effort(axes: Axes, practices: Sequence[Practice]) -> None:
    # The talk gives no count of utterances, so its times are scaled to meet our median for [i] by ear.
    utterances_a_min = np.median([len(each.attempts) for each in select(practices, 0, False)]) / PUBLISHED_MIN[0, False]
    for place, (vowel, guided) in enumerate(sorted(CONDITIONS)):
        group = select(practices, vowel, guided)
        for offset, practice in zip(np.linspace(-0.25, 0.25, len(group) + 2)[1:-1], group, strict=True):
            axes.plot(place + offset, len(practice.attempts), "." if practice.learnt else "^", c=_COLOURS[vowel])
        published = PUBLISHED_MIN[vowel, guided] * utterances_a_min
        marker, label = "^" if (vowel, guided) == UNFINISHED else "s", None if place else "published, scaled to our [i]"
        axes.plot(place, published, marker, c="k", label=label)
    names = [f"[{VOWELS[vowel]}]\n{'guided' if guided else 'by ear'}" for vowel, guided in sorted(CONDITIONS)]
    axes.set_xticks(range(len(names)), names, fontsize="small")
    axes.set(title="Effort (a triangle: unfinished)", ylabel="utterances", yscale="log")
    axes.legend(fontsize="small", loc="upper left")


def _draw_lips(axes: Axes, infant: Infant) -> None:
    protrusions = np.linspace(0, 1, 15)
    for vowel, name in enumerate(VOWELS):
        postures = np.tile(infant.speaker.postures[name], (len(protrusions), 1))
        postures[:, among("LP")] = protrusions[:, None]
        confidences = [infant.say(posture).confidences[vowel] for posture in postures]
        axes.plot(protrusions, confidences, c=_COLOURS[vowel], label=f"[{name}]")
    axes.set(title="Model vowels, lips moved", xlabel="lip protrusion, 0 to 1", ylabel="confidence")
    axes.legend(fontsize="small")


def draw(infant: Infant, practices: Sequence[Practice], babble: Sequence[Sample], path: Path) -> None:
    figure = Figure(figsize=(12, 4), layout="constrained")
    formants, effort, lips = figure.subplots(1, 3, width_ratios=(5, 4, 4))
    _draw_formants(formants, infant.speaker, practices, babble)
    _draw_effort(effort, practices)
    _draw_lips(lips, infant)
    figure.savefig(path, dpi=85)
