"""The paper's second experiment: the trained arm is handed a 15 cm stick at 90°, and must predict the stick's tip."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from boards.sim.arrays import Doubles
from tools.studies.body_schema.forward import TEST_S, TRAINING_S
from tools.studies.body_schema.lwpr import Settings
from tools.studies.body_schema.models import Network, Online, record
from tools.studies.body_schema.spread import spread
from tools.studies.output import publish_table

TOOL_M = 0.15j
PUBLISHED_S = 15
_HANDED_S = TRAINING_S + TEST_S
_SLOW_RETENTION = 0.999  # the first value in the original library


class Adaptation(NamedTuple):
    errors: dict[str, dict[int, float]]  # on the tool, by learner and by the seconds that it has practised
    bare_errors: dict[str, float]  # back on the bare arm, after PUBLISHED_S with the tool
    velocities_m_s: dict[str, Doubles]  # over the test


def adapt(seed: int, exams_s: Sequence[int]) -> Adaptation:
    """`exams_s` rise from 0, and include PUBLISHED_S. The test comes after all practice, and nothing learns from it."""
    test_s = _HANDED_S + exams_s[-1], _HANDED_S + exams_s[-1] + TEST_S
    training, test, bare_test = record(seed, 0, TRAINING_S), record(seed, *test_s, TOOL_M), record(seed, *test_s)
    learners = {
        "LWPR": Online(training, Settings()).learn(training),
        "LWPR, slow to forget": Online(training, Settings(retention=_SLOW_RETENTION)).learn(training),
        "LWPR, from empty": Online(training, Settings()),
    }
    errors = {name: {0: learner.error(test)} for name, learner in learners.items()}
    bare_errors, velocities_m_s = {}, {"true": test.tip_m_s, "LWPR before": learners["LWPR"].predict_m_s(test.joints)}
    for start_s, end_s in itertools.pairwise(exams_s):
        practice = record(seed, _HANDED_S + start_s, _HANDED_S + end_s, TOOL_M)
        for name, learner in learners.items():
            errors[name][end_s] = learner.learn(practice).error(test)
        if end_s == PUBLISHED_S:
            bare_errors = {name: learner.error(bare_test) for name, learner in learners.items()}
            velocities_m_s[f"LWPR after {PUBLISHED_S} s"] = learners["LWPR"].predict_m_s(test.joints)
    name, retrained = "network, retrained", Network(record(seed, _HANDED_S, _HANDED_S + PUBLISHED_S, TOOL_M), seed)
    errors[name] = {0: Network(training, seed).error(test), PUBLISHED_S: retrained.error(test)}
    return Adaptation(errors, bare_errors | {name: retrained.error(bare_test)}, velocities_m_s)


def _row(name: str, runs: Sequence[Adaptation], shown_s: Sequence[int]) -> list[str]:
    curves = [run.errors[name] for run in runs]
    cells = [spread([each[at_s] for each in curves], ".2g") if at_s in curves[0] else "" for at_s in shown_s]
    return [name, *cells, spread([run.bare_errors[name] for run in runs], ".2g")]


def publish(runs: Sequence[Adaptation], out: Path) -> None:
    shown_s = sorted({0, PUBLISHED_S, max(runs[0].errors["LWPR"])})
    title = f"With the tool: squared error over the variance. Published: LWPR converges, shown after {PUBLISHED_S} s."
    headings = "", *(f"after {at_s} s" for at_s in shown_s), f"bare arm after {PUBLISHED_S} s"
    publish_table(out / "tool.csv", title, headings, [_row(name, runs, shown_s) for name in runs[0].errors])
