import numpy as np
import pytest

from controller.coding.agent import Agent, newborn
from controller.coding.practice import Practice
from controller.coding.retina import MIDDLE, Pair, Retina
from controller.coding.upbringing import READY_SUCCESSES, Upbringing
from tools.studies.efficient_coding.learning import live_and_learn
from tools.studies.efficient_coding.pictures import leaves
from tools.studies.efficient_coding.tasks import PURSUIT, VERGENCE


@pytest.mark.parametrize("task", [VERGENCE, PURSUIT], ids=lambda task: task.name)
def test_one_agent_learns_either_task_from_random_weights(task):
    before, after = live_and_learn(task, 0, (0, 2400), 3, 6).tests
    assert np.median(after.errors) < task.bar < np.median(before.errors) / 3


def test_it_is_the_reward_that_teaches():
    class Perverse(Agent):
        def sense(self, *where, **how):
            state = super().sense(*where, **how)
            return state._replace(reward=-state.reward)

    assert live_and_learn(VERGENCE, 0, (2400,), 0, 3, Perverse).tests[0].errors.min() > 3


def test_only_a_new_view_with_detail_earns_practice():
    rng = np.random.default_rng(0)
    agent = Agent(newborn(rng)._replace(successes=READY_SUCCESSES))
    upbringing, times = Upbringing(Practice(agent, rng)), iter(range(100))
    wall, door, blank = Retina(leaves(rng)), Retina(leaves(rng)), Retina(np.full((240, 320), 90, np.uint8))

    def steps_for(first, second, most=50):
        before = agent.steps
        upbringing.offer(Pair(first, second), next(times), MIDDLE, most)
        return agent.steps - before

    assert steps_for(wall, blank) == steps_for(wall, wall, most=0) == 0
    assert steps_for(wall, wall, most=10_000) < 2000
    assert steps_for(wall, wall) == 0
    assert steps_for(door, door) >= 50
