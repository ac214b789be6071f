"""Uses what has been learnt: follows the policy across one pair of pictures, to the shift at which they fuse."""

import math
from typing import NamedTuple

import numpy as np

from controller.coding.agent import LEAST_DETAIL, Agent, is_aligned
from controller.coding.practice import REACH_PX
from controller.coding.retina import Pair
from controller.learning.model import Array

_SETTLED_PX = 0.3
_STEPS, _SCOUT_STEPS = 3, 6
_SCOUT_UPRIGHT_PX = 12.0  # for a camera that has been knocked up or down


class Fix(NamedTuple):
    shift_px: Array
    fused: bool
    blank: bool


def _follow(agent: Agent, pair: Pair, shift_px: Array, steps: int) -> Fix:
    for _ in range(steps):
        state = agent.sense(pair, shift_px)
        move_px = agent.policy.act(state)
        shift_px = (shift_px + move_px).clip(-REACH_PX, REACH_PX)
        if settled := math.hypot(*move_px) < _SETTLED_PX:
            break
    return Fix(shift_px, settled and is_aligned(state), state.detail <= LEAST_DETAIL)


def fuse(agent: Agent, pair: Pair, start_px: Array, span_px: tuple[float, float], rng: np.random.Generator) -> Fix:
    """The policy draws in only from about 20 px. So if it fails, a scout sets off from anywhere in the span across."""
    fix = _follow(agent, pair, start_px, _STEPS)
    if fix.fused or fix.blank:
        return fix
    down_px = rng.choice([start_px[1], rng.normal(0, _SCOUT_UPRIGHT_PX)])
    scout = _follow(agent, pair, np.array([rng.uniform(min(span_px), max(span_px)), down_px]), _SCOUT_STEPS)
    return scout if scout.fused else fix
