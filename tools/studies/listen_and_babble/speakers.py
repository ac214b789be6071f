"""The adult, and the infant who has the adult's vowels in a 12-month tract.

A posture is the 16 articulators, each from 0 to 1 over its range.
"""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import vocaltractlab_cython as vtl
from scipy.optimize import least_squares

from controller.learning.model import Array
from tools.studies.listen_and_babble.voice import HEARD_S, RATE_HZ, measure_formants_hz, synthesise
from tools.studies.output import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

VOWELS = ("i", "a", "u")
NEUTRAL = "@"
_PARAMETERS = [each["name"] for each in vtl.get_param_info("tract")]
# The tongue's root follows its body, and the way to the nose stays shut.
ARTICULATORS = [name for name in _PARAMETERS if name not in ("TRX", "TRY", "VO")]
_MOVED = [_PARAMETERS.index(name) for name in ARTICULATORS]
_WORKERS = 2
_INFANT_MONTHS = 12
_INFANT_AREA_RATIO = 0.5


def among(*names: str) -> list[int]:
    return [ARTICULATORS.index(name) for name in names]


@dataclass(frozen=True)
class Speaker:
    name: str
    pitch_hz: float
    lowest: Array
    highest: Array
    postures: dict[str, Array]

    def tract(self, posture: Array) -> Array:
        tract = self.lowest.copy()
        tract[_MOVED] += posture * (self.highest - self.lowest)[_MOVED]
        return tract

    def utter(self, posture: Array, pitch_ratio: float = 1.0) -> Array:
        """The sound once its onset has passed."""
        return synthesise(self.tract(posture), pitch_ratio * self.pitch_hz)[-round(HEARD_S * RATE_HZ) :]

    def formants_hz(self, posture: Array) -> Array:
        return measure_formants_hz(self.tract(posture))

    def areas_cm2(self, posture: Array) -> Array:
        return np.asarray(vtl.tract_state_to_tube_state(self.tract(posture), fast_calculation=True)["tube_area"])


def _ranges() -> Array:
    return np.array([(each["min"], each["max"]) for each in vtl.get_param_info("tract")]).T


def load_adult() -> Speaker:
    lowest, highest = _ranges()
    shapes = {name: (vtl.get_shape(name, "tract") - lowest) / (highest - lowest) for name in (*VOWELS, NEUTRAL)}
    return Speaker("adult", 120.0, lowest, highest, {name: shape[_MOVED] for name, shape in shapes.items()})


def _fit_posture(infant: Speaker, adult_posture: Array, areas_cm2: Array) -> Array:
    """The adult's jaw and lips, with the rest moved as little as will give these areas along the tract."""
    free = among("HX", "HY", "VS", "TCX", "TCY", "TTX", "TTY", "TBX", "TBY")

    def posture(values: Array) -> Array:
        whole = adult_posture.copy()
        whole[free] = values
        return whole

    def misfit(values: Array) -> Array:
        widths_cm = np.sqrt(infant.areas_cm2(posture(values))) - np.sqrt(areas_cm2)
        return np.concatenate([widths_cm, 0.5 * (values - adult_posture[free])])

    # The adult's own posture presses the tongue on the infant's palate, where the misfit has no slope.
    start = adult_posture.copy()
    start[among("TCY", "TTY", "TBY")] -= 0.12
    return posture(least_squares(misfit, start[free].clip(0.05, 0.95), bounds=(0, 1), diff_step=0.03, max_nfev=20).x)


def _grow_down(adult: Speaker) -> Speaker:
    areas_cm2 = {name: _INFANT_AREA_RATIO * adult.areas_cm2(posture) for name, posture in adult.postures.items()}
    vtl.set_anatomy_from_age(_INFANT_MONTHS, True)
    lowest, highest = _ranges()
    infant = Speaker("infant", 330.0, lowest, highest, {})
    postures = {name: _fit_posture(infant, adult.postures[name], areas) for name, areas in areas_cm2.items()}
    return replace(infant, postures=postures)


def _work_as_infant(adult: Speaker, work: Callable[[Speaker], Result]) -> Result:
    return work(_grow_down(adult))


def as_infant(adult: Speaker, work: Callable[[Speaker], Result]) -> Result:
    """Do the work with the infant's tract, in a process of its own.

    VocalTractLab holds one tract a process, and crashes as it cleans up one whose age was set. A fork skips that step.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_work_as_infant, adult, work).result()


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], doing: str) -> list[Result]:
    """The work's result for each item, from forks that inherit this process's tract."""
    with ProcessPoolExecutor(_WORKERS, multiprocessing.get_context("fork")) as pool:
        return [future.result() for future in progress([pool.submit(work, item) for item in items], doing)]
