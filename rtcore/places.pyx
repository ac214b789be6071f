"""Where each pixel's ray falls in another picture, as a map for OpenCV's remap."""

from rtcore.lens cimport Lens, Pixel, pixel_of, ray_of
from rtcore.spatial cimport Vec, along, dot, load, scaled, unit, vec

import numpy as np


def unit_rays(int width, int height, double focal_px, double barrel):
    rays = np.empty((height, width, 3), np.float32)
    cdef float[:, :, ::1] out = rays
    cdef Vec ray
    cdef int row, column
    for row in range(height):
        for column in range(width):
            ray = unit(ray_of(Lens(focal_px, barrel), column - (width - 1) / 2., row - (height - 1) / 2.))
            out[row, column, 0], out[row, column, 1], out[row, column, 2] = ray.x, ray.y, ray.z
    return rays


def places(const float[:, :, ::1] rays, const double[:, :, ::1] turns, shift, lens, middle):
    """Each ray is turned, shifted and put through a lens whose axis is at `middle`.

    A rolling shutter gives each row its own turn, so `turns` are matrices for evenly spaced rows, from first to last.
    """
    cdef Py_ssize_t height = rays.shape[0], width = rays.shape[1], last = turns.shape[0] - 1, row, column, axis, below
    if rays.shape[2] != 3 or last < 0 or turns.shape[1] != 3 or turns.shape[2] != 3:
        raise ValueError("places needs rays of three numbers, and one or more 3x3 turns")
    found = np.empty((height, width, 2), np.float32)
    cdef float[:, :, ::1] out = found
    cdef Lens through = Lens(lens[0], lens[1])
    cdef Vec offset = vec(shift[0], shift[1], shift[2]), ray
    cdef Vec axes[3]
    cdef Pixel pixel, centre = Pixel(middle[0], middle[1])
    cdef double share
    with nogil:
        for row in range(height):
            share = row * last / max(height - 1., 1.)
            below = min(<Py_ssize_t>share + 1, last)
            for axis in range(3):
                axes[axis] = along(
                    scaled(load(&turns[max(below - 1, 0), axis, 0]), below - share),
                    load(&turns[below, axis, 0]), 1 - below + share,
                )
            for column in range(width):
                ray = vec(rays[row, column, 0], rays[row, column, 1], rays[row, column, 2])
                ray = vec(dot(axes[0], ray), dot(axes[1], ray), dot(axes[2], ray))
                pixel = pixel_of(through, along(ray, offset, 1))
                out[row, column, 0], out[row, column, 1] = centre.x + pixel.x, centre.y + pixel.y
    return found
