"""Sparse coding of pairs of patches: matching pursuit (Mallat and Zhang, 1993), and the gradient of its dictionary.

A row of `patches` or of `bases` is a patch of one picture, followed by the same patch of the other.
"""

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from rtcore.slip.cells cimport sqrtf, vectorised

import numpy as np


cdef enum:
    SIDE = 8
    AREA = SIDE * SIDE
    WIDTH = 2 * AREA
    MOST_BASES = 512  # a power of two
    MAGNITUDE = 0x7FFFFFFF - (MOST_BASES - 1)

PATCH_SIDE = SIDE


cdef vectorised cut_patch(const float* corner, Py_ssize_t step, float floor, float* out) noexcept nogil:
    cdef float mean = 0, energy = 0, gain
    cdef Py_ssize_t k
    for k in range(SIDE):
        memcpy(out + k * SIDE, corner + k * step, SIDE * sizeof(float))
    for k in range(AREA):
        mean += out[k] / AREA
    for k in range(AREA):
        out[k] -= mean
        energy += out[k] * out[k]
    gain = 1 / sqrtf(2 * (energy + AREA * floor * floor))
    for k in range(AREA):
        out[k] *= gain
    return 0


def cut(const float[:, ::1] first, const float[:, ::1] second, int stride, float floor):
    """The patches of two square windows. Each half has no mean and, if its RMS is well above `floor`, equal energy."""
    cdef Py_ssize_t side = first.shape[0], row, column
    if not (side == first.shape[1] == second.shape[0] == second.shape[1] >= SIDE and stride > 0 and floor > 0):
        raise ValueError(f"cut needs two equal squares of at least {SIDE} pixels, and a stride and a floor above 0")
    cdef Py_ssize_t across = (side - SIDE) // stride + 1
    patches = np.empty((across * across, WIDTH), np.float32)
    cdef float[:, ::1] out = patches
    with nogil:
        for row in range(across):
            for column in range(across):
                cut_patch(&first[row * stride, column * stride], side, floor, &out[row * across + column, 0])
                cut_patch(&second[row * stride, column * stride], side, floor, &out[row * across + column, AREA])
    return patches


cdef inline int strip_and_pick(float* matches, const float* overlaps, float weight, int bases) noexcept nogil:
    """Take one base out of the matches, and return the best that is left.

    Magnitudes are ordered as their bits are. With the index in the lowest bits, the search is a maximum of integers,
    which vectorises.
    """
    cdef int32_t best = 0, bits = 0, base
    cdef float match
    for base in range(bases):
        match = matches[base] - weight * overlaps[base]
        matches[base] = match
        memcpy(&bits, &match, sizeof(float))
        best = max(best, (bits & <int32_t>MAGNITUDE) | base)
    return best & (MOST_BASES - 1)


cdef vectorised pursue_patch(
    const float* first_matches, const float* gram, int bases, int count, int32_t* chosen, float* weights
) noexcept nogil:
    cdef float[MOST_BASES] matches
    cdef float weight = 0
    cdef int turn, slot, base = 0
    memcpy(matches, first_matches, bases * sizeof(float))
    for turn in range(count):
        base = strip_and_pick(matches, gram + base * bases, weight, bases)
        weight, chosen[turn], weights[turn], slot = matches[base], base, 0, 0
        while chosen[slot] != base:
            slot += 1
        weights[slot] += weight
    return 0


def pursue(const float[:, ::1] matches, const float[:, ::1] gram, int count):
    """The bases that each patch chooses in `count` turns, and their weights. One chosen again has no second weight.

    `matches` is each patch's product with each base, and `gram` that of the bases, which have unit length.
    """
    cdef Py_ssize_t bases = matches.shape[1], patch
    if not (0 < bases == gram.shape[0] == gram.shape[1] <= MOST_BASES and count > 0):
        raise ValueError(f"pursue needs 1 to {MOST_BASES} bases, their square Gram matrix, and a count above 0")
    code = np.empty((matches.shape[0], count), np.int32), np.empty((matches.shape[0], count), np.float32)
    cdef int32_t[:, ::1] chosen = code[0]
    cdef float[:, ::1] weights = code[1]
    with nogil:
        for patch in range(matches.shape[0]):
            pursue_patch(&matches[patch, 0], &gram[0, 0], bases, count, &chosen[patch, 0], &weights[patch, 0])
    return code


cdef inline void add_scaled(float* total, const float* row, float weight) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(WIDTH):
        total[k] += weight * row[k]


cdef vectorised assess_patch(
    const float* patch, const float* bases, const int32_t* chosen, const float* weights, int count,
    float* energies, float* pulls, float* sums,
) noexcept nogil:
    cdef float[WIDTH] residual
    cdef float whole = 0, lost = 0
    cdef Py_ssize_t k
    memcpy(residual, patch, sizeof(residual))
    for k in range(count):
        add_scaled(residual, bases + chosen[k] * WIDTH, -weights[k])
        energies[chosen[k]] += weights[k] * weights[k]
    for k in range(count if pulls else 0):
        add_scaled(pulls + chosen[k] * WIDTH, residual, weights[k])
    for k in range(WIDTH):
        whole += patch[k] * patch[k]
        lost += residual[k] * residual[k]
    sums[0] += whole
    sums[1] += lost
    return 0


def assess(
    const float[:, ::1] patches, const float[:, ::1] bases, const int32_t[:, ::1] chosen,
    const float[:, ::1] weights, float[:, ::1] pulls=None,
):
    """Each base's summed squared weights, the energy of the patches, and the energy that their code loses.

    The way in which each base should move to lose less is added to `pulls`.
    """
    cdef Py_ssize_t patch, k, count = chosen.shape[1]
    cdef bint sound = patches.shape[1] == bases.shape[1] == WIDTH and count == weights.shape[1]
    sound &= patches.shape[0] == chosen.shape[0] == weights.shape[0]
    sound &= pulls is None or (pulls.shape[0] == bases.shape[0] and pulls.shape[1] == WIDTH)
    for patch in range(chosen.shape[0]):
        for k in range(count):
            sound &= 0 <= chosen[patch, k] < bases.shape[0]
    if not sound:
        raise ValueError("assess needs the code that pursue gave for these patches and bases")
    pooled = np.zeros(bases.shape[0], np.float32)
    cdef float[::1] energies = pooled
    cdef float* pulled = NULL if pulls is None else &pulls[0, 0]
    cdef float[2] sums = [0, 0]
    with nogil:
        for patch in range(patches.shape[0]):
            assess_patch(
                &patches[patch, 0], &bases[0, 0], &chosen[patch, 0], &weights[patch, 0], count,
                &energies[0], pulled, sums,
            )
    return pooled, sums[0], sums[1]
