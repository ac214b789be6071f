"""The paper's appendix: with the arm known, a straight tool is one number, which gradient descent can follow.

The paper writes its rule for velocities but puts its noise on positions, so the rule is run on each.

Symbols: G is what a metre of tool adds to the observation, and r is the observation less the bare arm's part of it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from boards.sim.arrays import Doubles
from tools.studies.body_schema.arm import RATE_HZ, draw_phases_rad, sample_times_s, swing, tip_m
from tools.studies.body_schema.spread import spread
from tools.studies.output import publish_table

LENGTHS_M, HELD_S = (0.05, 0.15, 0.10, 0.0), 10
NOISE_M = 0.02
_MEMORY_S = 0.5
_SETTLING_S = 5  # after each change of tool, which the steady error leaves out
_NEAR_M = 0.01


class Tracking(NamedTuple):
    true_m: Doubles
    estimates_m: dict[str, Doubles]


def _descend(effects: Doubles, residuals: Doubles) -> Doubles:
    """From G and r at each sample. The rate is scaled by G, so that both readings have the same memory."""
    rate = 1 / (_MEMORY_S * RATE_HZ * (effects**2).sum(axis=1).mean())
    length_m, lengths_m = 0.0, []
    for effect, residual in zip(effects, residuals, strict=True):
        length_m += rate * effect @ (residual - length_m * effect)
        lengths_m.append(length_m)
    return np.array(lengths_m)


def _per_second(positions: Doubles) -> Doubles:
    return np.diff(positions, axis=0, prepend=positions[:1]) * RATE_HZ


def track(seed: int) -> Tracking:
    angles_rad = swing(sample_times_s(0, HELD_S * len(LENGTHS_M)), draw_phases_rad(seed)).angles_rad
    held = zip(np.split(angles_rad, len(LENGTHS_M)), LENGTHS_M, strict=True)
    seen_m = np.random.default_rng([seed, 1]).normal(np.vstack([tip_m(*each) for each in held]), NOISE_M)
    hand_m = tip_m(angles_rad)
    effects, residuals_m = tip_m(angles_rad, 1) - hand_m, seen_m - hand_m
    estimates_m = {
        "from positions": _descend(effects, residuals_m),
        "from velocities": _descend(_per_second(effects), _per_second(residuals_m)),
        "one sample alone": (effects * residuals_m).sum(axis=1),
    }
    return Tracking(np.repeat(LENGTHS_M, HELD_S * RATE_HZ), estimates_m)


def _row(name: str, runs: Sequence[Tracking]) -> list[str]:
    misses_m = np.array([run.estimates_m[name] - run.true_m for run in runs]).reshape(len(runs), len(LENGTHS_M), -1)
    steady_mm = 1000 * np.sqrt((misses_m[:, :, _SETTLING_S * RATE_HZ :] ** 2).mean(axis=(1, 2)))
    far_samples = np.logical_and.accumulate(np.abs(misses_m) > _NEAR_M, axis=2).sum(axis=2)
    settles = steady_mm.max() < 1000 * _NEAR_M  # a noisier estimate comes near by luck
    return [name, spread(steady_mm, ".1f"), spread(far_samples.mean(axis=1) / RATE_HZ, ".2f") if settles else "noisy"]


def publish(runs: Sequence[Tracking], out: Path) -> None:
    title = f"The tool's length under {100 * NOISE_M:g} cm of noise. Published: it re-adapts within few observations."
    headings = "", "steady rms error, mm", f"first within {100 * _NEAR_M:g} cm, s"
    publish_table(out / "length.csv", title, headings, [_row(name, runs) for name in runs[0].estimates_m])
