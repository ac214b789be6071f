"""Two ways to sound a posture of VocalTractLab's tract: its full synthesis, and a cheaper source and filter."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import vocaltractlab_cython as vtl
from numpy.typing import NDArray
from scipy.io import wavfile
from scipy.signal import find_peaks, periodogram, resample_poly
from scipy.signal.windows import tukey

from controller.learning.model import Array

Complex = NDArray[np.complex128]

SYNTHESIS_RATE_HZ = 44100
RATE_HZ = SYNTHESIS_RATE_HZ // 3
HEARD_S = 0.1
QUIET_RMS = 0.001
_WAV_S = 0.4
_SPECTRUM_POINTS = 1260
_STEP_HZ = SYNTHESIS_RATE_HZ / _SPECTRUM_POINTS
_HEARD_POINTS = round(RATE_HZ / 2 / _STEP_HZ) + 1
_TIMES_S = np.arange(round(HEARD_S * RATE_HZ)) / RATE_HZ
_HIGHEST_HZ = 6500.0
_GLOTTAL_BANDWIDTH_HZ = 200.0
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


def _spectrum(tract: Array) -> Complex:
    transfer = vtl.tract_state_to_transfer_function(tract, _SPECTRUM_POINTS)
    return np.asarray(transfer["magnitude_spectrum"] * np.exp(1j * transfer["phase_spectrum"]))[:_HEARD_POINTS]


def _harmonics_hz(pitch_hz: float) -> Array:
    return np.arange(pitch_hz, _HIGHEST_HZ, pitch_hz)


def _gains(spectrum: Complex, harmonics_hz: Array) -> Complex:
    """The transfer function assumes a shut glottis. An open one damps the tract, so the response is made to decay."""
    response = np.fft.irfft(spectrum)
    delays_s = _TIMES_S[: len(response)]
    return np.asarray(np.exp(-np.pi * np.outer(2j * harmonics_hz + _GLOTTAL_BANDWIDTH_HZ, delays_s)) @ response)


def utter(tract: Array, pitch_hz: float, source: Array) -> Utterance:
    """The cheap voice: the source's harmonics through the tract's transfer function. It has no turbulence."""
    spectrum, harmonics_hz = _spectrum(tract), _harmonics_hz(pitch_hz)[: len(source)]
    amplitudes = source[: len(harmonics_hz)] * _gains(spectrum, harmonics_hz)
    sound = np.cos(2 * np.pi * np.outer(_TIMES_S, harmonics_hz) + np.angle(amplitudes)) @ np.abs(amplitudes)
    return Utterance(sound, _formants_hz(np.abs(spectrum)) if sound.std() > QUIET_RMS else np.full(2, np.nan))


def synthesise(tract: Array, pitch_hz: float, duration_s: float = HEARD_S + 0.05) -> Array:
    """The full voice: vocal folds and airflow, simulated in time. By default it is just long enough to settle."""
    glottis = np.array([pitch_hz, *_MODAL_GLOTTIS[1:]])
    samples = round(duration_s * SYNTHESIS_RATE_HZ)
    # Two frames bound one stretch of sound. The tract is held still, and each further frame would rebuild its shape.
    sound = vtl.synth_block(np.tile(tract, (2, 1)), np.tile(glottis, (2, 1)), samples)[:samples]
    return np.asarray(resample_poly(sound, RATE_HZ, SYNTHESIS_RATE_HZ))


def measure_source(tracts: Sequence[Array], pitch_hz: float) -> Array:
    """The glottal source's amplitude by harmonic: the full voice of these tracts, with their filters divided out."""
    harmonics_hz, sources = _harmonics_hz(pitch_hz), []
    for tract in tracts:
        bins_hz, density = periodogram(synthesise(tract, pitch_hz)[-len(_TIMES_S) :], RATE_HZ, "hann")
        power = (np.abs(bins_hz - harmonics_hz[:, None]) < pitch_hz / 2) @ density * bins_hz[1]
        sources.append(np.sqrt(2 * power) / np.abs(_gains(_spectrum(tract), harmonics_hz)))
    return np.asarray(np.exp(np.log(sources).mean(axis=0)))


def write_wav(path: Path, tract: Array, pitch_hz: float) -> None:
    sound = synthesise(tract, pitch_hz, _WAV_S)
    sound *= tukey(len(sound), 0.2)
    wavfile.write(path, RATE_HZ, (30000 * sound / max(np.abs(sound).max(), 10 * QUIET_RMS)).astype(np.int16))
