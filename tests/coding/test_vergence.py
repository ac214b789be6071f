"""Through the public Stabilizer, on the simulated head, judged by its truth."""

import base64
import json
import math
import subprocess
import sys
import zlib
from itertools import cycle

import numpy as np
import pytest

from boards.sim import ICUB_CAMERA, Poster, StereoRig, icub
from steadygaze import Joint, Stabilizer
from tools.studies.efficient_coding.pictures import boxes, leaves

FRAME = np.zeros((240, 320), np.uint8)


class Head:
    """It stands between the rig and the Stabilizer, where `spoil` may change or drop the second camera's frames."""

    def __init__(self, state=None):
        self.rig, self._rng = StereoRig(icub(camera=ICUB_CAMERA, near=False)), np.random.default_rng(bool(state))
        self.eye, self.spoil = Stabilizer(self.rig.joints, gyro_after=self.rig.gyro_after), lambda image: image
        self.eye.set("vergence.auto", True)
        if state:
            self.eye.load_state(state)
            self.eye.set("vergence.practice", 0)

    def __getattr__(self, name):
        return getattr(self.eye, name)

    def add_frame(self, t, image, camera=0):
        if (image := self.spoil(image) if camera else image) is not None:
            self.eye.add_frame(t, image, camera=camera)

    def show(self, distance_m, seconds=1.8, paint=boxes):
        self.poster = Poster(paint(self._rng), distance_m + ICUB_CAMERA.lever_m)
        self.rig.hold_up(self.poster)
        return self.run(seconds)

    def run(self, seconds):
        self.rig.run(self, seconds, on_frame=lambda frame: setattr(self, "shot", frame.shot))
        return self

    @property
    def miss_px(self):
        rig = self.rig
        return abs(rig.miss_px(self.shot, rig.second_shot(self.shot), rig.fixated_m(self.shot, self.poster))[0])

    @property
    def joint_deg(self):
        return math.degrees(self.rig.vergence_rad(self.shot))


@pytest.fixture(scope="module")
def reared():
    head, distances_m = Head(), cycle((0.7, 3, 1.2))
    head.eye.set("vergence.practice", 25)
    assert head.show(1, 0.5, leaves).vergence.state == "learning"
    for _ in range(12):
        head.show(next(distances_m), 1, leaves)
    return head.export_state()


def test_saved_weights_verge_on_unseen_things_and_tell_their_distance(reared):
    head = Head(reared)
    for distance_m in 0.4, 1, 4:
        assert head.show(distance_m).miss_px < 1
        assert (head.vergence.state, head.vergence.distance_m) == ("fused", pytest.approx(distance_m, rel=0.1))
    assert np.ptp(head.rig.truth.sight_deg()[:, 0]) < 0.3, "the first camera turned with the vergence"


def test_it_recovers_from_a_knock_and_the_zero_mends_the_distance(reared):
    head = Head(reared).show(1)
    head.rig.knock_second_camera(right_deg=3, up_deg=2)
    assert head.miss_px > 10
    assert head.run(2).miss_px < 1
    assert math.degrees(head.vergence.skew) == pytest.approx(2, abs=0.2)
    head.eye.set("vergence.zero", 3)
    assert head.run(0.1).vergence.distance_m == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize(
    ("spoil", "state"), [(np.zeros_like, "searching"), (np.flipud, "searching"), (lambda _: None, "waiting")]
)
def test_a_spoilt_second_camera_leaves_the_eyes_still_and_gives_no_distance(reared, spoil, state):
    head = Head(reared).show(1)
    before_deg, whole, head.spoil = head.joint_deg, head.spoil, spoil
    assert (head.show(0.6).vergence.state, head.vergence.distance_m) == (state, None)
    assert (head.status.fault, "second camera" in head.status.reason) == (None, state == "waiting")
    assert head.joint_deg == pytest.approx(before_deg, abs=0.2)
    head.spoil = whole
    assert head.run(1.5).miss_px < 1


def test_a_frozen_second_camera_does_not_lead_the_eyes_away(reared):
    head = Head(reared).show(1, 1)
    before_deg, whole, still = head.joint_deg, head.spoil, head.rig.render(head.rig.second_shot(head.shot))
    head.spoil = lambda _: still
    head.look_at_angle(-0.03, 0, "base")
    assert head.run(2).joint_deg == pytest.approx(before_deg, abs=4)
    assert (head.vergence.distance_m, "stays the same" in head.status.reason) == (None, True)
    head.spoil = whole
    assert head.run(1.2).miss_px < 1


def test_eyes_that_fuse_turned_apart_are_reported_until_the_zero_is_set(reared):
    head = Head(reared)
    head.rig.knock_second_camera(right_deg=-3)
    assert "turned apart" in head.show(4, 1).status.reason
    head.eye.set("vergence.zero", -3)
    assert (head.run(0.1).vergence.reason, head.vergence.distance_m) == ("", pytest.approx(4, rel=0.15))


def test_orders_outrank_it(reared):
    head = Head(reared).show(1, 0.5)
    head.verge(2)
    assert (head.run(1.2).joint_deg, head.vergence.state) == (pytest.approx(1.95, abs=0.2), "yielding")
    assert head.vergence.distance_m == pytest.approx(1, rel=0.05)
    head.look_at_angle(0, 0, "base")
    assert head.run(1.5).miss_px < 1
    head.hold()
    before_deg = head.joint_deg
    assert head.show(0.5, 0.7).joint_deg == pytest.approx(before_deg, abs=0.1)


def test_the_weights_outlast_a_run_with_it_off_but_not_forget(reared):
    head = Head(reared).show(1, 0.3)
    head.eye.set("vergence.auto", False)
    assert head.run(0.3).vergence.state == "off"
    assert json.loads(head.export_state())["content"]["vergence"] == json.loads(reared)["content"]["vergence"]
    head.forget()
    head.eye.set("vergence.auto", True)
    assert (head.run(0.2).vergence.state, head.vergence.progress) == ("learning", 0)


@pytest.mark.parametrize(
    "damage", [{"bases": "AAAA"}, {"successes": -1}, {"weights": base64.b64encode(b"\xff" * 1152).decode()}]
)
def test_damaged_weights_are_refused(reared, damage):
    document = json.loads(reared)
    document["content"]["vergence"] |= damage
    document["crc32"] = zlib.crc32(json.dumps(document["content"], sort_keys=True).encode())
    with pytest.raises(ValueError, match="damaged"):
        Head(json.dumps(document))


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        ((0.2, FRAME, 2), "camera must be 0, or 1"),
        ((math.nan, FRAME, 1), "finite"),
        ((0.2, FRAME.astype(float), 1), "uint8"),
        ((0.2, FRAME[:120, :160], 1), "160x120, but the first's are 320x240"),
    ],
)
def test_a_wrong_second_frame_is_refused(frame, words):
    with pytest.raises(ValueError, match=words):
        Head().run(0.2).eye.add_frame(*frame)


def test_it_needs_a_vergence_joint():
    eye = Stabilizer([Joint("pan", -1, 1)])
    for call in lambda: eye.set("vergence.auto", True), lambda: eye.add_frame(0, FRAME, camera=1):
        with pytest.raises(ValueError, match="no joint whose role is vergence"):
            call()
    assert not eye.get("vergence.auto")


def test_nothing_of_it_is_loaded_while_it_is_off():
    script = """
import sys, numpy, steadygaze, controller.ui.run
eye = steadygaze.Stabilizer([steadygaze.Joint("eyes", 0, 1, role="vergence")])
eye.add_frame(0, numpy.zeros((240, 320), "u1"), camera=1)
print(eye.vergence.state, [name for name in sys.modules if name.startswith(("controller.coding", "rtcore.sparse"))])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "off []\n"
