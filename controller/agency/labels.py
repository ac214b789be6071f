"""What each part of a frame has been found to be."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import cv2
import numpy as np

from controller.learning.model import Array
from controller.targets.spot import Spot


class Label(IntEnum):
    WORLD = 0
    BODY = 1
    MOVER = 2


def largest_share(shares: list[Array], grid: tuple[int, int]) -> Array:
    """For each of so many columns and rows of equal cells, which of the pictures sums to most there."""
    means = [cv2.resize(each.astype(np.float32), grid, interpolation=cv2.INTER_AREA) for each in shares]
    return np.asarray(np.argmax(means, axis=0), np.uint8)


@dataclass(frozen=True)
class Labels:
    """Both arrays hold `Label`s, and span the raw frame stamped `t`."""

    t: float
    pixels: Array  # about 160x120
    cells: Array  # the slip detector's
    movers: tuple[Spot, ...]  # the largest first, in the frame's pixels

    def figures(self) -> dict[str, Any]:
        """As plain values, without the pixels."""
        movers = [[round(value, 1) for value in spot[:4]] for spot in self.movers]
        return {"stamp": self.t, "cells": self.cells.tolist(), "movers": movers}
