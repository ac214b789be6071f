"""Many independent actor-critics, each with one premotor unit for each sector that it can look at.

With features u, the critic's value is V = w.u and the premotor activity is p = softmax(u M), by which a look a is
drawn. The reward r and the next features u' give the error d = r + discount * V(u') - V(u). Then w moves along d u, and
M along the policy's gradient, d u (onehot(a) - p).
"""

import numpy as np

from controller.learning.model import Array
from tools.studies.gaze_following.room import AHEAD, SECTORS, Indices, Mask, everyday
from tools.studies.gaze_following.senses import FEATURES, Senses

_DISCOUNT = 0.5
_ACTOR_RATE, _CRITIC_RATE = 0.03, 0.01
_SCENE_LASTS_S = (3, 9)


class Infants:
    def __init__(self, count: int, vision: Array) -> None:
        self.vision = vision
        self._actor, self._critic = np.zeros((count, FEATURES, SECTORS)), np.zeros((count, FEATURES, 1))

    def __len__(self) -> int:
        return len(self._actor)

    def premotor(self, features: Array) -> Array:
        drive = features @ self._actor
        activity = np.exp(drive - drive.max(axis=-1, keepdims=True))
        return np.asarray(activity / activity.sum(axis=-1, keepdims=True))

    def learn(self, before: Array, activity: Array, sectors: Indices, reward: Array, after: Array) -> None:
        error = reward[..., None] + (_DISCOUNT * after - before) @ self._critic
        surprise = (sectors[..., None] == np.arange(SECTORS)) - activity
        self._critic += np.einsum("irf,irv->ifv", before, _CRITIC_RATE * error)
        self._actor += np.einsum("irf,irs->ifs", before, _ACTOR_RATE * error * surprise)


def choose(activity: Array, rng: np.random.Generator) -> Indices:
    drawn = rng.random((*activity.shape[:-1], 1))
    return np.asarray((activity[..., :-1].cumsum(axis=-1) < drawn).sum(axis=-1))


class Nursery:
    """Everyday life, in one room for each infant. All learning happens here."""

    def __init__(self, attentive: Mask, vision: Array, rng: np.random.Generator) -> None:
        self.infants = Infants(len(attentive), vision)
        self._attentive, self._rng = attentive[:, None], rng
        self._senses, self._scene_left_s = Senses(everyday(self._attentive, rng), vision), 0
        self._features, _ = self._senses.look(np.full(self._attentive.shape, AHEAD))

    def live(self, seconds: int) -> Array:
        """Each infant's mean reward over this time."""
        return np.asarray(sum(self._step()[:, 0] for _ in range(seconds)) / seconds)

    def _step(self) -> Array:
        if self._scene_left_s == 0:
            self._senses.enter(everyday(self._attentive, self._rng))
            self._scene_left_s = int(self._rng.integers(*_SCENE_LASTS_S, endpoint=True))
        self._scene_left_s -= 1
        before = self._features
        activity = self.infants.premotor(before)
        sectors = choose(activity, self._rng)
        self._features, reward = self._senses.look(sectors)
        self.infants.learn(before, activity, sectors, reward, self._features)
        return reward
