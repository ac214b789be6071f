"""A planar arm whose equal links reach 20 cm, and the periodic movement that it makes with two joints."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boards.sim.arrays import Doubles

REACH_M = 0.2
RATE_HZ = 100
PERIOD_S = 3.7713  # not a whole number of samples, so that no sample of the test is also one of the training
MIDDLE_RAD, SWING_RAD = np.radians([45.0, 70.0]), np.radians(40.0)
CYCLES = (1, 2)  # of shoulder and elbow in a period


class Movement(NamedTuple):
    """Each is (samples, joints)."""

    angles_rad: Doubles
    rates_rad_s: Doubles


def sample_times_s(start_s: float, end_s: float) -> Doubles:
    return np.arange(round(start_s * RATE_HZ), round(end_s * RATE_HZ)) / RATE_HZ


def draw_phases_rad(seed: int) -> Doubles:
    return np.random.default_rng(seed).uniform(0, 2 * np.pi, 2)


def swing(times_s: Doubles, phases_rad: Doubles, cycles: tuple[float, float] = CYCLES) -> Movement:
    speeds_rad_s = 2 * np.pi * np.array(cycles) / PERIOD_S
    turned_rad = times_s[:, None] * speeds_rad_s + phases_rad
    return Movement(MIDDLE_RAD + SWING_RAD * np.sin(turned_rad), SWING_RAD * speeds_rad_s * np.cos(turned_rad))


def _links_m(angles_rad: Doubles, tool_m: complex) -> NDArray[np.complex128]:
    """Each link as x + iy. The tool is part of the last link: its real part lies along it, and the rest across."""
    lengths_m = np.full(angles_rad.shape[-1], REACH_M / angles_rad.shape[-1], complex)
    lengths_m[-1] += tool_m
    return np.asarray(lengths_m * np.exp(1j * np.cumsum(angles_rad, axis=-1)))


def tip_m(angles_rad: Doubles, tool_m: complex = 0) -> Doubles:
    tip = _links_m(angles_rad, tool_m).sum(axis=-1)
    return np.stack([tip.real, tip.imag], axis=-1)


def tip_m_s(movement: Movement, tool_m: complex = 0) -> Doubles:
    tip = (1j * np.cumsum(movement.rates_rad_s, axis=-1) * _links_m(movement.angles_rad, tool_m)).sum(axis=-1)
    return np.stack([tip.real, tip.imag], axis=-1)
