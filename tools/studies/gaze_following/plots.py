"""The trials over the course of learning, and the premotor units' tuning at its end."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure, SubFigure

from controller.learning.model import Array
from tools.studies.gaze_following.butterworth import TRIALS, accuracy_percent
from tools.studies.gaze_following.course import ATTENTIVE, CONTROL, Course
from tools.studies.gaze_following.mirror import SPOTS_DEG
from tools.studies.gaze_following.tables import RELIABLE_PERCENT

_TICKS_DEG = (-180, -90, 0, 90)


def _draw_trials(axes: Axes, course: Course, group: slice, title: str) -> None:
    for trial, accuracy in zip(TRIALS, accuracy_percent(course.tally, group).T, strict=True):
        dashes = "-" if trial.target_deg < trial.distractor_deg else "--"
        axes.plot(course.ages_s[1:], accuracy[1:], dashes, label=f"{trial.name}: {trial.published}")
    axes.axhline(RELIABLE_PERCENT, color="0.8", lw=0.8, zorder=0)
    axes.set(title=title, xscale="log", xlabel="seconds lived", ylim=(-2, 102))
    axes.tick_params(which="minor", labelbottom=False)


def _draw_units(figure: SubFigure, panels: dict[str, Array]) -> None:
    for axes, (title, activity) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        mesh = axes.pcolormesh(SPOTS_DEG, SPOTS_DEG, activity.mean(axis=0).T, norm=PowerNorm(0.5, 0, 0.5))
        axes.set(title=title, xlabel="bearing of the spot, °", xticks=_TICKS_DEG, yticks=_TICKS_DEG)
    figure.axes[0].set_ylabel("bearing that the unit looks at, °")
    figure.colorbar(mesh, ax=figure.axes, label="premotor activity", extend="max", shrink=0.8)


def draw(course: Course, fading: Course, path: Path) -> None:
    figure = Figure(figsize=(11, 7.6), layout="constrained")
    grid = figure.add_gridspec(2, height_ratios=(4, 3))
    above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    ours, control, faded = above.subplots(1, 3, sharey=True)
    _draw_trials(ours, course, ATTENTIVE, "The caregiver looks at toys")
    _draw_trials(control, course, CONTROL, "Control: she looks at random")
    _draw_trials(faded, fading, ATTENTIVE, "She looks at toys; vision fades off axis")
    ours.set_ylabel("accuracy, %")
    title = "Target: when real infants follow gaze to it"
    above.legend(*ours.get_legend_handles_labels(), title=title, loc="outside upper center", ncols=3)
    panels = {
        "A toy is at the spot": course.grown.toy[ATTENTIVE],
        "No toy; she looks at the spot": course.grown.watching[ATTENTIVE],
        "The same, in the control": course.grown.watching[CONTROL],
    }
    _draw_units(below, panels)
    figure.savefig(path, dpi=80)
