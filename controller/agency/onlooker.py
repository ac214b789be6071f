"""Keeps a Labeller for as long as labels are wanted, and offers its movers as targets."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from controller.agency.labels import Label, Labels
from controller.gaze.finders import nearest
from controller.gaze.tracker import Box
from controller.gaze.view import Seen, View
from controller.learning.learner import Learner
from controller.learning.model import Array
from controller.targets.spot import Spot

if TYPE_CHECKING:
    from controller.agency.labeller import Labeller


class Onlooker:
    """Any thread may read `labels`."""

    def __init__(self) -> None:
        self._labeller: Labeller | None = None
        self.labels: Labels | None = None

    def stop(self) -> None:
        self._labeller = self.labels = None

    def see(self, view: View | None, learner: Learner, seen: Seen, target: Box | None) -> None:
        """Each calibration has a view of its own. Without one, nothing is labelled or kept."""
        if not view:
            return self.stop()
        if not self._labeller or self._labeller.view is not view:
            from controller.agency.labeller import Labeller

            self._labeller = Labeller(view, learner.detector.grid, learner.calibrator.unknowns.count > 0)
        self.labels = self._labeller.see(seen, learner.slip, target)
        return None

    @property
    def body_cells(self) -> Array | None:
        return None if self.labels is None else self.labels.cells == Label.BODY

    def find(
        self,
        image: Array,
        near: Sequence[float] | Array | None = None,
        radius_px: float | None = None,
        warp: ArrayLike | None = None,
    ) -> Spot | None:
        """The nearest mover of the newest frame, or the largest if it may be anywhere."""
        return nearest(self.labels.movers if self.labels else (), image, near, radius_px)
