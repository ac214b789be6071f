"""The body's model and the lasting changes that it has known, each kept as an addition to it.

This is the aggregation of Lanillos, Dean-Leon and Cheng, "Enactive Self": a tool extends the body model, and does not
replace it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from controller.learning.model import Array, fields

MOST_TOOLS = 4
# Less than this is the same rig, learnt a little better.
LEAST_ZOOM, LEAST_GYRO, LEAST_JOINT = 0.09, 0.07, 0.12


class Configuration(NamedTuple):
    number: int  # 0 for the bare body
    addition: Array
    covariance: Array
    known: Array


def _mounting(model: Array, known: Array) -> Array:
    """Without the gyro's scales, which may go on settling by several percent long after a calibration."""
    left, _, right = np.linalg.svd(fields(model)["gyro"] @ known, full_matrices=False)
    return np.asarray(left @ right)


def _changes(model: Array, other: Array, known: Array) -> tuple[float, float, Array]:
    change = fields(model - other)
    gyro = float(np.linalg.norm(_mounting(model, known) - _mounting(other, known), 2)) if known.size else 0.0
    return (
        abs(float(change["log_focal_px"])) / LEAST_ZOOM,
        gyro / LEAST_GYRO,
        np.linalg.norm(change["axis"], axis=1) / LEAST_JOINT,
    )


def apart(model: Array, other: Array, known: Array) -> float:
    """Above 1, they are of different configurations. `known` has the gyro directions that both know."""
    lens, gyro, joints = _changes(model, other, known)
    return max(lens, gyro, float(joints.max()))


def gyro_differs(model: Array, other: Array, known: Array) -> bool:
    return _changes(model, other, known)[1] > 1


class Toolkit(NamedTuple):
    body: Array
    configurations: tuple[Configuration, ...]  # the present one first, and then the others by how lately they were

    @property
    def present(self) -> Configuration:
        return self.configurations[0]

    def model(self, configuration: Configuration) -> Array:
        return np.asarray(self.body + configuration.addition)

    def taking_up(self, chosen: Configuration) -> "Toolkit":
        """If there are then too many tools, the one that has lain longest is dropped."""
        others = [each for each in self.configurations if each.number != chosen.number]
        tools = [each.number for each in (chosen, *others) if each.number][MOST_TOOLS:]
        return Toolkit(self.body, (chosen, *(each for each in others if each.number not in tools)))

    def learnt(self, number: int, model: Array, covariance: Array, known: Array) -> "Toolkit":
        """What is learnt with a tool goes to its addition alone. What is learnt without one serves every tool."""
        body = self.body if number else model
        return Toolkit(body, self.configurations).taking_up(Configuration(number, model - body, covariance, known))

    def descriptions(self, names: list[str]) -> dict[int, str]:
        """How each tool differs from the bare body, in words. `names` are the joints'."""
        tools = sorted((each for each in self.configurations if each.number), key=lambda each: each.number)
        return {each.number: "; ".join(self._differences(each, names)) or "next to nothing" for each in tools}

    def _differences(self, configuration: Configuration, names: list[str]) -> Iterator[str]:
        lens, gyro, joints = _changes(self.model(configuration), self.body, configuration.known)
        if lens > 0.7:
            yield f"the picture is {math.exp(fields(configuration.addition)['log_focal_px']):.2f} times as large"
        if gyro > 0.7:
            yield "the gyro lies otherwise"
        if moved := [name for name, change in zip(names, joints, strict=False) if change > 0.7]:
            yield f"the camera turns otherwise with {' and '.join(moved)}"
