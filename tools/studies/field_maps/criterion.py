"""The paper's first experiment: how much practice it takes, from empty maps, for eye and head to work together."""

import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tools.bench.report import print_verdict
from tools.studies.field_maps.practice import LEARNERS, Learner, Practice, Shift
from tools.studies.output import mean_and_sd, publish_table

FEWEST_HITS, LEAST_RATE = 10, 0.75
BAR_SHIFTS, BAR_MOVES_SHARE = 24, 0.5
_HEADINGS = "", "reached", "shifts", "head held", "abandoned", "moves", "seconds", "eye %", "head %"
_TABLE_1 = (
    ("published, sequential", "10/10", "78.3 ± 13.7", "39.1 ± 14.3", "", "", "599 ± 80", "25.6 ± 2.6", "7.5 ± 1.4"),
    ("published, synchronous", "10/10", "49.4 ± 5.8", "0", "", "", "567 ± 74", "20.5 ± 2.6", "9.4 ± 1.2"),
)


class Course(NamedTuple):
    learner: Learner
    shifts: list[Shift]
    figures: dict[str, float]  # of the maps, at the end


def meets_criterion(shifts: Sequence[Shift]) -> bool:
    hits = [shift.hit for shift in shifts if shift.trial.combined]
    return sum(hits) >= max(FEWEST_HITS, LEAST_RATE * len(hits))


def learn(learner: Learner, robot_seed: int, seed: int, most_shifts: int) -> Course:
    practice = Practice(learner, robot_seed, seed)
    for _ in practice.explore(most_shifts):
        if meets_criterion(practice.shifts):
            break
    return Course(learner, practice.shifts, practice.maps.figures())


def _row(courses: Sequence[Course]) -> list[str]:
    runs, figures = [course.shifts for course in courses], [course.figures for course in courses]
    return [
        str(courses[0].learner),
        f"{sum(map(meets_criterion, runs))}/{len(runs)}",
        mean_and_sd([len(shifts) for shifts in runs]),
        mean_and_sd([sum(not shift.trial.head_free for shift in shifts) for shifts in runs]),
        f"{statistics.fmean(sum(not shift.trial.fixated for shift in shifts) for shifts in runs):.1f}",
        mean_and_sd([shifts[-1].moves for shifts in runs], 0),
        mean_and_sd([shifts[-1].elapsed_s for shifts in runs], 0),
        *(
            mean_and_sd([100 * each[f"{of}_linked_fields"] / each["fields"] for each in figures])
            for of in ("eye", "head")
        ),
    ]


def _of(courses: Sequence[Course], learner: Learner) -> list[Course]:
    return [course for course in courses if course.learner == learner]


def publish(courses: Sequence[Course], out: Path) -> None:
    title = (
        f"From empty maps to {FEWEST_HITS} successful combined shifts, at a rate of {LEAST_RATE:.0%} or more: "
        "mean ± s.d., beside Table 1.\nThe percentages are of fields learnt. A run that fell short counts as it stood."
    )
    rows = [_row(_of(courses, learner)) for learner in LEARNERS]
    publish_table(out / "criterion.csv", title, _HEADINGS, [*_TABLE_1, *rows])


def judge(courses: Sequence[Course]) -> None:
    for learner in (each for each in LEARNERS if each.method == "blended"):
        ours, papers = _of(courses, learner), _of(courses, learner._replace(method="paper"))
        reached = all(meets_criterion(course.shifts) for course in ours)
        shifts = statistics.fmean(len(course.shifts) for course in ours)
        moves, papers_moves = (statistics.fmean(each.shifts[-1].moves for each in group) for group in (ours, papers))
        print_verdict(f"{learner}: {BAR_SHIFTS} shifts or fewer", f"{shifts:.1f}", reached and shifts <= BAR_SHIFTS)
        print_verdict(
            f"{learner}: at most half the motor moves of the paper's method",
            f"{moves:.0f} against {papers_moves:.0f}",
            reached and moves <= BAR_MOVES_SHARE * papers_moves,
        )
