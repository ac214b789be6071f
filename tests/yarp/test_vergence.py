"""Vergence, learnt from nothing through the simulated iCub's two camera ports."""

import math

import pytest

from boards.sim import ICUB_CAMERA
from boards.sim.stereo import BASELINE_M
from tests.support.simulated_icub import Loop

pytestmark = pytest.mark.yarp


def test_the_eyes_learn_to_meet_on_the_ground(lab, stack, tmp_path):
    loop = Loop(lab, stack, tmp_path, "--scene", "near")
    loop.tell("verge auto")
    loop.calibrate_well()
    loop.look(0, -35, within_deg=2)

    def errors():
        down = math.radians(-loop.probe.past(-0.02).sight_deg[-1, 1])
        true_m = ICUB_CAMERA.height_m / math.sin(down) - ICUB_CAMERA.lever_m
        told_m = loop.robot.script.data("status")["vergence"]["distance_m"] or math.inf
        return told_m / true_m - 1, loop.joints_deg()["eyes_vergence"] - math.degrees(BASELINE_M / true_m)

    loop.until(errors, lambda each: abs(each[0]) < 0.1 and abs(each[1]) < 0.25)
    loop.robot.stop()
