import math
from collections import deque

import numpy as np
import pytest

from boards.sim import Drift

FOVEA_PX = 16


def detect(robot, every=1, late_s=0.4, size_px=0):
    """Stands in for a user's detector."""
    found, chance = deque(), np.random.default_rng(0)

    def report(frame):
        if frame.shot.number % every == 0:
            found.append((frame.stamp_s, *robot.target_pixel(frame) + chance.normal(0, 1, 2), size_px, size_px))
        while found and found[0][0] <= robot.rig.time_s - late_s:
            robot.eye.add_detection(*found.popleft())

    robot.eye.track("detections")
    robot.on_frame = report


@pytest.mark.parametrize("kind", ["pan-tilt", "head"])
def test_a_colour_is_caught_up_with_and_pursued_while_driving(looker, kind):
    robot = looker(kind, "follow", colour=True).show(25, 5, path=Drift(20, 0))
    robot.eye.track("Red")
    assert robot.run(3.5).target_misses_px(2.8).max() < FOVEA_PX / 2
    assert (robot.state, str(robot.eye.status)) == ("tracking", "follow: tracking red")


def test_a_patch_is_pursued_in_grey(looker):
    robot = looker().show(15, 5, 16, textured=True, path=Drift(15, 2))
    assert robot.eye.track_pixel(*robot.target_pixel())
    assert robot.run(3.5).target_misses_px(2.8).max() < FOVEA_PX / 2


def test_a_late_slow_detector_and_a_target_that_fills_half_the_view(looker):
    robot = looker(colour=True).show(12, 0, 46, textured=True, path=Drift(10, 0))
    detect(robot, every=10, size_px=225)
    bias = robot.eye.calibration.gyro_bias
    assert robot.run(6).target_misses_px(3.2).max() < FOVEA_PX
    assert np.degrees(robot.eye.calibration.gyro_bias) == pytest.approx(np.degrees(bias), abs=0.15)


def test_late_detections_of_a_still_target_do_not_make_it_overshoot(looker):
    robot = looker().show(27, 10)
    detect(robot)
    assert robot.run(4).path(4).max(axis=0) == pytest.approx([27, 10], abs=0.7)


def test_a_lost_target_is_reported_held_given_up_and_found_again(looker):
    robot = looker(mode="follow", colour=True, motion="straight").show(20, 5)
    robot.eye.set("track.give_up_s", 2)
    robot.eye.track("red")
    robot.run(2).rig.set_targets([])
    assert (robot.run(2).state, "lost red" in str(robot.eye.status)) == ("lost", True)
    assert robot.sight == pytest.approx([20, 5], abs=1)
    assert (robot.run(6).state, "gave up on red" in str(robot.eye.status)) == ("searching", True)
    assert abs(robot.sight[0]) < 3
    assert robot.show(-15, 0).run(1).sight == pytest.approx([-15, 0], abs=1)


def test_a_target_that_goes_out_of_reach_is_reported(looker):
    robot = looker(colour=True, motion="straight").show(20, 0, path=Drift(-25, 0))
    robot.eye.track("red")
    assert robot.run(2.9).state == "unreachable"


def test_pursuit_stops_by_itself_when_frames_do(looker):
    robot = looker(colour=True, motion="straight").show(0, 0, path=Drift(-15, 0))
    robot.eye.track("red")
    robot.run(1.5).eye.add_frame = lambda t, image: None
    assert np.ptp(robot.run(3).path(1.8), axis=0).max() < 0.5


def test_pointing_by_hand_overrides_tracking_but_a_joystick_at_rest_does_not(looker):
    robot = looker(colour=True, motion="straight").show(15, 0)
    robot.eye.track("red")
    robot.run(1).eye.move(0, 0)
    assert robot.run(0.2).state == "tracking"
    robot.look_at(-5, 0)
    assert (robot.run(2).state, robot.sight[0]) == ("looking", pytest.approx(-5, abs=1))


def test_tracking_waits_through_a_hold_and_stops_where_it_is(looker):
    robot = looker(mode="follow", colour=True, motion="straight").show(15, 0)
    robot.eye.hold()
    robot.eye.track("red")
    assert (robot.run(1).state, abs(robot.sight[0]) < 1) == ("waiting", True)
    robot.eye.resume()
    robot.run(1.5).eye.track(None)
    assert (robot.run(3).state, robot.sight[0]) == ("looking", pytest.approx(15, abs=1))


def test_detections_that_are_too_old_or_out_of_order_are_not_used(looker):
    robot = looker(motion="straight").run(2)
    eye, now_s = robot.eye, robot.rig.time_s
    assert not eye.add_detection(now_s - 0.1, 200, 120)
    eye.track("detections")
    used = [eye.add_detection(now_s - age_s, 260, 120) for age_s in (2.5, -1, 1.9, 1.95)]
    assert used == [False, False, True, False]
    assert robot.run(1).sight[0] == pytest.approx(math.degrees(math.atan(100.5 / 260)), abs=1)


def test_tracking_ends_a_move_and_outlasts_the_joystick_coming_to_rest(looker):
    robot = looker(motion="straight")
    robot.eye.move(0.3, 0, 10)
    robot.run(0.3).eye.track("detections")
    assert np.ptp(robot.run(1.2).path(0.6), axis=0).max() < 0.5
    robot.eye.move(0, 0)
    assert robot.state == "searching"
    robot.eye.explore()
    robot.eye.move(0, 0)
    assert robot.state == "exploring"


def test_stopping_ends_an_exploration_that_has_yet_to_begin(looker):
    eye = looker(warm=False).eye
    eye.explore()
    eye.track(None)
    assert eye.pointing.state == "idle"


def test_the_mask_of_a_large_target_does_not_blind_a_calibration(looker):
    robot = looker()
    robot.eye.track("detections")
    assert robot.eye.add_detection(robot.frames[-1].stamp_s, 160, 120, 280, 220)
    robot.run(0.1).eye.calibrate()
    assert robot.run(3).eye._masks.usable((320, 240)) is None


def test_a_patch_outlasts_a_long_hold(looker):
    robot = looker(motion="straight").show(10, 5, 16, textured=True, path=Drift(5, 0))
    robot.eye.set("track.give_up_s", 0.5)
    assert robot.eye.track_pixel(*robot.target_pixel())
    robot.run(1).eye.hold()
    robot.show(-5, 5, 16, textured=True).run(1.5).rig.set_targets([])
    robot.run(0.2).eye.resume()
    assert robot.run(0.2).state == "lost"
    assert robot.run(1.5).state == "idle"


def test_a_patch_is_taken_from_the_frame_though_its_array_is_used_again(looker):
    robot = looker(motion="straight").show(15, 5, 16, textured=True)
    robot.frames[-1].image[:] = 0
    assert robot.eye.track_pixel(*robot.target_pixel())


def test_two_jittery_detections_do_not_send_the_gaze_away(looker):
    robot = looker(motion="straight").run(0.2)
    robot.eye.track("detections")
    for frame, x in zip(robot.frames[-2:], (200, 206), strict=True):
        assert robot.eye.add_detection(frame.stamp_s, x, 120)
    assert robot.run(2).sight[0] == pytest.approx(10, abs=2)
