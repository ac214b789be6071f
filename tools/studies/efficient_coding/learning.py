"""One agent's life from random weights, with a test on unseen posters at each of some ages."""

import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from controller.coding.actor_critic import State
from controller.coding.agent import Agent, newborn
from controller.coding.practice import Practice
from controller.coding.retina import MIDDLE, Pair
from controller.learning.model import Array
from tools.studies.efficient_coding.booth import Booth
from tools.studies.efficient_coding.pictures import TRAINING, Painter, for_testing
from tools.studies.efficient_coding.tasks import LAST_FRAMES, Task

STEPS_A_LESSON = 120  # about a third of a second of the controller's practice

Trial = Callable[[Agent, Booth, Painter, np.random.Generator], Array]


class Test(NamedTuple):
    kinds: list[str]
    courses: Array  # (trials, frames)

    @property
    def errors(self) -> Array:
        return np.asarray(self.courses[:, -LAST_FRAMES:].mean(axis=1))


class Life(NamedTuple):
    task: Task
    agent: Agent
    ages: Sequence[int]  # in steps
    tests: list[Test]
    rewards: list[float]  # the mean at each age, over new lessons after the policy has acted on them
    computing_s: float  # on learning and on drawing its lessons


class Unrewarded(Agent):
    """The control. Its dictionaries learn and its practice is the same, but its reward is noise.

    The noise has no mean. The critic would lay one on the codes' errors, which it sees, and so bring the reward back.
    """

    def sense(self, pair: Pair, shift_px: Array = MIDDLE, place_px: Array = MIDDLE, learn: bool = False) -> State:
        state = super().sense(pair, shift_px, place_px, learn)
        return state._replace(reward=np.random.default_rng(self.steps).normal(0, 0.1))


def examine(trial: Trial, agent: Agent, seed: int, trials: int) -> Test:
    """The same seed gives the same posters, so ages can be compared."""
    booth, painters = Booth(seed + 1000, heading_deg=180), list(islice(cycle(for_testing().items()), trials))
    courses = [trial(agent, booth, paint, np.random.default_rng([seed, 1, n])) for n, (_, paint) in enumerate(painters)]
    return Test([kind for kind, _ in painters], np.array(courses))


def _reward(task: Task, agent: Agent, booth: Booth, seed: int) -> float:
    rng, rewards = np.random.default_rng([seed, 2]), []
    for paint in islice(cycle(TRAINING.values()), 10):
        pair, shift_px = task.lesson(booth, paint, rng), MIDDLE
        for _ in range(8):
            shift_px = shift_px + agent.policy.act(state := agent.sense(pair, shift_px))
        rewards.append(state.reward)
    return float(np.mean(rewards))


def live_and_learn(
    task: Task, seed: int, ages: Sequence[int], trials: int, final_trials: int, kind: type[Agent] = Agent
) -> Life:
    rng, booth, painters = np.random.default_rng([seed, 0]), Booth(seed, heading_deg=0), cycle(TRAINING.values())
    agent = kind(newborn(rng))
    practice, tests, rewards, steps, computing_s = Practice(agent, rng, task.upright), [], [], 0, 0.0
    for age in ages:
        start_s = time.process_time()
        while steps < age:
            practice.remember(task.lesson(booth, next(painters), rng), MIDDLE)
            practice.rehearse(STEPS_A_LESSON)
            steps += STEPS_A_LESSON
        computing_s += time.process_time() - start_s
        tests.append(examine(task.trial, agent, seed, final_trials if age == ages[-1] else trials))
        rewards.append(_reward(task, agent, booth, seed))
    return Life(task, agent, ages, tests, rewards, computing_s)
