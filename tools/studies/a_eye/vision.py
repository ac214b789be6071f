"""Two ways to see the camera's motion in the motors' own terms: the paper's velocity map, and the product's slip.

A move is (pan, tilt) in steps of command, between one frame and the next.
"""

import itertools
from typing import Protocol

import cv2
import numpy as np

from boards.sim import Truth
from boards.sim.arrays import Image
from controller.learning.model import Array
from steadygaze import SlipDetector
from tools.studies.a_eye.robot import CAMERA

STEP_RAD = np.radians(1.0)
MOVES = np.array(list(itertools.product((-1, 0, 1), repeat=2)))  # the eight chess moves, and rest

_REACH_PX, _MARGIN_PX = 3, 6
_SHIFTS_PX = np.array(list(itertools.product(range(-_REACH_PX, _REACH_PX + 1), repeat=2)))  # right, down
_AREAS = 4, 3  # columns and rows
_UNITS = len(_SHIFTS_PX) * _AREAS[0] * _AREAS[1]
_BLUR_PX, _SURROUND_PX, _SATURATED_GREY = 1.0, 3.0, 1.0
_LEARNING_RATE = 0.1
_TRUSTED = 0.5


def nearest(moves: Array) -> Array:
    """The chess move whose range of velocities each move falls in."""
    return np.asarray(np.clip(np.rint(moves), -1, 1))


def _contrast(image: Image) -> Array:
    """Blurred, less its surround and saturated, so that a unit answers to motion and not to brightness."""
    centre, surround = (cv2.GaussianBlur(image.astype(np.float32), (0, 0), px) for px in (_BLUR_PX, _SURROUND_PX))
    return np.asarray(np.tanh((centre - surround) / _SATURATED_GREY))


class Retina:
    """A shift-and-correlate unit for each shift in each area. The product's own do not show Python their activity."""

    def __init__(self) -> None:
        self._old = np.zeros((CAMERA.height, CAMERA.width), np.float32)

    def respond(self, image: Image) -> Array:
        """Each area's units inhibit each other by their mean, and the whole has a length of one."""
        new, old = _contrast(image), self._old[_MARGIN_PX:-_MARGIN_PX, _MARGIN_PX:-_MARGIN_PX]
        height, width = old.shape
        products = (old * new[y : y + height, x : x + width] for x, y in _SHIFTS_PX + _MARGIN_PX)
        units = np.array([cv2.resize(each, _AREAS, interpolation=cv2.INTER_AREA).ravel() for each in products])
        units -= units.mean(0)
        self._old = new
        return np.asarray(units.ravel() / (np.linalg.norm(units) + 1e-9))


class Vision(Protocol):
    def see(self, image: Image) -> Array | None:
        """The move since the last picture, if it can tell."""


class VelocityMap:
    """Nine units, each connected to every unit of the retina. The most active one is the estimate."""

    def __init__(self, weights: Array | None = None) -> None:
        self.weights = np.zeros((len(MOVES), _UNITS)) if weights is None else weights
        self._retina = Retina()

    @classmethod
    def hand_wired(cls, truth: Truth) -> "VelocityMap":
        """Each unit sums, over the areas, its move's shift. Whoever wires it knows the lens and the motors."""
        flows_px = [truth.focal_px * STEP_RAD * np.array([-joint.axis[1], joint.axis[0]]) for joint in truth.joints]
        misses_px = np.linalg.norm((MOVES @ flows_px)[:, None] - _SHIFTS_PX, axis=2)
        return cls(np.repeat(np.eye(len(_SHIFTS_PX))[misses_px.argmin(1)], _UNITS // len(_SHIFTS_PX), axis=1))

    def learn(self, units: Array, move: Array) -> None:
        """The least mean squares rule, towards 1 for the unit of the move that was commanded and 0 for the rest."""
        wanted = (nearest(move) == MOVES).all(1)
        self.weights += _LEARNING_RATE * np.outer(wanted - self.weights @ units, units)

    def winner(self, units: Array) -> Array:
        return np.asarray(MOVES[np.argmax(units @ self.weights.T, axis=-1)])

    def see(self, image: Image) -> Array:
        return self.winner(self._retina.respond(image))


class GradedSlip:
    """The product's detector, behind a linear map from its pixels to moves."""

    def __init__(self, steps_per_px: Array) -> None:
        self._steps_per_px = steps_per_px
        self._detector = SlipDetector(CAMERA.width, CAMERA.height)

    def see(self, image: Image) -> Array | None:
        slip = self._detector.update(image)
        return np.array([slip.dx, slip.dy]) @ self._steps_per_px if slip.confidence >= _TRUSTED else None
