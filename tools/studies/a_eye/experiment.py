"""Both phases and the trials, for one robot."""

from typing import NamedTuple

import numpy as np

from controller.learning.model import Array
from tools.studies.a_eye.first_phase import Sight, learn_to_see
from tools.studies.a_eye.ladder import Score, climb
from tools.studies.a_eye.robot import robot
from tools.studies.a_eye.second_phase import Transfer, correct_transfers, train
from tools.studies.a_eye.vision import VelocityMap

FAR, NEAR = "far scene", "near ground"


class Plan(NamedTuple):
    robots: int = 4
    first_phase_s: int = 600
    test_moves: int = 500
    second_phase_s: int = 300
    scenes: tuple[str, ...] = (FAR, NEAR)


class Outcome(NamedTuple):
    sight: Sight
    transfers: list[Transfer]
    courses: dict[str, Array]  # for each scene, the network's weights at each second
    scores: dict[str, dict[str, Score]]  # by scene and rung

    def error_percent(self, scene: str) -> Array:
        """Of the transfer function at each second, as the mean of pan and tilt."""
        return np.asarray(np.mean([each.error_percent(self.courses[scene]) for each in self.transfers], axis=0))


def experiment(seed: int, plan: Plan) -> Outcome:
    sight = learn_to_see(seed, plan.first_phase_s, plan.test_moves)
    outcome = Outcome(sight, correct_transfers(robot(seed), plan.second_phase_s), {}, {})
    for scene in plan.scenes:
        spec = robot(seed, near=scene == NEAR)
        course = outcome.courses[scene] = train(spec, VelocityMap(sight.weights), plan.second_phase_s)
        outcome.scores[scene] = climb(spec, sight, course[-1], plan.second_phase_s)
    return outcome
