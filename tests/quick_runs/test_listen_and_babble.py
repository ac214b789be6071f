import wave

import numpy as np

CLASSES = ("i", "a", "u", "null")


def test_the_infant_learns_vowels_by_ear_and_then_says_them(quick_run, tmp_path):
    tables = quick_run("listen-and-babble")

    heard = np.array([[int(tables["ear"][said][f"Heard as {name}"]) for name in CLASSES] for said in CLASSES])
    # An ear that had learnt nothing would call every sound null.
    assert np.trace(heard[:3, :3]) > 0.5 * heard[:3].sum()
    assert heard[3, 3] > 0.8 * heard[3].sum()

    # The search never sees formants. It is short and [u] is hard, so some of the six may go unlearnt.
    sounds = tables["sounds"].values()
    assert sum(float(row["Formant error, %"]) < 0.5 * float(row["Formant error of [@], %"]) for row in sounds) >= 3
    assert sum(row["Learnt"] == "1 of 1" for row in tables["effort"].values()) >= 3

    recordings = list(tmp_path.glob("*.wav"))
    assert len(recordings) == 12
    with wave.open(str(tmp_path / "model-infant-a.wav")) as file:
        assert np.frombuffer(file.readframes(file.getnframes()), np.int16).std() > 1000


def test_practice_finds_planted_postures_that_chance_would_not():
    from tools.studies.listen_and_babble.imitation import VISIBLE, Attempt, imitate
    from tools.studies.listen_and_babble.speakers import VOWELS, load_adult

    class Planted:
        """Sure of a vowel only within 0.16 of its posture: under a 10^12th of the 16 articulators' space."""

        speaker = load_adult()
        postures = np.array(list(map(speaker.postures.get, VOWELS)))

        def say(self, posture):
            return Attempt(posture, np.exp(-4 * np.sum((self.postures - posture) ** 2, axis=1)))

    for guided in (False, True):
        for practice in imitate(Planted(), guided, 3000, np.random.default_rng(0)):
            assert practice.learnt
            assert np.array_equal(practice.best.posture[VISIBLE], Planted.postures[practice.vowel, VISIBLE]) == guided
