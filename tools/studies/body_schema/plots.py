"""The study's picture. Curves are medians over the seeds; the path and the time courses are the first seed's."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tools.studies.body_schema.arm import PERIOD_S, RATE_HZ, draw_phases_rad, sample_times_s, swing, tip_m
from tools.studies.body_schema.babbling import JOINTS, MOVES, Misses
from tools.studies.body_schema.forward import PUBLISHED, Errors
from tools.studies.body_schema.length import Tracking
from tools.studies.body_schema.tool import TOOL_M, Adaptation


class Results(NamedTuple):
    """One of each for every seed."""

    errors: Sequence[dict[str, Errors]]
    adaptations: Sequence[Adaptation]
    trackings: Sequence[Tracking]
    misses: Sequence[Misses]


def draw(results: Results, first_seed: int, path: Path) -> None:
    figure = Figure((12, 7), dpi=85, layout="constrained")
    paths, errors, velocities, adaptation, length, babbling = (figure.add_subplot(2, 3, at) for at in range(1, 7))
    _paths(paths, first_seed)
    _errors(errors, results.errors)
    _velocities(velocities, results.adaptations[0])
    _adaptation(adaptation, results.adaptations)
    _length(length, results.trackings[0])
    _babbling(babbling, results.misses)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize="small")
    figure.savefig(path)


def _paths(axes: Axes, seed: int) -> None:
    angles_rad = swing(sample_times_s(0, PERIOD_S), draw_phases_rad(seed)).angles_rad
    for name, tool_m in ("hand", 0), ("tool's tip", TOOL_M):
        axes.plot(*100 * tip_m(angles_rad, tool_m).T, label=name)
    axes.plot(0, 0, "ko", label="shoulder")
    axes.set(title="The path", xlabel="x, cm", ylabel="y, cm")
    axes.set_aspect("equal", adjustable="datalim")


def _errors(axes: Axes, runs: Sequence[dict[str, Errors]]) -> None:
    names = sorted(name for name in runs[0] if "untrained" not in name)
    ours = [(name.replace(", ", "\n"), run[name].test) for name in names for run in runs]
    axes.plot(*zip(*ours, strict=True), "k.", alpha=0.5, label="ours, each seed")
    for index, (name, (_, test)) in enumerate(PUBLISHED.items()):
        axes.axhline(test, color=f"C{index}", linestyle="--", label=f"published {name}, unit unknown")
    axes.set(title="The bare arm", ylabel="Normalised test error", yscale="log", ylim=(None, 3e-3))


def _velocities(axes: Axes, run: Adaptation) -> None:
    times_s = sample_times_s(0, PERIOD_S)
    for (name, tip_m_s), line in zip(run.velocities_m_s.items(), ("k", "C7:", "C1--"), strict=True):
        axes.plot(times_s, tip_m_s[: len(times_s), 0], line, label=name)
    axes.margins(y=0.25)
    axes.set(title="Predicting the tool's tip", xlabel="Time in the test, s", ylabel="Velocity along x, m/s")


def _adaptation(axes: Axes, runs: Sequence[Adaptation]) -> None:
    for name, curve in runs[0].errors.items():
        medians = np.median([list(run.errors[name].values()) for run in runs], axis=0)
        axes.plot(list(curve), medians, ".-" if name.startswith("LWPR") else "kx", label=name)
    axes.set(title="Adapting to the tool", xlabel="Practice, s", ylabel="Normalised test error", yscale="log")
    axes.set_ylim(top=20)  # room for the legend


def _length(axes: Axes, run: Tracking) -> None:
    times_s = np.arange(len(run.true_m)) / RATE_HZ
    for name, colour in ("from velocities", "silver"), ("from positions", "C0"):
        axes.plot(times_s, 100 * run.estimates_m[name], color=colour, linewidth=0.8, label=name)
    axes.plot(times_s, 100 * run.true_m, "k--", linewidth=0.8, label="true")
    axes.set(title="The tool's length", xlabel="Time, s", ylabel="Length, cm")


def _babbling(axes: Axes, runs: Sequence[Misses]) -> None:
    for joints, way in runs[0]:
        medians_mm = np.median([run[joints, way] for run in runs], axis=0)
        line = f"C{JOINTS.index(joints)}{'-' if way == 'goal' else ':'}"
        axes.loglog(MOVES, medians_mm, line, label=f"{joints} joints, {way}")
    axes.set(title="Reaching after babbling", xlabel="Moves", ylabel="Mean miss, mm")
