import numpy as np
import pytest

from controller.coding.dictionary import AREA, BASES, TWINS, Dictionary, swapped
from rtcore.sparse import assess, cut, pursue


def unit_rows(rng, count):
    rows = rng.standard_normal((count, 2 * AREA))
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def code(patches, bases, count):
    return pursue(patches @ bases.T, bases @ bases.T, count)


def test_a_planted_code_is_found_largest_first():
    bases = np.linalg.qr(np.random.default_rng(0).standard_normal((128, 128)))[0].astype(np.float32, order="C")
    patch = np.float32([[0.5, -3, 2]]) @ bases[[7, 127, 0]]
    chosen, weights = code(patch, bases, 3)
    assert (chosen.tolist(), weights[0]) == ([[127, 0, 7]], pytest.approx([-3, 2, 0.5], abs=1e-5))
    energies, whole, lost = assess(patch, bases, chosen, weights)
    assert (energies[127], whole, lost) == pytest.approx((9, 13.25, 0), abs=1e-4)


def test_each_turn_takes_the_best_match_out_of_what_is_left():
    rng = np.random.default_rng(0)
    bases, patches = unit_rows(rng, BASES), unit_rows(rng, 81)
    left = patches
    for count in range(1, 11):
        chosen, weights = code(patches, bases, count)
        best = np.abs(left @ bases.T).max(axis=1)
        after = patches - np.einsum("pc,pck->pk", weights, bases[chosen])
        assert np.square(left).sum(axis=1) - np.square(after).sum(axis=1) == pytest.approx(best**2, rel=1e-3)
        left = after


def test_patches_ignore_brightness_and_contrast_but_do_not_inflate_noise():
    window = np.random.default_rng(0).uniform(0, 100, (24, 24)).astype(np.float32)
    patches = cut(window, 2 * window + 30, 2, 0.1)
    assert patches.shape == (81, 128)
    assert patches[:, :AREA] == pytest.approx(patches[:, AREA:], abs=1e-4)
    assert np.square(patches).sum(axis=1) == pytest.approx(1, abs=1e-3)
    assert np.square(cut(window / 100, window / 100, 2, 2)).sum(axis=1).max() < 0.05


def test_arrays_that_do_not_fit_are_refused():
    bases = unit_rows(np.random.default_rng(0), 16)
    chosen, weights = code(bases, bases, 2)
    with pytest.raises(ValueError, match="equal squares"):
        cut(bases, bases, 1, 1)
    with pytest.raises(ValueError, match="Gram"):
        pursue(bases, bases, 2)
    with pytest.raises(ValueError, match="code that pursue gave"):
        assess(bases, bases, chosen + 16, weights)
    assert code(bases * np.nan, bases, 10)[0].max() < 16


def test_a_dictionary_learns_to_encode_what_it_is_shown_and_nothing_else():
    rng = np.random.default_rng(0)
    planted, dictionary = unit_rows(rng, 40), Dictionary(unit_rows(rng, TWINS))

    def window():
        return np.einsum("pc,pck->pk", rng.laplace(0, 0.5, (81, 2)), planted[rng.integers(40, size=(81, 2))])

    errors = [dictionary.encode(window().astype(np.float32), learn=True).error for _ in range(600)]
    assert errors[0] > 0.4
    assert errors[-1] < 0.05
    assert dictionary.encode(unit_rows(rng, 81)).error > 0.4
    patches = window().astype(np.float32)
    assert dictionary.encode(swapped(patches)).error == pytest.approx(dictionary.encode(patches).error, rel=1e-3)
