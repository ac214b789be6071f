"""The auditory system: a cochlear filter bank, an echo state network, and a softmax over its readouts."""

from collections.abc import Sequence

import numpy as np
from reservoirpy.nodes import Reservoir
from scipy.signal import fftconvolve, gammatone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from controller.learning.model import Array
from tools.studies.listen_and_babble.speakers import VOWELS
from tools.studies.listen_and_babble.voice import QUIET_RMS, RATE_HZ

CLASSES = (*VOWELS, "null")
_CENTRES_HZ = np.geomspace(150 + 229, 5500 + 229, 32) - 229  # Even steps in equivalent rectangular bandwidths.
_FILTERS = np.array([gammatone(centre_hz, "fir", fs=RATE_HZ, numtaps=295)[0] for centre_hz in _CENTRES_HZ])
_FRAME_SAMPLES = RATE_HZ // 200
_UNITS = 300


def cochleagram(sound: Array) -> Array:
    """A sound as 5 ms frames by channels: levelled, filtered, rectified and compressed."""
    length = len(sound) - len(sound) % _FRAME_SAMPLES
    bands = fftconvolve(sound[None] / (sound.std() + QUIET_RMS), _FILTERS, axes=1)[:, :length]
    return np.asarray(np.cbrt(bands.clip(0).reshape(len(_FILTERS), -1, _FRAME_SAMPLES).mean(axis=2)).T)


class Ear:
    def __init__(self, seed: int) -> None:
        self._reservoir = Reservoir(_UNITS, lr=0.5, sr=0.9, input_scaling=1.5, input_connectivity=0.2, seed=seed)
        self._reservoir.initialize(np.zeros((1, len(_FILTERS))))
        self._readout = make_pipeline(StandardScaler(), LogisticRegression(C=1.0, max_iter=2000))

    def _echo(self, sound: Array) -> Array:
        self._reservoir.reset()
        return np.asarray(self._reservoir.run(cochleagram(sound)).mean(axis=0))

    def learn(self, sounds: Sequence[Array], labels: Sequence[int]) -> None:
        self._readout.fit([self._echo(sound) for sound in sounds], labels)

    def confidences(self, sounds: Sequence[Array]) -> Array:
        """For each sound, the softmax over CLASSES."""
        return np.asarray(self._readout.predict_proba([self._echo(sound) for sound in sounds]))
