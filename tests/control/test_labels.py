"""World, own body and movers, on rendered drives and in a real car."""

import numpy as np
import pytest

from boards.sim import SimRig, Sweep, TargetSpec, pan_tilt
from controller.masks import Masks
from steadygaze import Label, SlipDetector, Stabilizer
from tools.bench.agency_trials import clip_cells, confusion, precision_and_recall


def _driving(learnt_state, **fields):
    rig = SimRig(pan_tilt(**fields))
    eye = Stabilizer(rig.joints)
    eye.load_state(learnt_state)
    return rig, eye


def test_its_body_and_a_passer_by_are_labelled_while_it_drives(learnt_state):
    rig, eye = _driving(learnt_state, own_body=True, passer_by=True)
    rig.run(eye, 1)
    assert eye.labels is None
    eye.set("self.labels", True)
    rig.run(eye, 4)
    counts = confusion(rig, eye, 5)
    assert min(*precision_and_recall(counts, Label.BODY), *precision_and_recall(counts, Label.MOVER)) > 0.9
    assert rig.truth.shake_deg(-5) < 0.1
    (outline,) = eye.labels.outlines(Label.BODY)
    assert 170 < np.min(outline, axis=0)[1] < 220 < np.max(outline, axis=0)[1] < 240
    eye.set("self.labels", False)
    rig.run(eye, 0.1)
    assert eye.labels is None


def test_ground_that_streams_past_is_neither_body_nor_mover(learnt_state):
    rig, eye = _driving(learnt_state, speed_m_s=2.0)
    eye.set("self.labels", True)
    rig.run(eye, 1)
    counts = confusion(rig, eye, 4)
    assert counts[Label.WORLD, Label.WORLD] > 0.999 * counts.sum()


def test_track_motion_follows_a_mover_while_it_drives(learnt_state):
    rig, eye = _driving(learnt_state, targets=(TargetSpec(0, 8, 10, textured=True, path=Sweep(-20, 20, 12)),))
    rig.run(eye, 1)
    eye.track("motion")
    rig.run(eye, 3)
    assert eye.pointing.state == "tracking"
    assert rig.truth.sight_deg(-0.02)[-1] == pytest.approx(rig.truth.target_deg(0), abs=1.5)


@pytest.mark.parametrize("size", [(320, 240), (800, 600)])
def test_a_body_that_fills_most_of_the_view_is_kept_out_of_slip(size):
    (width, height), detector, masks = size, SlipDetector(*size), Masks()
    world = np.kron(
        np.random.default_rng(0).integers(0, 256, (height // 4, width // 4), np.uint8), np.ones((4, 4), "B")
    )
    columns, rows = detector.grid
    body = np.broadcast_to(np.arange(rows)[:, None] >= 2, (rows, columns))
    moved = world.copy()
    moved[: 2 * height // rows] = np.roll(world, 3, axis=1)[: 2 * height // rows]
    assert masks.hide(None, body)
    assert not masks.hide(None, body.copy())
    detector.set_mask(masks.usable(size))
    detector.update(world)
    assert detector.update(moved).dx == pytest.approx(3, abs=0.6)


def test_a_cars_dashboard_is_its_own_body(real_data):
    cells = clip_cells(real_data / "car")
    assert (cells[len(cells) // 2 :, -2:] == Label.BODY).mean() > 0.9
    assert not (cells[:, :-2] == Label.BODY).any()
