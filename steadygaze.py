"""A camera that calibrates itself and holds steady. These are the public names."""

from controller.agency.labels import Label, Labels
from controller.calibration import Calibration
from controller.gaze.binocular import Vergence
from controller.gaze.pointer import Pointing
from controller.picture.client import Client
from controller.picture.frame import SharedFrame
from controller.picture.stage import Picture
from controller.stabilizer import Stabilizer
from controller.status import Status
from firmware_bridge.devices import DeviceError, Frame
from firmware_bridge.driver import CameraDriver
from firmware_bridge.robot_driver import RobotDriver
from rtcore.fault import Fault
from rtcore.joint import Joint
from rtcore.parameter import Parameter
from rtcore.slip import Slip, SlipDetector

__all__ = [
    "Calibration",
    "CameraDriver",
    "Client",
    "DeviceError",
    "Fault",
    "Frame",
    "Joint",
    "Label",
    "Labels",
    "Parameter",
    "Picture",
    "Pointing",
    "RobotDriver",
    "SharedFrame",
    "Slip",
    "SlipDetector",
    "Stabilizer",
    "Status",
    "Vergence",
]
