"""Every parameter, and the values that one controller has for them."""

import math
from collections.abc import Iterable
from typing import Any

from rtcore.errors import InputError, suggest
from rtcore.fields import MOST_FIELDS
from rtcore.orders import Activity
from rtcore.parameter import Parameter, Value

PARAMETERS = (
    Parameter(
        "gaze.mode",
        "follow",
        "follow eases after the base's heading, lock holds in the world, fixed stays still once calibrated.",
        choices=("follow", "lock", "fixed"),
        order="mode",
    ),
    Parameter("gaze.follow_s", 1.5, "How slowly the heading follows a small turn.", 0.2, 20, "s", order="follow_s"),
    Parameter(
        "look.speed",
        200.0,
        "The fastest that eyes turn in a look. A neck adds up to half as much.",
        10,
        1000,
        "deg/s",
        order="look_speed_rad_s",
    ),
    Parameter(
        "look.dwell_s", 2.0, "How long after a look a neck leaves the eyes off centre.", 0, 3600, "s", order="dwell_s"
    ),
    Parameter("look.head_cost", 1.0, "The cost of moving a neck. The higher, the more of a look the eyes make.", 0, 10),
    Parameter("look.baseline", 68.0, "How far apart two eyes are, for vergence.", 10, 1000, "mm"),
    Parameter("vergence.auto", False, "Learn vergence from a second camera, and keep the eyes met where they look."),
    Parameter("vergence.practice", 12, "Steps of learning for each pair of frames, while it is young.", 0, 200),
    Parameter("vergence.speed", 30.0, "The fastest that learnt vergence turns its joint.", 1, 200, "deg/s"),
    Parameter("vergence.zero", 0.0, "The vergence at which far things fuse. It corrects the distance.", -20, 20, "deg"),
    Parameter("track.give_up_s", 3.0, "How long the gaze waits where a target was lost.", 0, 3600, "s"),
    Parameter(
        "maps.method",
        "blended",
        "blended interpolates between links and learns from every look; paper follows one link, and learns by explore.",
        choices=("blended", "paper"),
    ),
    Parameter("maps.seed", True, "Fill the field maps from the calibration where they have learnt nothing."),
    Parameter(
        "maps.schedule",
        "synchronous",
        "In explore, synchronous learns eye and head together; sequential frees the head only while the eye does well.",
        choices=("synchronous", "sequential"),
    ),
    Parameter("maps.fields", 586, "How many fields each map has.", 100, MOST_FIELDS),
    Parameter("self.labels", False, "Label the picture as world, own body or mover, and keep the body out of slip."),
    Parameter("self.pushes", False, "Report a push on the camera, and learn nothing from it."),
    Parameter(
        "self.tools", False, "Keep the old model when the rig changes, and return to it when the change is undone."
    ),
    Parameter("picture.kept", 0.8, "The share of the width that the steady picture keeps.", 0.5, 1),
    Parameter("picture.level", True, "Level the steady picture's horizon, if there is an accelerometer."),
    Parameter(
        "picture.turn",
        "auto",
        "How far clockwise to turn pictures that are handed on, to be upright. auto goes by an accelerometer.",
        choices=("auto", "0", "90", "180", "270"),
    ),
    Parameter(
        "limits.speed", 600.0, "The fastest that a command may change.", 10, 2000, "deg/s", order="top_speed_rad_s"
    ),
    Parameter(
        "limits.acceleration",
        100_000.0,
        "The fastest that a command's speed may change.",
        200,
        500_000,
        "deg/s^2",
        order="top_acceleration_rad_s2",
    ),
    Parameter(
        "calibration.babble", 5.0, "How far a joint wiggles either way to be learnt.", 1, 15, "deg", order="babble_rad"
    ),
    Parameter("reflex.rest", 0.06, "Smaller base motion does not wake resting servos.", 0, 1, "deg", order="rest_rad"),
    Parameter("reflex.predict", 1.0, "The share of the learnt lead on late servos to use.", 0, 1, order="lead"),
    Parameter("reflex.backlash", 1.0, "The share of the backlash and dead band to take up.", 0, 1, order="take_up"),
    Parameter("reflex.rbf", True, "Learn and use gains that vary with joint angle and with rate."),
    Parameter("reflex.optokinetic", True, "Remove drift and gyro bias by sight."),
    Parameter(
        "record.mode",
        "on",
        "on records the run, frames adds the pictures, off keeps only the time before a fault.",
        choices=("on", "frames", "off"),
    ),
    Parameter("record.limit", 500.0, "The most disk that recordings may take; the oldest go first.", 20, 1e6, "MB"),
)
_BY_NAME = {parameter.name: parameter for parameter in PARAMETERS}


def find(name: str) -> Parameter:
    key = str(name).lower()
    if key not in _BY_NAME:
        raise InputError(f"no parameter is called {name!r}; {suggest(key, _BY_NAME, 'try ' + ', '.join(_BY_NAME))}")
    return _BY_NAME[key]


def parse_assignments(assignments: Iterable[str]) -> dict[str, Value]:
    """From the command line's `--set NAME=VALUE`."""
    values = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, such as gaze.mode=lock, not {assignment!r}")
        parameter = find(name.strip())
        values[parameter.name] = parameter.parse(value)
    return values


def give_order(orders: Any, parameter: Parameter, value: Value) -> None:
    """Write a value into the tick's orders, in the tick's units."""
    if isinstance(value, str):
        value = Activity[value.upper()]
    orders[parameter.order] = math.radians(value) if parameter.unit.startswith("deg") else value


class Settings:
    def __init__(self) -> None:
        self.values = {parameter.name: parameter.default for parameter in PARAMETERS}

    def __getitem__(self, name: str) -> Value:
        return self.values[find(name).name]

    def __setitem__(self, name: str, value: object) -> None:
        parameter = find(name)
        self.values[parameter.name] = parameter.parse(value)
