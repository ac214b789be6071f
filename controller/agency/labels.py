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
    frame_size: tuple[int, int]
    pixels: Array  # about 160x120
    cells: Array  # the slip detector's
    movers: tuple[Spot, ...]  # the largest first, in the frame's pixels

    def outlines(self, label: Label) -> list[list[list[float]]]:
        """Polygons around all that has this label, and around the holes in it, in the frame's pixels."""
        found, _ = cv2.findContours((self.pixels == label).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        scale = np.divide(self.frame_size, self.pixels.shape[::-1])
        return [((cv2.approxPolyDP(each, 0.8, True)[:, 0] + 0.5) * scale - 0.5).round(1).tolist() for each in found]

    def figures(self) -> dict[str, Any]:
        """As plain values, without the pixels."""
        movers = [[round(value, 1) for value in spot[:4]] for spot in self.movers]
        return {"stamp": self.t, "cells": self.cells.tolist(), "movers": movers}
