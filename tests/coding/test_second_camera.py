"""The live controller's second camera. These wait for conditions, and assert no timings."""

import asyncio
import time

import numpy as np

from boards.hardware import LastingCamera
from controller.vision import SecondVision
from steadygaze import DeviceError, Frame, Joint, Stabilizer
from tests.support.running import PATIENCE_S


class Unpluggable:
    plugged, is_open = False, False

    def open(self):
        if not self.plugged:
            raise DeviceError("it is unplugged")
        self.is_open = True

    def close(self):
        self.is_open = False

    def newest_frame(self, timeout_s):
        time.sleep(0.01)
        return Frame(0.0, np.zeros((240, 320), np.uint8))


async def until(condition):
    end_s = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < end_s
        await asyncio.sleep(0.02)


async def test_it_is_open_only_while_wanted_and_its_loss_is_named():
    eye, driver = Stabilizer([Joint("eyes", 0, 1, role="vergence")]), Unpluggable()
    serving = asyncio.create_task(SecondVision(LastingCamera(driver, is_open=False), eye).serve())
    eye.set("vergence.auto", True)
    await until(lambda: "no vergence: it is unplugged" in eye.status.reason)
    driver.plugged = True
    await until(lambda: driver.is_open and "unplugged" not in eye.status.reason)
    eye.set("vergence.auto", False)
    await until(lambda: not driver.is_open)
    eye.set("vergence.auto", True)
    await until(lambda: driver.is_open)
    serving.cancel()
    await asyncio.wait([serving])
    assert (serving.cancelled(), driver.is_open) == (True, False)
