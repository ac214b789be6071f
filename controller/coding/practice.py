"""Learning by rehearsal. To move a window across a remembered picture is to turn an eye, at no cost and no risk."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from controller.coding.agent import Agent, is_aligned
from controller.coding.retina import Pair
from controller.learning.model import Array

REACH_PX = np.array([96.0, 40.0])  # of a shift; further, the coarse window would leave the picture
_PAIRS = 48
_MOVES = 5  # in an episode
_NOISE_PX, _UPSET_PX = (0.4, 16.0), (1.0, 30.0)  # the ranges of their spreads
_NEAR_NOISE_PX = 2.0  # the widest for pictures that match; wider tries would both fail, and teach only noise
_SEARCH_PX = 45.0  # to either side, for pictures that have never been aligned
_WANDER = 0.4  # how far from the middle a rehearsal may look, as a share of the way to the edge
_HALVING_SUCCESSES, _LEAST_PACE = 300, 0.1


@dataclass
class _Remembered:
    pair: Pair
    shift_px: Array  # about which episodes start
    found: bool = False  # whether an episode has ended aligned there


class Practice:
    """`upright` is how far an episode's start is upset up or down, as a share of how far it is to the side."""

    def __init__(self, agent: Agent, rng: np.random.Generator, upright: float = 0.4) -> None:
        self.agent, self._rng, self._upset = agent, rng, np.array([1, upright])
        self._memory: list[_Remembered] = []
        self._succeeded = False
        self._work = self._episodes()

    def remember(self, pair: Pair, shift_px: Array) -> None:
        """With the shift that the eyes had, or were making for. One of the older pairs may be dropped."""
        if len(self._memory) == _PAIRS:
            del self._memory[self._rng.integers(_PAIRS)]
        self._memory.append(_Remembered(pair, shift_px))

    def rehearse(self, steps: int) -> None:
        """For so many steps of the agent's, or one more, if anything is remembered."""
        end = self.agent.steps + steps
        while self._memory and self.agent.steps < end:
            next(self._work)

    def _noise(self, spreads_px: tuple[float, float]) -> Array:
        """Both the whole way to alignment and its last fraction of a pixel have to be explored."""
        least, most = map(math.log, spreads_px)
        return self._rng.standard_normal(2) * math.exp(self._rng.uniform(least, most))

    def _start(self, scene: _Remembered) -> Array:
        if scene.found or self._rng.random() < 0.3:
            return np.asarray(scene.shift_px + self._noise(_UPSET_PX) * self._upset)
        return np.asarray(scene.shift_px + self._rng.uniform(-_SEARCH_PX, _SEARCH_PX, 2) * (1, 0.15))

    def _episodes(self) -> Iterator[None]:
        while True:
            yield from self._episode(self._memory[self._rng.integers(len(self._memory))])

    def _episode(self, scene: _Remembered) -> Iterator[None]:
        agent, policy, pair = self.agent, self.agent.policy, scene.pair
        place = self._rng.uniform(-_WANDER, _WANDER, 2) * pair.first.middle_px
        pace = max(1 / (1 + agent.successes / _HALVING_SUCCESSES), _LEAST_PACE)
        shift = self._start(scene)
        # Bases that learnt only from aligned pictures would be blind to what is to be put right.
        best, best_shift = (state := agent.sense(pair, shift, place, learn=self._succeeded)), shift
        for _ in range(_MOVES):
            yield
            widest_px = min(_NOISE_PX[1], _NEAR_NOISE_PX + 2 * _NOISE_PX[1] * state.mismatch)
            aimed, noise = shift + policy.act(state), self._noise((_NOISE_PX[0], widest_px))
            plus, minus = agent.sense(pair, aimed + noise, place), agent.sense(pair, aimed - noise, place)
            added = policy.compare(state, noise, plus, minus, pace)
            state, shift = (plus, aimed + noise) if added else (minus, aimed - noise)
            if (is_aligned(state), state.reward) > (is_aligned(best), best.reward):
                best, best_shift = state, shift
        yield
        # Bases that learnt from every try would be mostly of one picture alone, and reward no shift above another.
        shift = (best_shift + policy.act(best) / 2).clip(-REACH_PX, REACH_PX)
        reached = agent.sense(pair, shift, place, learn=True)
        self._succeeded = is_aligned(reached)
        agent.successes += self._succeeded
        beaten = not scene.found or agent.sense(pair, scene.shift_px, place, learn=True).reward < reached.reward
        # Young bases like a plain sky best, and by reward alone the starts would wander off to one.
        if self._succeeded and beaten:
            scene.shift_px, scene.found = shift, True
        yield
