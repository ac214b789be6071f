"""The command that says what the controller knows of its own body."""

import math
from collections.abc import Iterator

from controller.agency.labels import Label, Labels
from controller.stabilizer import Stabilizer
from controller.ui.console.command import Caller, Reply, command

_MARKS = {Label.WORLD: ".", Label.BODY: "B", Label.MOVER: "M"}


def _labels(eye: Stabilizer, labels: Labels | None) -> Iterator[str]:
    if not eye.get("self.labels") and not labels:
        yield "labels: off; set self.labels true"
    elif not labels:
        yield "labels: none until the rig is calibrated, and frames come"
    else:
        yield "labels: B is its own body, and M moves by itself"
        yield from ("  " + " ".join(_MARKS[label] for label in row) for row in labels.cells.tolist())
        yield from (f"  a mover at pixel {spot.x:.0f} {spot.y:.0f}" for spot in labels.movers)


def _pushes(eye: Stabilizer) -> str:
    if push := eye.last_push:
        age_s = eye.core.history.latest()["t"] - push.t
        return f"pushes: {eye.status.pushes}, the last of {math.degrees(push.size_rad):.1f} deg, {age_s:.0f} s ago"
    return "pushes: none" if eye.get("self.pushes") else "pushes: off; set self.pushes true"


def _tools(eye: Stabilizer) -> Iterator[str]:
    if not eye.get("self.tools"):
        yield "tools: off; set self.tools true"
    elif not eye.tools:
        yield "tools: none"
    else:
        fitted = eye.status.tool
        yield from (f"tool {number}{', fitted' * (number == fitted)}: {words}" for number, words in eye.tools.items())


@command("body")
async def body(caller: Caller) -> Reply:
    """Show its own body in the picture, pushes and tools."""
    eye = caller.supervisor.eye
    labels, status = eye.labels, eye.status
    data = {
        "labels": labels and labels.figures(),
        "pushes": status.pushes,
        "tool": status.tool,
        "tools": eye.tools,
    }
    return Reply("\n".join([*_labels(eye, labels), _pushes(eye), *_tools(eye)]), data)
