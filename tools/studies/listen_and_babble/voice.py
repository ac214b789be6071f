"""Two ways to sound a posture of VocalTractLab's tract: its full synthesis, and a cheaper source and filter."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import vocaltractlab_cython as vtl
from numpy.typing import NDArray
from scipy.io import wavfile
from scipy.signal import find_peaks, resample_poly
from scipy.signal.windows import tukey

from controller.learning.model import Array

SYNTHESIS_RATE_HZ = 44100
RATE_HZ = SYNTHESIS_RATE_HZ // 3
HEARD_S = 0.1
QUIET_RMS = 0.001
_WAV_S = 0.4
_SPECTRUM_POINTS = 1260
_STEP_HZ = SYNTHESIS_RATE_HZ / _SPECTRUM_POINTS
_HEARD_POINTS = round(RATE_HZ / 2 / _STEP_HZ) + 1
_TIMES_S = np.arange(round(HEARD_S * RATE_HZ)) / RATE_HZ
_SOURCE_GAIN = 0.015
_SOFT_ABOVE_HZ = 2000.0
_GLOTTAL_BANDWIDTH_HZ = 100.0
_MODAL_GLOTTIS: Array = vtl.get_shape("modal", "glottis")


class Utterance(NamedTuple):
    sound: Array
    formants_hz: Array
    """The first two, or NaN if the tract is shut."""


def _formants_hz(magnitude: Array) -> Array:
    level = np.log(magnitude + 1e-12)
    peaks = find_peaks(level, prominence=0.1)[0][:2]
    if len(peaks) < 2:
        return np.full(2, np.nan)
    before, top, after = level[peaks - 1], level[peaks], level[peaks + 1]
    return np.asarray(_STEP_HZ * (peaks + 0.5 * (before - after) / (before - 2 * top + after)))


def _source(harmonics_hz: Array) -> Array:
    """The glottal pulse as the lips radiate it, shaped to resemble the full voice."""
    numbers = harmonics_hz / harmonics_hz[0]
    return np.asarray(_SOURCE_GAIN * numbers / (1 + (numbers / 1.2) ** 2) / np.hypot(1, harmonics_hz / _SOFT_ABOVE_HZ))


def _gains(spectrum: NDArray[np.complex128], harmonics_hz: Array) -> NDArray[np.complex128]:
    """The transfer function assumes a shut glottis. An open one damps the tract, so the response is made to decay."""
    response = np.fft.irfft(spectrum)
    delays_s = _TIMES_S[: len(response)]
    return np.asarray(np.exp(-np.pi * np.outer(2j * harmonics_hz + _GLOTTAL_BANDWIDTH_HZ, delays_s)) @ response)


def utter(tract: Array, pitch_hz: float) -> Utterance:
    """The cheap voice: harmonics through the tract's transfer function. It has no turbulence, and no onset."""
    transfer = vtl.tract_state_to_transfer_function(tract, _SPECTRUM_POINTS)
    magnitude, phase_rad = (transfer[name][:_HEARD_POINTS] for name in ("magnitude_spectrum", "phase_spectrum"))
    harmonics_hz = np.arange(pitch_hz, RATE_HZ / 2, pitch_hz)
    amplitudes = _source(harmonics_hz) * _gains(magnitude * np.exp(1j * phase_rad), harmonics_hz)
    sound = np.cos(2 * np.pi * np.outer(_TIMES_S, harmonics_hz) + np.angle(amplitudes)) @ np.abs(amplitudes)
    return Utterance(sound, _formants_hz(magnitude) if sound.std() > QUIET_RMS else np.full(2, np.nan))


def synthesise(tract: Array, pitch_hz: float, duration_s: float = HEARD_S + 0.05) -> Array:
    """The full voice: vocal folds and airflow, simulated in time. By default it is just long enough to settle."""
    glottis = np.array([pitch_hz, *_MODAL_GLOTTIS[1:]])
    samples = round(duration_s * SYNTHESIS_RATE_HZ)
    # Two frames bound one stretch of sound. The tract is held still, and each further frame would rebuild its shape.
    sound = vtl.synth_block(np.tile(tract, (2, 1)), np.tile(glottis, (2, 1)), samples)[:samples]
    return np.asarray(resample_poly(sound, RATE_HZ, SYNTHESIS_RATE_HZ))


def write_wav(path: Path, tract: Array, pitch_hz: float) -> None:
    sound = synthesise(tract, pitch_hz, _WAV_S)
    sound *= tukey(len(sound), 0.2)
    wavfile.write(path, RATE_HZ, (30000 * sound / max(np.abs(sound).max(), 10 * QUIET_RMS)).astype(np.int16))
