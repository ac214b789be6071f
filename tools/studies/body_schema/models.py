"""The two learners of the forward model, from the joints' angles and rates to the tip's velocity, and their score."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from boards.sim.arrays import Doubles
from tools.studies.body_schema.arm import CYCLES, draw_phases_rad, sample_times_s, swing, tip_m_s
from tools.studies.body_schema.lwpr import Lwpr, Settings


class Recording(NamedTuple):
    joints: Doubles  # both angles in rad, then both rates in rad/s
    tip_m_s: Doubles


def record(
    seed: int, start_s: float, end_s: float, tool_m: complex = 0, cycles: tuple[float, float] = CYCLES
) -> Recording:
    movement = swing(sample_times_s(start_s, end_s), draw_phases_rad(seed), cycles)
    return Recording(np.hstack(movement), tip_m_s(movement, tool_m))


class _Scaled:
    """Both learners are told the mean and spread of their training data beforehand."""

    def __init__(self, training: Recording) -> None:
        self._inputs, self._outputs = StandardScaler().fit(training.joints), StandardScaler().fit(training.tip_m_s)

    def _predict(self, inputs: Doubles) -> Doubles:
        raise NotImplementedError

    def predict_m_s(self, joints: Doubles) -> Doubles:
        return np.asarray(self._outputs.inverse_transform(self._predict(self._inputs.transform(joints))))

    def error(self, test: Recording) -> float:
        """The mean squared error over the variance, averaged over both axes. Always giving the mean scores 1."""
        squares = (self.predict_m_s(test.joints) - test.tip_m_s) ** 2
        return float(np.mean(squares / test.tip_m_s.var(axis=0)))


class Network(_Scaled):
    """One hidden layer, fitted offline to the whole recording."""

    def __init__(self, training: Recording, seed: int, units: int = 6) -> None:
        super().__init__(training)
        self._network = MLPRegressor(
            hidden_layer_sizes=[units],
            activation="tanh",
            solver="lbfgs",
            alpha=0,
            tol=0,
            max_iter=2000,
            random_state=seed % 2**32,
        )
        # With no tolerance, running out of iterations is an ordinary way to stop.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            self._network.fit(self._inputs.transform(training.joints), self._outputs.transform(training.tip_m_s))

    def _predict(self, inputs: Doubles) -> Doubles:
        return np.asarray(self._network.predict(inputs))


class Online(_Scaled):
    """An LWPR for each axis, which sees each sample once and in order. It starts empty."""

    def __init__(self, scaled_by: Recording, settings: Settings) -> None:
        super().__init__(scaled_by)
        self._axes = [Lwpr(scaled_by.joints.shape[1], settings) for _ in "xy"]

    def learn(self, recording: Recording) -> "Online":
        inputs, outputs = self._inputs.transform(recording.joints), self._outputs.transform(recording.tip_m_s)
        for axis, wanted in zip(self._axes, outputs.T, strict=True):
            for x, y in zip(inputs, wanted, strict=True):
                axis.learn(x, y)
        return self

    def _predict(self, inputs: Doubles) -> Doubles:
        return np.array([[axis.predict(x) for axis in self._axes] for x in inputs])
