"""What an agent has learnt, as the plain values of the learnt state. docs/formats.md describes them."""

import base64
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from controller.learning.model import Array

_SHAPES = {"bases": (2, 144, 128), "weights": (288, 2)}
_HALF_FLOAT = "<f2"


class Learnt(NamedTuple):
    bases: Array  # for each scale, one of each two twins
    weights: Array  # the actor's; the critic is fitted again within a few batches
    successes: int

    def dump(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).astype(_HALF_FLOAT).tobytes() for name in _SHAPES}
        return {name: base64.b64encode(data).decode() for name, data in arrays.items()} | {"successes": self.successes}


def parse_learnt(stored: Mapping[str, Any]) -> Learnt:
    """Damage raises ValueError, LookupError or TypeError."""
    bases, weights = (
        np.frombuffer(base64.b64decode(stored[name], validate=True), _HALF_FLOAT).reshape(shape).astype(float)
        for name, shape in _SHAPES.items()
    )
    successes = stored["successes"]
    sound = np.isfinite(bases).all() and np.isfinite(weights).all() and bases.any(axis=2).all()
    if not (sound and isinstance(successes, int) and 0 <= successes < 2**53):
        raise ValueError("its vergence holds a number that cannot be")
    return Learnt(bases, weights, successes)
