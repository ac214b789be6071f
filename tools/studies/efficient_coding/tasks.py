"""Vergence and pursuit: the pairs of pictures that each learns from, and its trials, in which the eyes really move."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boards.sim import Poster, Shot
from controller.coding.agent import Agent
from controller.coding.fusion import fuse
from controller.coding.retina import MIDDLE, Pair
from controller.learning.model import Array
from tools.studies.efficient_coding.booth import NEAREST_M, Booth, any_depth_m, any_poster, vergence_for
from tools.studies.efficient_coding.pictures import Painter

FPS, FRAMES, LAST_FRAMES = 30, 15, 5
SPEEDS_DEG_S = 5, 40

Rng = np.random.Generator


class Task(NamedTuple):
    name: str
    unit: str
    bar: float
    upright: float
    lesson: Callable[[Booth, Painter, Rng], Pair]
    trial: Callable[[Agent, Booth, Painter, Rng], Array]  # the error in each frame


def _stereo_lesson(booth: Booth, paint: Painter, rng: Rng) -> Pair:
    """The eyes are set for one depth, and the poster is at another."""
    booth.rig.hold_up(any_poster(paint, rng))
    left = booth.shot()
    return Pair(booth.see(left), booth.see(booth.rig.second_shot(left, vergence_for(any_depth_m(rng)))))


def vergence_trial(agent: Agent, booth: Booth, paint: Painter, rng: Rng, scouting: bool = False) -> Array:
    """In pixels. Each frame brings one action of the policy, or with `scouting` what the controller makes of it."""
    rig, poster, vergence, errors = booth.rig, any_poster(paint, rng), vergence_for(any_depth_m(rng)), []
    rig.hold_up(poster)
    left = booth.see(booth.shot())
    for _ in range(FRAMES):
        shot = booth.shot()
        second = rig.second_shot(shot, vergence)
        errors.append(abs(rig.miss_px(shot, second, poster.distance_m)[0]))
        pair = Pair(left, booth.see(second))
        if scouting:
            span_px = (vergence - 2 * vergence_for(NEAREST_M)) * booth.focal_px, vergence * booth.focal_px
            move_px = fuse(agent, pair, MIDDLE, span_px, rng).shift_px
        else:
            move_px = agent.policy.act(agent.sense(pair))
        vergence = min(max(vergence - move_px[0] / booth.focal_px, 0), math.radians(45))
    return np.array(errors)


def _any_stride_rad(rng: Rng) -> Array:
    """How far right and down a target goes in one frame."""
    heading = rng.uniform(0, math.tau)
    size_rad = math.radians(rng.uniform(*SPEEDS_DEG_S)) / FPS
    return np.array([size_rad * math.cos(heading), size_rad * math.sin(heading)])


def _placed(poster: Poster, place_rad: Array) -> Poster:
    right_deg, down_deg = np.degrees(place_rad)
    return replace(poster, left_deg=-right_deg, up_deg=-down_deg)


def _motion_lesson(booth: Booth, paint: Painter, rng: Rng) -> Pair:
    """The eye turns at one velocity, and the poster moves at another."""
    poster = any_poster(paint, rng)
    booth.rig.hold_up(poster)
    before = booth.see(booth.shot())
    booth.rig.hold_up(_placed(poster, _any_stride_rad(rng)))
    return Pair(before, booth.see(booth.shot(_any_stride_rad(rng))))


def _middle_px(booth: Booth, poster: Poster, shot: Shot) -> Array:
    elevation = math.atan(math.tan(math.radians(poster.up_deg)) * math.cos(math.radians(poster.left_deg)))
    return np.array(booth.rig.truth.pixel_of(poster.left_deg, math.degrees(elevation), shot) or (1e3, 1e3))


def pursuit_trial(agent: Agent, booth: Booth, paint: Painter, rng: Rng) -> Array:
    """The slip of the poster's middle, in percent of that for a still eye. An action changes the eye's velocity."""
    poster, stride = any_poster(paint, rng), _any_stride_rad(rng)
    start = -stride * FRAMES / 2
    gaze, velocity, before, path_px = start, np.zeros(2), None, []
    for frame in range(FRAMES + 1):
        booth.rig.hold_up(moved := _placed(poster, start + frame * stride))
        seen = booth.see(shot := booth.shot(gaze))
        path_px.append(_middle_px(booth, moved, shot))
        if before:
            velocity = velocity + agent.policy.act(agent.sense(Pair(before, seen))) / booth.focal_px
        gaze, before = gaze + velocity, seen
    slips_px = np.linalg.norm(np.diff(path_px, axis=0), axis=1)
    return np.asarray(100 * slips_px / slips_px[0])


VERGENCE = Task("vergence", "error, px", 1, 0.4, _stereo_lesson, vergence_trial)
PURSUIT = Task("pursuit", "slip left, %", 10, 1, _motion_lesson, pursuit_trial)
