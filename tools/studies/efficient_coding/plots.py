"""Learning curves, single trials, recovery from knocks, and the learnt bases."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from controller.coding.dictionary import TWINS
from controller.coding.retina import SCALES
from controller.learning.model import Array
from rtcore.sparse import PATCH_SIDE
from tools.studies.efficient_coding.head import Spell
from tools.studies.efficient_coding.learning import Life
from tools.studies.efficient_coding.tasks import FPS

_ACROSS = 24  # bases in a row of the picture


def _draw_task(curves: Axes, courses: Axes, lives: Sequence[Life]) -> None:
    task = lives[0].task
    for life in lives:
        curves.plot(life.ages, [np.median(test.errors) for test in life.tests], ".-", color="tab:blue", lw=1)
    every = np.concatenate([life.tests[-1].courses for life in lives])
    low, median, high = np.percentile(every, (25, 50, 75), axis=0)
    courses.fill_between(range(len(median)), low, high, color="tab:blue", alpha=0.25, lw=0)
    courses.plot(median, color="tab:blue")
    curves.set(title=f"{task.name.capitalize()}: each run's median")
    courses.set(title="A trial: median and quartiles", xlabel="frames")
    for axes in curves, courses:
        axes.axhline(task.bar, color="grey", ls=":")
        axes.set(ylabel=task.unit, yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")


def draw_curves(lives: Mapping[str, Sequence[Life]], spells: Sequence[Spell], path: Path) -> None:
    figure = Figure(figsize=(12, 6), layout="constrained")
    grid = figure.subplots(2, 3)
    rewards, knocks = grid[:, 2]
    for row, (name, some), colour in zip(grid, lives.items(), ("tab:blue", "tab:orange"), strict=True):
        _draw_task(row[0], row[1], some)
        rewards.plot(some[0].ages, np.mean([life.rewards for life in some], axis=0), ".-", color=colour, label=name)
    rewards.set(title="Reward: minus the codes' errors")
    for axes in *grid[:, 0], rewards:
        axes.set_xscale("symlog", linthresh=100, linscale=0.3)
        axes.set(xlabel="steps of learning", xlim=(-30, 1.3 * some[0].ages[-1]))
        axes.xaxis.set_major_formatter("{x:,.0f}")
    for spell in spells:
        knocks.plot(np.arange(len(spell.first_px)) / FPS, spell.first_px, label=spell.name)
    knocks.axhline(1, color="grey", ls=":")
    knocks.set(title="The simulated head, after a knock", xlabel="seconds", ylabel="vergence error, px")
    rewards.legend()
    knocks.legend()
    figure.savefig(path, dpi=90)


def _sheet(bases: Array) -> Array:
    """Each base as its first picture's half over its second's."""
    tiles = (bases / np.abs(bases).max(axis=1, keepdims=True)).reshape(-1, _ACROSS, 2 * PATCH_SIDE, PATCH_SIDE)
    framed = np.pad(tiles, ((0, 0), (0, 0), (1, 2), (1, 1)), constant_values=1)
    return np.vstack([np.hstack(row) for row in framed])


def draw_bases(lives: Sequence[Life], path: Path) -> None:
    figure = Figure(figsize=(12, 6.6), layout="constrained")
    for row, life in zip(figure.subplots(len(lives), len(SCALES)), lives, strict=True):
        for axes, scale, dictionary in zip(row, SCALES, life.agent.dictionaries, strict=True):
            halves = dictionary.bases[:TWINS].reshape(TWINS, 2, -1)
            order = np.argsort(np.square(halves[:, 0] - halves[:, 1]).sum(axis=1))
            axes.imshow(_sheet(dictionary.bases[order]), cmap="gray", interpolation="nearest")
            axes.set(title=f"{life.task.name.capitalize()}, {scale.name}", xticks=[], yticks=[])
    caption = (
        "One of each two twins, from the most alike halves to the least. Left eye over right, or earlier over later."
    )
    figure.supxlabel(caption, fontsize="medium")
    figure.savefig(path, dpi=85)
