"""The bridge's packets, written apart from the product's header so as to check it, and a USB cable made of a pty."""

import binascii
import os
import select
import struct
import termios
import tty
from contextlib import suppress
from typing import NamedTuple

from boards.profile import build_profile
from rtcore.toml_text import parse_toml
from tests.support.ptys import drain

SETTINGS, COMMAND, STATUS, SAMPLE = 1, 2, 3, 4
BODIES = {SETTINGS: "<6H", COMMAND: "<2H", STATUS: "<9H2B", SAMPLE: "<I6h"}
JOINTS = (
    '[[joints]]\nname = "pan"\npin = 9\nlow = -70\nhigh = 70\n'
    '[[joints]]\nname = "tilt"\npin = 10\nlow = -40\nhigh = 40\npark = -10\n'
)


class Status(NamedTuple):
    settings: tuple
    widths: tuple
    obeying: int
    gyro_state: int
    identity: int


def frame(plain):
    plain += struct.pack(">H", binascii.crc_hqx(plain, 0xFFFF))
    return b"\0" + b"".join(bytes([len(run) + 1]) + run for run in plain.split(b"\0")) + b"\0"


def packet(kind, *fields, version=1):
    return frame(bytes([version, kind]) + struct.pack(BODIES[kind], *fields))


def unpack(stuffed):
    """The kind and the fields of what lay between two zeros. It must be sound."""
    runs = []
    while stuffed:
        runs.append(stuffed[1 : stuffed[0]])
        stuffed = stuffed[stuffed[0] :]
    plain = b"\0".join(runs)
    assert (plain[0], binascii.crc_hqx(plain, 0xFFFF)) == (1, 0), plain
    fields = struct.unpack(BODIES[plain[1]], plain[2:-2])
    return plain[1], Status(fields[:6], fields[6:8], *fields[8:]) if plain[1] == STATUS else fields


def damage(data, random, share):
    """Flips, drops or adds to that share of the bytes."""
    harms = lambda byte: [byte ^ 1 << random.randrange(8)], lambda byte: [], lambda byte: [byte, random.randrange(256)]
    return bytes(new for byte in data for new in (random.choice(harms)(byte) if random.random() < share else [byte]))


def bridge_profile(port, joints=JOINTS, keys="", section="servos"):
    camera = '[camera]\ndriver = "tests.support.world_camera:WorldCamera"\naddress = "none"\n'
    text = f'[{section}]\ndriver = "bridge"\nport = "{port}"\n{keys}\n{camera}{joints}'
    return build_profile(port, parse_toml(text.encode(), 1).unwrap())


class Cable:
    """The board's end. A pty has no DTR, so its level is worked out from who has the port open, and from HUPCL."""

    def __init__(self, path):
        self.path, self._master = path, None
        self.plug()

    def plug(self):
        master, slave = os.openpty()
        tty.setraw(slave)
        modes = termios.tcgetattr(slave)
        modes[2] |= termios.HUPCL
        termios.tcsetattr(slave, termios.TCSANOW, modes)
        name = os.ttyname(slave)
        os.close(slave)
        os.set_blocking(master, False)
        self._poller, self._dtr = select.poll(), False
        self._poller.register(master, select.POLLHUP)
        self._master = master
        self.path.symlink_to(name)

    def unplug(self):
        if self.plugged:
            self.path.unlink()
            master, self._master = self._master, None
            os.close(master)

    @property
    def plugged(self):
        return self._master is not None

    @property
    def is_open(self):
        return self.plugged and not self._poller.poll(0)

    def _hangs_up(self):
        return termios.tcgetattr(self._master)[2] & termios.HUPCL

    def dtr_has_risen(self):
        was = self._dtr
        # Another thread may open the port and set HUPCL, or clear it and close, between two of these readings.
        dropped = not self.plugged or (self._hangs_up() and not self.is_open and self._hangs_up())
        self._dtr = not dropped if was else self.is_open
        return self._dtr and not was

    def is_near(self, baud):
        speed = termios.tcgetattr(self._master)[5]
        return any(
            speed == getattr(termios, f"B{each}") and abs(baud / each - 1) < 0.03 for each in (57600, 115200, 500000)
        )

    def read(self):
        master = self._master
        return b"" if master is None else drain(master)

    def write(self, data):
        if data and self.is_open:
            with suppress(OSError):
                os.write(self._master, data)
