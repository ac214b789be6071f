"""The sound and the formants of a posture of VocalTractLab's tract."""

from pathlib import Path

import numpy as np
import vocaltractlab_cython as vtl
from scipy.io import wavfile
from scipy.signal import find_peaks, resample_poly
from scipy.signal.windows import tukey

from controller.learning.model import Array

SYNTHESIS_RATE_HZ = 44100
RATE_HZ = SYNTHESIS_RATE_HZ // 3
HEARD_S = 0.04
QUIET_RMS = 0.001
_ONSET_S = 0.02
_WAV_S = 0.4
_SPECTRUM_POINTS = 1260
_STEP_HZ = SYNTHESIS_RATE_HZ / _SPECTRUM_POINTS
_HEARD_POINTS = round(RATE_HZ / 2 / _STEP_HZ) + 1
_MODAL_GLOTTIS: Array = vtl.get_shape("modal", "glottis")


def measure_formants_hz(tract: Array) -> Array:
    """The first two peaks of the tract's transfer function, or NaN if it has fewer."""
    magnitude = vtl.tract_state_to_transfer_function(tract, _SPECTRUM_POINTS)["magnitude_spectrum"]
    level = np.log(magnitude[:_HEARD_POINTS] + 1e-12)
    peaks = find_peaks(level, prominence=0.1)[0][:2]
    if len(peaks) < 2:
        return np.full(2, np.nan)
    before, top, after = level[peaks - 1], level[peaks], level[peaks + 1]
    return np.asarray(_STEP_HZ * (peaks + 0.5 * (before - after) / (before - 2 * top + after)))


def synthesise(tract: Array, pitch_hz: float, duration_s: float = _ONSET_S + HEARD_S) -> Array:
    """Vocal folds, airflow and turbulence, simulated in time. This is most of the study's cost, so it is brief."""
    glottis = np.array([pitch_hz, *_MODAL_GLOTTIS[1:]])
    samples = round(duration_s * SYNTHESIS_RATE_HZ)
    # Two frames bound one stretch of sound. The tract is held still, and each further frame would rebuild its shape.
    sound = vtl.synth_block(np.tile(tract, (2, 1)), np.tile(glottis, (2, 1)), samples)[:samples]
    return np.asarray(resample_poly(sound, RATE_HZ, SYNTHESIS_RATE_HZ))


def write_wav(path: Path, tract: Array, pitch_hz: float) -> None:
    sound = synthesise(tract, pitch_hz, _WAV_S)
    sound *= tukey(len(sound), 0.2)
    wavfile.write(path, RATE_HZ, (30000 * sound / max(np.abs(sound).max(), 10 * QUIET_RMS)).astype(np.int16))
