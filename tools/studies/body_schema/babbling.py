"""Random against goal babbling. The paper says that goals teach an inverse model more efficiently, but runs no test.

This is the plain scheme of Benureau's "Recode: Goal Babbling" notebook, not the path-based one of Rolf that the paper
cites. The joints' counts and limits, the jitter and the first random moves are the notebook's too. The inverse model
replays the remembered posture whose tip came nearest to the goal.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min

from boards.sim.arrays import Doubles
from tools.studies.body_schema.arm import REACH_M, tip_m
from tools.studies.body_schema.spread import spread
from tools.studies.output import publish_table

JOINTS = 2, 7, 20
MOVES = 10, 30, 100, 300, 1000, 3000
_SHOWN_MOVES = MOVES[0], MOVES[2], MOVES[-1]
_LIMIT_RAD, _JITTER_RAD = np.radians(150), np.radians(15)
_FIRST_RANDOM_MOVES = 10
_TARGETS, _TARGET_RADII_M = 500, (0.06, 0.19)  # in front of the shoulder, where even two joints can reach

Misses = dict[tuple[int, str], list[float]]  # the mean in mm after each of MOVES, by joints and by way of babbling


def _at_random(joints: int, moves: int, random: np.random.Generator) -> Doubles:
    return random.uniform(-_LIMIT_RAD, _LIMIT_RAD, (moves, joints))


def _by_goals(joints: int, moves: int, random: np.random.Generator) -> Doubles:
    """Goals come from the whole square around the arm, so nothing tells it where the test's targets lie."""
    postures_rad, tips_m = np.zeros((moves, joints)), np.zeros((moves, 2))
    postures_rad[:_FIRST_RANDOM_MOVES] = _at_random(joints, _FIRST_RANDOM_MOVES, random)
    tips_m[:_FIRST_RANDOM_MOVES] = tip_m(postures_rad[:_FIRST_RANDOM_MOVES])
    for move in range(_FIRST_RANDOM_MOVES, moves):
        goal_m = random.uniform(-REACH_M, REACH_M, 2)
        nearest_rad = postures_rad[((tips_m[:move] - goal_m) ** 2).sum(axis=1).argmin()]
        jitter_rad = random.uniform(-_JITTER_RAD, _JITTER_RAD, joints)
        postures_rad[move] = np.clip(nearest_rad + jitter_rad, -_LIMIT_RAD, _LIMIT_RAD)
        tips_m[move] = tip_m(postures_rad[move])
    return postures_rad


def _targets_m(random: np.random.Generator) -> Doubles:
    inner_m, outer_m = _TARGET_RADII_M
    radii_m = np.sqrt(random.uniform(inner_m**2, outer_m**2, _TARGETS))
    bearings_rad = random.uniform(-np.pi / 2, np.pi / 2, _TARGETS)
    return np.column_stack([radii_m * np.cos(bearings_rad), radii_m * np.sin(bearings_rad)])


def _miss_mm(targets_m: Doubles, tips_m: Doubles) -> float:
    return 1000 * float(pairwise_distances_argmin_min(targets_m, tips_m)[1].mean())


def babble(seed: int) -> Misses:
    targets_m, misses = _targets_m(np.random.default_rng([seed, 1])), {}
    for joints in JOINTS:
        for way, explore in ("random", _at_random), ("goal", _by_goals):
            # One seed for both ways, so that they start from the same first moves.
            tips_m = tip_m(explore(joints, MOVES[-1], np.random.default_rng([seed, joints])))
            misses[joints, way] = [_miss_mm(targets_m, tips_m[:moves]) for moves in MOVES]
    return misses


def _row(joints: int, way: str, runs: Sequence[Misses]) -> list[str]:
    cells = (spread([run[joints, way][MOVES.index(moves)] for run in runs], ".1f") for moves in _SHOWN_MOVES)
    return [f"{joints} joints, {way}", *cells]


def publish(runs: Sequence[Misses], out: Path) -> None:
    title = "Reaching after babbling: mean miss in mm. Published: goal babbling is more efficient, with no figure."
    headings = "", *(f"{moves} moves" for moves in _SHOWN_MOVES)
    publish_table(out / "babbling.csv", title, headings, [_row(joints, way, runs) for joints, way in runs[0]])
