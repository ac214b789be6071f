"""Locally weighted projection regression (Vijayakumar, D'Souza and Schaal).

Gaussian receptive fields are laid down wherever the inputs go. Each fits a linear model by incremental partial least
squares, and learns its own widths by descending its leave-one-out error. A prediction is the fields' weighted mean.

The update order, the safeguards (damping by the error ratio, slower forgetting of directions, the samples before a
field is trusted, the limit on a step), the width's rate and its penalty follow the authors' library, ipab-slmc/lwpr.
The two have not been run side by side.

Unlike the original, a field never adds to its first two projections, has a small ridge on its slopes, and starts from a
set width instead of its neighbour's. Forgetting is constant, the metric is diagonal and starts to learn after a set
number of samples, and a large step of it is clipped where the original halves its rate. There is no pruning, no
second-order learning of rates and no confidence bound.

Symbols: x is the input and y the output, w a field's weight for x, z the scores of x along a field's projections, and
M the root of a field's metric, so that w = exp(-|M (x - centre)|² / 2).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from boards.sim.arrays import Doubles

Fields = NDArray[Any]  # one record for each field

_PROJECTIONS = 2
_RIDGE = 1e-3  # along a path a score can hardly vary, and its slope would then be wild
_LEAST_WEIGHT, _TINY = 1e-3, 1e-10
_LARGEST_STEP = 0.1  # of M
_SETTLED_SAMPLES = 20  # before which a field's errors say more of its youth than of its width


class Settings(NamedTuple):
    width: float = 0.3  # of a new field, in standard deviations of the input
    retention: float = 0.98  # what a field keeps of its sums at each sample that it sees
    birth_weight: float = 0.2  # a sample that no field weighs this much gets a field of its own
    width_rate: float = 50.0
    narrowness_penalty: float = 1e-6


def _record(inputs: int) -> np.dtype[Any]:
    layout: list[tuple[tuple[int, ...], tuple[str, ...]]] = [
        ((), ("samples", "sum_w", "mean_y", "sum_unseen_error2", "sum_seen_error2")),
        ((inputs,), ("centre", "M", "mean_x")),
        ((_PROJECTIONS,), ("sum_zz", "sum_zy", "error_trace", "leverage_trace")),
        ((_PROJECTIONS, inputs), ("sum_xy", "sum_xz")),
    ]
    return np.dtype([(name, float, shape) for shape, names in layout for name in names])


def _weights(fields: Fields, x: Doubles) -> Doubles:
    return np.asarray(np.exp(-0.5 * ((fields["M"] * (x - fields["centre"])) ** 2).sum(axis=1)))


def _project(fields: Fields, x: Doubles) -> tuple[Doubles, Doubles]:
    """The scores, and what was left of x for each projection once the earlier ones had taken their share."""
    directions = fields["sum_xy"] / (np.linalg.norm(fields["sum_xy"], axis=2, keepdims=True) + _TINY)
    loadings = fields["sum_xz"] / fields["sum_zz"][:, :, None]
    rest = x - fields["mean_x"]
    z, rests = np.empty(loadings.shape[:2]), np.empty_like(loadings)
    for projection in range(_PROJECTIONS):
        rests[:, projection] = rest
        z[:, projection] = (directions[:, projection] * rest).sum(axis=1)
        rest = rest - z[:, projection, None] * loadings[:, projection]
    return z, rests


def _shares(fields: Fields, z: Doubles) -> Doubles:
    """What each projection adds to a field's prediction."""
    return np.asarray(z * fields["sum_zy"] / fields["sum_zz"])


class Lwpr:
    """Learns one output from inputs of about unit variance."""

    def __init__(self, inputs: int, settings: Settings) -> None:
        self._settings = settings
        self.fields: Fields = np.zeros(0, _record(inputs))

    def predict(self, x: Doubles) -> float:
        """Zero where no field has seen enough."""
        w = _weights(self.fields, x)
        trusted = (w > _LEAST_WEIGHT) & (self.fields["samples"] > 2 * len(x))
        if not trusted.any():
            return 0.0
        fields = self.fields[trusted]
        each = fields["mean_y"] + _shares(fields, _project(fields, x)[0]).sum(axis=1)
        return float(each @ w[trusted] / w[trusted].sum())

    def learn(self, x: Doubles, y: float) -> None:
        if _weights(self.fields, x).max(initial=0) < self._settings.birth_weight:
            self._add_field(x)
        w = _weights(self.fields, x)
        active = w > _LEAST_WEIGHT
        fields, w = self.fields[active], w[active]
        self._follow_means(fields, w, x, y)
        z, unseen_error = self._regress(fields, w, x, y)
        seen_error = y - fields["mean_y"] - _shares(fields, z).sum(axis=1)
        settled_w = w * (fields["samples"] > _SETTLED_SAMPLES)
        self._resize(fields, settled_w, x, z, unseen_error, seen_error)
        self.fields[active] = fields

    def _add_field(self, x: Doubles) -> None:
        field = np.zeros(1, self.fields.dtype)
        field["centre"], field["M"], field["sum_zz"] = x, 1 / self._settings.width, _TINY
        self.fields = np.concatenate([self.fields, field])

    def _accumulate(self, fields: Fields, **additions: Doubles) -> None:
        for name, addition in additions.items():
            fields[name] = self._settings.retention * fields[name] + addition

    def _follow_means(self, fields: Fields, w: Doubles, x: Doubles, y: float) -> None:
        fields["samples"] += 1
        self._accumulate(fields, sum_w=w)
        share = w / fields["sum_w"]
        fields["mean_x"] += share[:, None] * (x - fields["mean_x"])
        fields["mean_y"] += share * (y - fields["mean_y"])

    def _regress(self, fields: Fields, w: Doubles, x: Doubles, y: float) -> tuple[Doubles, Doubles]:
        """Each projection fits what the earlier ones left of y. Gives z, and the error before this sample is fitted."""
        z, rests = _project(fields, x)
        shares = _shares(fields, z)
        errors = (y - fields["mean_y"])[:, None] - np.cumsum(shares, axis=1)
        targets, wz = errors + shares, w[:, None] * z
        self._accumulate(fields, sum_zz=w[:, None] * (z**2 + _RIDGE), sum_zy=wz * targets)
        self._accumulate(fields, sum_xz=wz[:, :, None] * rests)
        # The directions forget ten times more slowly, so that the slopes along them can keep up.
        fields["sum_xy"] *= 1 - (1 - self._settings.retention) / 10
        fields["sum_xy"] += (w[:, None] * targets)[:, :, None] * rests
        return z, errors[:, -1]

    def _resize(self, fields: Fields, w: Doubles, x: Doubles, z: Doubles, unseen: Doubles, seen: Doubles) -> None:
        """One step of M down the leave-one-out error, whose past is kept in two traces instead of as samples."""
        self._accumulate(fields, sum_unseen_error2=w * unseen**2, sum_seen_error2=w * seen**2)
        total_w, root, gains = fields["sum_w"], fields["M"], z / fields["sum_zz"]
        # While one sample still changes the fit much, the gradient is not to be believed.
        trust = np.minimum(fields["sum_seen_error2"] / (fields["sum_unseen_error2"] + _TINY), 1) ** 4
        past = 2 * (gains * (seen[:, None] * fields["error_trace"] + gains * fields["leverage_trace"])).sum(axis=1)
        cost_per_w = (unseen**2 - past - fields["sum_unseen_error2"] / total_w) / total_w
        penalty = 4 * self._settings.narrowness_penalty / len(x) * root**3 / total_w[:, None]
        gradient = w[:, None] * (penalty - cost_per_w[:, None] * root * (x - fields["centre"]) ** 2)
        step = self._settings.width_rate * trust[:, None] * gradient
        fields["M"] -= np.clip(step, -_LARGEST_STEP * root, _LARGEST_STEP * root)
        inflated = (trust * w * unseen / np.maximum(1 - w * (gains * z).sum(axis=1), 0.1))[:, None]
        self._accumulate(fields, error_trace=inflated * z, leverage_trace=inflated * (w * unseen)[:, None] * z**2)
