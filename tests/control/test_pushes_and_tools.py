import json
import zlib

import numpy as np
import pytest

from boards.sim import SimRig, pan_tilt
from controller.learning.model import SIZE, fields
from controller.learning.rotations import rotation_matrix
from controller.learning.toolkit import MOST_TOOLS, Toolkit, apart
from steadygaze import Stabilizer
from tools.bench.agency_trials import change_by_hand, felt_push_deg, seconds_until_tool


def _started(state, *switches):
    rig = SimRig(pan_tilt())
    eye = Stabilizer(rig.joints)
    eye.load_state(state)
    for name in switches:
        eye.set(name, True)
    return rig, eye


def test_a_push_is_reported_and_not_learnt(learnt_state):
    rig, eye = _started(learnt_state, "self.pushes")
    rig.run(eye, 3)
    assert eye.look_at_angle(0.3, 0.1)
    rig.run(eye, 2)
    assert eye.status.pushes == 0
    before = eye.calibration
    assert felt_push_deg(rig, eye, "pan", 10, 1.0) == pytest.approx(10, abs=1)
    assert "pushed by 10 deg" in eye.status.reason
    assert np.degrees(eye.calibration.gyro_bias) == pytest.approx(np.degrees(before.gyro_bias), abs=0.05)
    assert eye.learning_stage == (1, 3)
    assert rig.truth.shake_deg(-1) < 0.1


def test_a_changed_rig_is_learnt_and_is_no_push(learnt_state):
    rig, eye = _started(learnt_state, "self.pushes")
    rig.run(eye, 2)
    rig.knock_gyro(40)
    rig.run(eye, 26)
    assert (eye.status.pushes, eye.status.state) == (0, "follow")
    assert rig.truth.shake_deg(-3) < 0.1


def test_a_jump_in_the_gyros_bias_is_no_push(learnt_state):
    rig, eye = _started(learnt_state, "self.pushes")
    rig.run(eye, 2)
    before = eye.calibration.gyro_bias
    rig.step_gyro_bias(4)
    rig.run(eye, 10)
    assert (eye.status.pushes, eye.status.state) == (0, "follow")
    assert np.degrees(np.subtract(eye.calibration.gyro_bias, before)) == pytest.approx([4, 4, 4], abs=0.5)


@pytest.fixture(scope="module")
def with_a_lens(learnt_state):
    rig, eye = _started(learnt_state, "self.tools")
    rig.run(eye, 3)
    bare_px = eye.calibration.focal_px.value
    change_by_hand(rig, eye, lambda rig: rig.swap_lens(100), covers=True)
    rig.run(eye, 20)
    return rig, eye, bare_px, eye.export_state()


def test_the_old_model_is_back_when_a_lens_comes_off(with_a_lens):
    rig, eye, bare_px, _ = with_a_lens
    assert eye.status.tool == 1
    assert eye.tools[1].startswith("the picture is 0.5")
    for fov_deg, tool in (65, 0), (100, 1), (65, 0):
        change_by_hand(rig, eye, lambda rig, fov_deg=fov_deg: rig.swap_lens(fov_deg), covers=True)
        assert seconds_until_tool(rig, eye, tool) < 2
        assert eye.calibration.focal_px.value == pytest.approx(rig.truth.focal_px if tool else bare_px, rel=0.07)
        rig.run(eye, 4)
        assert rig.truth.shake_deg(-1.5) < 0.1


def test_tools_are_stored_and_a_lens_may_come_off_while_the_power_is(with_a_lens):
    *_, bare_px, state = with_a_lens
    rig, eye = _started(state, "self.tools")
    assert json.loads(eye.export_state())["content"]["configurations"] == json.loads(state)["content"]["configurations"]
    rig.run(eye, 0.1)
    assert eye.status.tool == 1
    assert seconds_until_tool(rig, eye, 0) < 1.9
    assert eye.calibration.focal_px.value == pytest.approx(bare_px, rel=0.02)


@pytest.mark.parametrize("how", ["hold", "fixed"])
def test_a_lens_may_be_changed_while_the_joints_keep_still(with_a_lens, how):
    rig = SimRig(pan_tilt(motion="still"))
    eye = Stabilizer(rig.joints)
    eye.load_state(with_a_lens[-1])
    eye.set("self.tools", True)
    rig.run(eye, 7)
    assert eye.status.tool == 0
    eye.hold() if how == "hold" else eye.set("gaze.mode", "fixed")
    rig.run(eye, 1)
    targets = eye.targets
    change_by_hand(rig, eye, lambda rig: rig.swap_lens(100), covers=True)
    rig.run(eye, 2)
    assert eye.targets == pytest.approx(targets, abs=1e-3)
    eye.resume() if how == "hold" else eye.set("gaze.mode", "follow")
    assert seconds_until_tool(rig, eye, 1) < 2


def test_stored_tools_outlast_a_run_with_the_switch_off(with_a_lens):
    rig, eye = _started(with_a_lens[-1])
    rig.run(eye, 1)
    assert eye.status.tool == 0
    assert [each["tool"] for each in json.loads(eye.export_state())["content"]["configurations"]] == [1, 0]


def test_misnumbered_tools_are_refused(with_a_lens):
    document = json.loads(with_a_lens[-1])
    document["content"]["configurations"][0]["tool"] = 0
    document["crc32"] = zlib.crc32(json.dumps(document["content"], sort_keys=True).encode())
    with pytest.raises(ValueError, match="misnumbered"):
        _started(json.dumps(document))


def test_a_gyro_that_is_turned_is_a_tool_but_a_scale_that_settles_is_not():
    body, rescaled, turned = models = np.zeros((3, SIZE))
    for model, gyro in zip(
        models, (np.eye(3), np.diag([1, 1, 0.9]), rotation_matrix(np.radians([0, 6, 0]))), strict=True
    ):
        fields(model)["gyro"] = gyro
    assert apart(rescaled, body, np.eye(3)) < 0.1 < 1 < apart(turned, body, np.eye(3))


def test_a_view_that_keeps_breaking_does_not_keep_the_camera_circling(learnt_state):
    rig = SimRig(pan_tilt(motion="still"))
    eye = Stabilizer(rig.joints)
    eye.load_state(learnt_state)
    eye.set("self.tools", True)
    for _ in range(12):
        rig.run(eye, 1)
        rig.cover_lens()
        rig.run(eye, 0.07)
        rig.cover_lens(False)
    assert rig.truth.shake_deg(-5) < 0.1


def test_the_tool_that_has_lain_longest_makes_room_but_never_the_body():
    toolkit = Toolkit(np.zeros(SIZE), ())
    for number in [0, *range(1, MOST_TOOLS + 1), 1, MOST_TOOLS + 1]:
        toolkit = toolkit.learnt(number, np.full(SIZE, 10.0 + number), np.eye(2), np.eye(3))
    assert sorted(each.number for each in toolkit.configurations) == [0, 1, *range(3, MOST_TOOLS + 2)]
    assert all((toolkit.model(each) == 10 + each.number).all() for each in toolkit.configurations)
