"""The first phase: on a still base, the camera moves and learns what each of its moves looks like."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boards.sim import SimRig
from controller.learning.model import Array
from steadygaze import SlipDetector
from tools.studies.a_eye.robot import CAMERA, EVENT_S, Deaf, pictures, rig_at, robot
from tools.studies.a_eye.vision import STEP_RAD, Retina, VelocityMap, nearest

_ROAM_RAD = np.radians([40, 10])
_ELSEWHERE_S, _BRAKING_S = 30.0, 3.0
_SCORED_EVERY = 10  # events


class Examples(NamedTuple):
    moves: Array
    units: Array
    slips_px: Array

    def right_percent(self, seen: Array) -> float:
        return 100 * float((nearest(seen) == nearest(self.moves)).all(1).mean())


class Sight(NamedTuple):
    weights: Array
    steps_per_px: Array
    times_s: Array
    curve_percent: Array  # on the chess moves of the test
    scores_percent: dict[str, list[float]]  # for each detector: on chess moves, and on moves of any size


def _perform(rig: SimRig, count: int, rng: np.random.Generator, any_size: bool = False) -> Examples:
    retina, detector, frames = Retina(), SlipDetector(CAMERA.width, CAMERA.height), pictures(rig)
    command_rad, rows = np.zeros(2), []
    for _ in range(count + 1):
        move = rng.uniform(-1.5, 1.5, 2) if any_size else rng.integers(-1, 2, 2)
        move = np.where(np.abs(command_rad + move * STEP_RAD) > _ROAM_RAD, -move, move)
        command_rad += move * STEP_RAD
        rig.command(command_rad.tolist())
        slip = detector.update(image := next(frames))
        rows.append((move, retina.respond(image), (slip.dx, slip.dy)))
    return Examples(*map(np.array, zip(*rows[1:], strict=True)))


def _parked_elsewhere(seed: int) -> SimRig:
    """Among other trees, and facing other mountains, than it learnt with."""
    rig = rig_at(replace(robot(seed), heading_deg=180), _ELSEWHERE_S)
    rig.set_motion("still")
    rig.advance(_ELSEWHERE_S + _BRAKING_S, Deaf())
    return rig


def learn_to_see(seed: int, training_s: float, test_moves: int) -> Sight:
    rng, rig = np.random.default_rng(seed), SimRig(robot(seed, motion="still"))
    lessons = _perform(rig, round(training_s / EVENT_S), rng)
    tests = [_perform(_parked_elsewhere(seed), test_moves, rng, any_size) for any_size in (False, True)]
    learnt, curve = VelocityMap(), []
    for event, (move, units) in enumerate(zip(lessons.moves, lessons.units, strict=True)):
        if event % _SCORED_EVERY == 0:
            curve.append((event * EVENT_S, tests[0].right_percent(learnt.winner(tests[0].units))))
        learnt.learn(units, move)
    steps_per_px = np.linalg.lstsq(lessons.slips_px, lessons.moves, rcond=None)[0]
    maps = {"untrained": VelocityMap(), "learnt": learnt, "hand-wired": VelocityMap.hand_wired(rig.truth)}
    scores = {name: [test.right_percent(each.winner(test.units)) for test in tests] for name, each in maps.items()}
    scores["SlipDetector"] = [test.right_percent(test.slips_px @ steps_per_px) for test in tests]
    times_s, curve_percent = np.transpose(curve)
    return Sight(learnt.weights, steps_per_px, times_s, curve_percent, scores)
