"""Two dictionaries and an actor-critic, whose only reward is how little the dictionaries lose of a pair of pictures.

It is told nothing of eyes, depth or motion. Given two eyes' pictures it learns vergence, and given successive ones
pursuit. docs/vergence.md says what follows the source and what is ours.
"""

import numpy as np

from controller.coding.actor_critic import ActorCritic, State
from controller.coding.dictionary import AREA, BASES, TWINS, Dictionary
from controller.coding.retina import MIDDLE, SCALES, Pair
from controller.coding.stored import Learnt
from controller.learning.model import Array

ALIGNED_MISMATCH, LEAST_DETAIL = 0.25, 0.1
_CONTEXT_SIZE = BASES + 3
_CUE_GAIN, _CONTEXT_GAIN = 0.4, 30  # they bring the features to sizes that suit the ridges
_WEAK_RESPONSE = 0.003
_LEAST_FINE_SAY = 0.15


def is_aligned(state: State) -> bool:
    return state.mismatch < ALIGNED_MISMATCH and state.detail > LEAST_DETAIL


def _mismatch(patches: Array) -> float:
    """0 for equal halves, and 1 for unrelated ones or a blank. It does not tell which way they are out of line."""
    whole = float(np.vdot(patches, patches))
    return 1 - 2 * float(np.einsum("pk,pk->", patches[:, :AREA], patches[:, AREA:])) / whole if whole else 1.0


def _preferences(responses: Array) -> Array:
    """How much more each base responds than its twin. As a share of both, it varies little with the texture."""
    own, twins = responses[:TWINS], responses[TWINS:]
    return np.asarray(_CUE_GAIN * (own - twins) / (own + twins + _WEAK_RESPONSE))


def newborn(rng: np.random.Generator) -> Learnt:
    return Learnt(rng.standard_normal((len(SCALES), TWINS, 2 * AREA)), rng.normal(0, 0.1, (BASES, 2)), 0)


class Agent:
    def __init__(self, learnt: Learnt) -> None:
        self.dictionaries = [Dictionary(half) for half in learnt.bases]
        self.policy = ActorCritic(learnt.weights, _CONTEXT_SIZE)
        self.successes = learnt.successes  # how many episodes have ended aligned
        self.steps = 0

    @property
    def learnt(self) -> Learnt:
        halves = np.array([dictionary.bases[:TWINS] for dictionary in self.dictionaries])
        return Learnt(halves, self.policy.weights, self.successes)

    def sense(self, pair: Pair, shift_px: Array = MIDDLE, place_px: Array = MIDDLE, learn: bool = False) -> State:
        """One step: encode both scales, and with `learn` adapt the dictionaries to them."""
        self.steps += 1
        patches = [pair.patches(scale, shift_px, place_px) for scale in SCALES]
        fine, coarse = codes = [each.encode(some, learn) for each, some in zip(self.dictionaries, patches, strict=True)]
        mismatch = _mismatch(patches[0])
        # The coarse window takes in what lies behind the target, and far from alignment the fine one sees only noise.
        doubt = min(1.5 * mismatch, 1)
        says = max(1 - doubt, _LEAST_FINE_SAY), doubt
        cues = [_preferences(code.responses) * say for code, say in zip(codes, says, strict=True)]
        context = [(code.energies[:TWINS] + code.energies[TWINS:]) * _CONTEXT_GAIN for code in codes]
        context.append(np.array([1, 10 * fine.error, 10 * coarse.error]))
        reward = -fine.error - coarse.error
        return State(np.concatenate(cues, dtype=float), np.concatenate(context), reward, mismatch, fine.detail)
