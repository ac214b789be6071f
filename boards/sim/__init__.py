"""A simulated rig that a controller sees only as devices. docs/simulator.md describes it."""

from boards.sim.camera import Frame
from boards.sim.course import MOTIONS
from boards.sim.ports import Controller, SampleSink
from boards.sim.poster import Poster
from boards.sim.presets import ICUB_CAMERA, ICUB_SERVO, SERVOS, icub, monkey_head, neck_and_eye, one_joint, pan_tilt
from boards.sim.rig import SimRig
from boards.sim.spec import HUES_DEG, CameraSpec, Drift, GyroSpec, JointSpec, RigSpec, ServoSpec, Sweep, TargetSpec
from boards.sim.stereo import StereoRig
from boards.sim.truth import JointTruth, Truth, shaking
from boards.sim.view import Shot

__all__ = [
    "HUES_DEG",
    "ICUB_CAMERA",
    "ICUB_SERVO",
    "MOTIONS",
    "SERVOS",
    "CameraSpec",
    "Controller",
    "Drift",
    "Frame",
    "GyroSpec",
    "JointSpec",
    "JointTruth",
    "Poster",
    "RigSpec",
    "SampleSink",
    "ServoSpec",
    "Shot",
    "SimRig",
    "StereoRig",
    "Sweep",
    "TargetSpec",
    "Truth",
    "icub",
    "monkey_head",
    "neck_and_eye",
    "one_joint",
    "pan_tilt",
    "shaking",
]
