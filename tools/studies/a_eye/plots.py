"""The learnt transfer functions over the correct ones, both learning curves, and what each change buys."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tools.studies.a_eye.experiment import FAR, NEAR, Outcome
from tools.studies.a_eye.tables import PUBLISHED_DRIFT_DEG, PUBLISHED_PERCENT

_COLOURS = {FAR: "tab:blue", NEAR: "tab:orange"}


def _draw_transfer(axes: Axes, outcome: Outcome, joint: int, name: str) -> None:
    transfer = outcome.transfers[joint]
    axes.plot(transfer.readings_deg_s, transfer.commands_deg_s, color="black", lw=1, label="correct")
    for scene, course in outcome.courses.items():
        label = f"learnt, {scene}"
        axes.plot(transfer.readings_deg_s, transfer.learnt_deg_s(course[-1]), color=_COLOURS[scene], label=label)
    axes.set(title=f"The first robot's {name}", xlabel="gyro reading, °/s", ylabel="motor command, °/s")
    axes.legend(fontsize="small")


def _draw_curves(seeing: Axes, steadying: Axes, outcomes: Sequence[Outcome]) -> None:
    for outcome in outcomes:
        seeing.plot(outcome.sight.times_s / 60, outcome.sight.curve_percent, color="tab:green", lw=0.6)
        for scene in outcome.courses:
            errors_percent = outcome.error_percent(scene)
            steadying.plot(np.arange(len(errors_percent)) / 60, errors_percent, color=_COLOURS[scene], lw=0.6)
    seeing.axhline(PUBLISHED_PERCENT["learnt"], color="black", ls="--", lw=1, label="published")
    seeing.set(title="Chess moves seen rightly, %", xlabel="minutes of the first phase", ylim=(0, 102))
    seeing.legend(fontsize="small", loc="lower right")
    steadying.set(title="Transfer function's error, %", xlabel="minutes of the second phase", ylim=(0, 120))


def _draw_ladder(drift: Axes, shake: Axes, outcomes: Sequence[Outcome]) -> None:
    for offset, (scene, rungs) in zip((-0.15, 0.15), outcomes[0].scores.items(), strict=False):
        places = np.arange(len(rungs)) + offset
        for outcome in outcomes:
            shakes_deg, drifts_deg = zip(*outcome.scores[scene].values(), strict=True)
            drift.plot(drifts_deg, places, ".", color=_COLOURS[scene])
            shake.plot(shakes_deg, places, ".", color=_COLOURS[scene])
        drift.set_yticks(range(len(rungs)), list(rungs))
    drift.axvline(PUBLISHED_DRIFT_DEG, color="black", ls="--", lw=1, label="published")
    drift.set(title="Drift in a minute, °", xscale="log")
    drift.xaxis.set_major_formatter("{x:g}")
    drift.invert_yaxis()
    drift.legend(fontsize="small", loc="lower right")
    shake.set(title="Shake above 0.5 Hz, °", xlim=(0, None))
    for axes in drift, shake:
        axes.grid(axis="y", alpha=0.3)


def draw(outcomes: Sequence[Outcome], path: Path) -> None:
    figure = Figure(figsize=(11.5, 6.4), layout="constrained")
    grid = figure.add_gridspec(2)
    above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    seeing, steadying, pan, tilt = above.subplots(1, 4)
    _draw_curves(seeing, steadying, outcomes)
    _draw_transfer(pan, outcomes[0], 0, "pan")
    _draw_transfer(tilt, outcomes[0], 1, "tilt")
    drift, shake = below.subplots(1, 2, sharey=True)
    _draw_ladder(drift, shake, outcomes)
    figure.savefig(path, dpi=85)
