"""From the paper's system to the product, one change at a time, each scored on the same minute of a new stretch."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boards.sim import Controller, RigSpec, SimRig
from controller.learning.model import Array
from rtcore.parameter import Value
from steadygaze import Stabilizer
from tools.studies.a_eye.first_phase import Sight
from tools.studies.a_eye.reflex import AEye
from tools.studies.a_eye.robot import rig_at
from tools.studies.a_eye.second_phase import train
from tools.studies.a_eye.vision import GradedSlip, VelocityMap

TRIAL_S = 60
PAPER = "A-eye"
_SETTLING_S, _COLD_START_S = 5, 60
_BARE: dict[str, Value] = {
    "gaze.mode": "lock",
    "reflex.optokinetic": False,
    "reflex.predict": 0,
    "reflex.backlash": 0,
    "reflex.rbf": False,
}
# Five frames a second is below the eight that the Stabilizer asks for. It calibrates, but never trains its networks.
_ADDITIONS: tuple[tuple[str, dict[str, Value], float], ...] = (
    ("Stabilizer, bare", {}, 5),
    ("+ reflex.optokinetic", {"reflex.optokinetic": True}, 5),
    ("+ reflex.predict", {"reflex.predict": 1}, 5),
    ("+ reflex.backlash", {"reflex.backlash": 1}, 5),
    ("+ 15 frames a second", {}, 15),
    ("+ reflex.rbf", {"reflex.rbf": True}, 15),
)


class Score(NamedTuple):
    shake_deg: float
    drift_deg: float  # the furthest that the mean aim of any second lies from that of the first


def _trial(spec: RigSpec, controller: Controller, begins_s: float, lead_s: float) -> Score:
    rig = rig_at(spec, begins_s - lead_s)
    rig.run(controller, lead_s + TRIAL_S)
    aims_deg = np.array([part.mean(0) for part in np.array_split(rig.truth.sight_deg(-TRIAL_S), TRIAL_S)])
    return Score(rig.truth.shake_deg(-TRIAL_S), float(np.linalg.norm(aims_deg - aims_deg[0], axis=1).max()))


def _paper_rungs(spec: RigSpec, sight: Sight, weights: Array, trained_s: int) -> Iterator[tuple[str, AEye]]:
    yield "Untrained", AEye(VelocityMap(sight.weights), np.zeros_like(weights), learns=False)
    wiring = VelocityMap.hand_wired(SimRig(spec).truth).weights
    yield f"{PAPER}, hand-wired map", AEye(VelocityMap(wiring), train(spec, VelocityMap(wiring), trained_s)[-1])
    yield f"{PAPER}, learning stopped", AEye(VelocityMap(sight.weights), weights, learns=False)
    yield PAPER, AEye(VelocityMap(sight.weights), weights)
    yield "+ OKN", AEye(VelocityMap(sight.weights), weights, okn=True)
    graded_weights = train(spec, GradedSlip(sight.steps_per_px), trained_s)[-1]
    yield "+ SlipDetector", AEye(GradedSlip(sight.steps_per_px), graded_weights, okn=True)


def _product_rungs(spec: RigSpec) -> Iterator[tuple[str, RigSpec, Stabilizer]]:
    settings = dict(_BARE)
    for name, addition, fps in _ADDITIONS:
        settings |= addition
        eye = Stabilizer([each.joint for each in spec.joints])
        for parameter, value in settings.items():
            eye.set(parameter, value)
        yield name, replace(spec, camera=replace(spec.camera, fps=fps)), eye


def climb(spec: RigSpec, sight: Sight, weights: Array, trained_s: int) -> dict[str, Score]:
    """`weights` are what the paper's network learnt in the first `trained_s` of this drive."""
    begins_s = trained_s + _SETTLING_S
    paper = _paper_rungs(spec, sight, weights, trained_s)
    scores = {name: _trial(spec, eye, begins_s, _SETTLING_S) for name, eye in paper}
    return scores | {name: _trial(rig, eye, begins_s, _COLD_START_S) for name, rig, eye in _product_rungs(spec)}
