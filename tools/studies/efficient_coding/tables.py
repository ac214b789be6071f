"""The study's figures, and its verdicts."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from controller.learning.model import Array
from tools.bench.report import print_verdict
from tools.studies.efficient_coding.head import Spell
from tools.studies.efficient_coding.learning import Life, Test
from tools.studies.efficient_coding.tasks import FPS, VERGENCE
from tools.studies.output import publish_table

BAR_COMPUTING_S = 600
_RECOVERED_PX = 1


def _row(name: str, errors: Array, bar: float) -> list[str]:
    return [name, str(len(errors)), *(f"{each:.2f}" for each in np.percentile(errors, (50, 90))), _share(errors < bar)]


def _share(truths: Array) -> str:
    return f"{100 * truths.mean():.0f}"


def _pooled(tests: Sequence[Test]) -> Array:
    return np.concatenate([test.errors for test in tests])


def publish_lives(lives: Sequence[Life], others: Mapping[str, Sequence[Test]], out: Path) -> None:
    task, finals = lives[0].task, [life.tests[-1] for life in lives]
    kinds, errors = np.concatenate([test.kinds for test in finals]), _pooled(finals)
    rows = [_row("Random weights", _pooled([life.tests[0] for life in lives]), task.bar)]
    rows.append(_row("Learnt policy", errors, task.bar))
    rows += [_row(f"  on {kind}", errors[kinds == kind], task.bar) for kind in dict.fromkeys(kinds)]
    rows += [_row(name, _pooled(tests), task.bar) for name, tests in others.items()]
    title = f"{task.name.capitalize()} on unseen posters after {lives[0].ages[-1]:,} steps: {task.unit}"
    publish_table(out / f"{task.name}.csv", title, ["", "Trials", "Median", "90th", f"% under {task.bar:g}"], rows)
    worst = max(float(np.median(test.errors)) for test in finals)
    longest_s = max(life.computing_s for life in lives)
    print_verdict(f"median {task.unit} under {task.bar:g}", f"{worst:.2f} in the worst run", worst < task.bar)
    print_verdict("at most ten minutes of computing", f"{longest_s:.0f} s", longest_s <= BAR_COMPUTING_S)


def recovery_s(spell: Spell) -> float:
    """Until the error is back under a pixel for good, or infinite if it has not come back."""
    beyond = np.flatnonzero(spell.first_px >= _RECOVERED_PX)
    return 0 if not len(beyond) else np.inf if beyond[-1] == len(spell.first_px) - 1 else (beyond[-1] + 1) / FPS


def publish_head(spells: Sequence[Spell], ready_s: float, out: Path) -> None:
    rows = [
        [
            *_row(spell.name, np.array(spell.errors_px), VERGENCE.bar),
            f"{recovery_s(spell):.1f}",
            f"{100 * np.median(spell.distance_errors):.1f}",
            f"{max(spell.sight_px):.2f}",
        ]
        for spell in spells
    ]
    headings = ["Knock", "Posters", "Median", "90th", "% under 1", "Back in, s", "Distance off, %", "Sight strays, px"]
    title = f"Vergence error in px through the Stabilizer, which first verged {ready_s:.0f} s after its start"
    publish_table(out / "head.csv", title, headings, rows)
    for spell in spells:
        median = float(np.median(spell.errors_px))
        print_verdict(f"median under 1 px after the knock ({spell.name})", f"{median:.2f} px", median < VERGENCE.bar)
