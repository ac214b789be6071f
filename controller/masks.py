"""What slip must not be measured on: the user's mask, a tracked target and the robot's own body."""

import numpy as np

from controller.gaze.tracker import Box
from controller.learning.model import Array


class Masks:
    def __init__(self) -> None:
        self.own: Array | None = None  # the user's
        self._target: Box | None = None
        self._body: Array | None = None

    def hide(self, target: Box | None, body_cells: Array | None) -> bool:
        """Returns whether that is a change."""
        body = body_cells if body_cells is not None and body_cells.any() else None
        changed = target != self._target or not (body is self._body or np.array_equal(body, self._body))  # type: ignore[arg-type]
        self._target, self._body = target, body
        return changed

    def usable(self, size: tuple[int, int]) -> Array | None:
        # Stored state may be for frames of another size. The first frame then brings a new learner.
        mask = self.own if self.own is not None and self.own.shape[::-1] == size else None
        if not self._target and self._body is None:
            return mask
        mask = np.ones(size[::-1], bool) if mask is None else mask != 0
        if self._target:
            left, top, right, bottom = self._target
            mask[top:bottom, left:right] = False
        if self._body is not None:
            # Slip drops a cell that touches a masked pixel, so only each one's middle is marked.
            rows, columns = (
                (at + 0.5) * side / count
                for at, side, count in zip(np.nonzero(self._body), size[::-1], self._body.shape, strict=True)
            )
            mask[rows.astype(int), columns.astype(int)] = False
        return mask
