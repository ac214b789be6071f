"""The bases that encode pairs of patches at one scale, learnt online."""

from typing import NamedTuple

import numpy as np

from controller.learning.model import Array
from rtcore.sparse import PATCH_SIDE, assess, pursue

BASES, COEFFICIENTS = 288, 10
TWINS, AREA = BASES // 2, PATCH_SIDE**2
_BATCH = 8  # windows to each update, which costs as much as coding several
_RATE = 0.5
_INERTIA = 1.0  # a base that has carried less energy than this in a batch moves by less
_FAINT = 0.02  # of detail; below it, features fade away and are not scaled up


class Code(NamedTuple):
    """Of one window. What is given for each base is a mean over the patches, as a share of their energy."""

    energies: Array  # each base's squared weight
    responses: Array  # each base's squared match, whether or not it was chosen
    error: float  # the share of the energy that the code loses
    detail: float  # from 0 for a blank to 1


def swapped(bases: Array) -> Array:
    """With the two pictures exchanged."""
    return np.roll(bases, AREA, axis=1)


class Dictionary:
    """It is given half of its bases. The others are their twins, with the pictures exchanged.

    So a shift one way is encoded exactly as well as the same shift the other way. A free dictionary could come to
    favour whatever misalignment it saw most, and the policy would then keep it.
    """

    def __init__(self, half: Array) -> None:
        self._pulls, self._usage, self._windows = np.zeros((BASES, 2 * AREA), np.float32), np.zeros(BASES), 0
        self._adopt(half)

    def _adopt(self, half: Array) -> None:
        half = (half / np.linalg.norm(half, axis=1, keepdims=True)).astype(np.float32)
        self.bases = np.vstack([half, swapped(half)])
        self._columns = np.ascontiguousarray(self.bases.T)
        self._gram = self.bases @ self.bases.T

    def encode(self, patches: Array, learn: bool = False) -> Code:
        matches = patches @ self._columns
        chosen, weights = pursue(matches, self._gram, COEFFICIENTS)
        energies, whole, lost = assess(patches, self.bases, chosen, weights, self._pulls if learn else None)
        if learn:
            self._learn(energies)
        share, responses = 1 / (whole + _FAINT * len(patches)), np.einsum("pb,pb->b", matches, matches)
        return Code(energies * share, responses * share, lost / whole if whole else 1.0, whole / len(patches))

    def _learn(self, energies: Array) -> None:
        """A step down the gradient of the error. Dividing by its curvature lets seldom used bases keep up."""
        self._usage += energies
        self._windows += 1
        if self._windows % _BATCH == 0:
            pulls = self._pulls[:TWINS] + swapped(self._pulls[TWINS:])
            usage = self._usage[:TWINS] + self._usage[TWINS:]
            self._adopt(self.bases[:TWINS] + pulls * (_RATE / (usage + _INERTIA))[:, None])
            self._pulls[:], self._usage[:] = 0, 0
