"""A natural actor-critic with a Gaussian policy, in batches.

The policy's mean is `cues @ weights`. Its natural gradient is the plain one, E[advantage * noise * cues], divided by
the Fisher matrix, which for a Gaussian is E[cues * cues]. The critic is linear too, and is fitted by least-squares
temporal differences.
"""

from typing import NamedTuple

import numpy as np

from controller.learning.model import Array

LONGEST_PX = 12.0  # of one action, along each axis
_DISCOUNT = 0.3
_BATCH = 50
_RATE = 0.3
_FORGETTING = 0.03  # at each batch; the features drift as the dictionaries learn
_ACTOR_RIDGE, _CRITIC_RIDGE = 0.005, 0.003
_CLEAR_ADVANTAGE = 0.03  # a larger one counts for no more, so the slight slopes far from alignment count too


class State(NamedTuple):
    cues: Array  # for the actor; they change sign when the pictures are exchanged
    context: Array  # for the critic; it does not
    reward: float
    mismatch: float  # this and the detail are the fine scale's
    detail: float


class ActorCritic:
    def __init__(self, weights: Array, context_size: int) -> None:
        self.weights, self._values = weights, np.zeros(context_size)
        self._fisher = np.zeros((len(weights),) * 2)
        self._flow, self._gains = np.zeros((context_size,) * 2), np.zeros(context_size)
        self._trials: list[tuple[Array, Array, Array, float, Array]] = []
        self._batches = 0

    def act(self, state: State) -> Array:
        """The policy's mean: a move of the second window, right and down."""
        return np.asarray((state.cues @ self.weights).clip(-LONGEST_PX, LONGEST_PX))

    def _worth(self, state: State) -> float:
        return state.reward + _DISCOUNT * float(state.context @ self._values)

    def compare(self, before: State, noise: Array, plus: State, minus: State, pace: float) -> bool:
        """Learn from where the mean action led with this noise added, and taken away. True if adding was better.

        How well a scene can be encoded at all varies more than any action's effect. The difference is free of that.
        """
        advantage = self._worth(plus) - self._worth(minus)
        after = plus if advantage > 0 else minus
        # Nothing is felt beyond the longest action, so nothing else would stop the weights from growing there.
        excess = before.cues @ self.weights - self.act(before)
        wish = np.tanh(advantage / _CLEAR_ADVANTAGE) * noise - excess / 2
        self._trials.append((before.cues, before.context, after.context, after.reward, wish))
        if len(self._trials) == _BATCH:
            self._update(pace)
        return advantage > 0

    def _update(self, pace: float) -> None:
        cues, before, after, rewards, wishes = map(np.array, zip(*self._trials, strict=True))
        self._trials, self._batches = [], self._batches + 1
        blend = max(1 / self._batches, _FORGETTING)
        self._fisher += blend * (cues.T @ cues / _BATCH - self._fisher)
        self._flow += blend * (before.T @ (before - _DISCOUNT * after) / _BATCH - self._flow)
        self._gains += blend * (before.T @ rewards / _BATCH - self._gains)
        self._values = _solve(self._flow, self._gains, _CRITIC_RIDGE)
        self.weights = self.weights + _RATE * pace * _solve(self._fisher, cues.T @ wishes / _BATCH, _ACTOR_RIDGE)


def _solve(matrix: Array, wanted: Array, ridge: float) -> Array:
    return np.asarray(np.linalg.solve(matrix + ridge * np.eye(len(matrix)), wanted))
