"""The commands that point the camera."""

import math
from dataclasses import asdict
from typing import Any, Literal

from controller.gaze.binocular import FARTHEST_M, NO_JOINT
from controller.pointing import LONGEST_MOVE_S, MOST_SHIFTS, TARGETS
from controller.stabilizer import Stabilizer
from controller.ui.console.command import Caller, Reply, columns, command, number, one_of
from controller.ui.console.tuning import change
from rtcore.errors import InputError

_FRAMES: dict[str, Literal["world", "base"]] = {"world": "world", "base": "base"}
_NOTABLE_SKEW_DEG = 0.5


def pointing_figures(eye: Stabilizer) -> dict[str, Any]:
    """In degrees, with the newest frame's stamp."""
    last, values = eye.pointer.last, asdict(eye.pointing)
    angles = {name: round(math.degrees(value), 3) for name, value in values.items() if isinstance(value, float)}
    return values | angles | {"stamp": last and last.t}


def vergence_reply(eye: Stabilizer) -> Reply:
    """Angles are in degrees. While it waits, the status's reason says why."""
    now = eye.vergence
    data, text = asdict(now), ""
    if now.distance_m and now.angle is not None and now.skew is not None:
        angle_deg, skew_deg = math.degrees(now.angle), math.degrees(now.skew)
        data |= {"distance_m": round(now.distance_m, 3), "angle": round(angle_deg, 3), "skew": round(skew_deg, 3)}
        where = "far away" if now.distance_m >= FARTHEST_M else f"at {now.distance_m:.3g} m"
        text = f"fixating {where}, by a vergence of {angle_deg:.2f} deg"
        text += f"; the second camera points {skew_deg:.1f} deg above the first" * (abs(skew_deg) > _NOTABLE_SKEW_DEG)
        text += "; the eyes stay as told until verge auto or the next look" * (now.state == "yielding")
    elif now.state == "learning":
        text = f"learning vergence, {now.progress:.0%} of the way"
    elif now.state == "searching":
        text = "the two pictures have not fused yet"
    return Reply(text, data)


def refusal(eye: Stabilizer, otherwise: str = "") -> InputError:
    """Why a call has declined."""
    if eye.kept:
        return InputError(f"it is {eye.status.state} until resume; type resume first")
    if not eye.chain.joints:
        return InputError("this rig has no joints to point with")
    return InputError(otherwise if otherwise and eye.pointer.ready else f"it cannot point yet; it is {eye.status}")


def _done(eye: Stabilizer, accepted: bool, text: str, otherwise: str = "") -> Reply:
    if not accepted:
        raise refusal(eye, otherwise)
    waiting = eye.pointing.state == "waiting"
    return Reply(text + f", once it can; it is {eye.status}" * waiting, pointing_figures(eye))


def _stamp(eye: Stabilizer, word: str) -> float:
    """Zero is the newest frame's, and a negative one counts back from that."""
    stamp, last = number(word, "a stamp", -1e3, 1e10, "s"), eye.pointer.last
    return stamp + last.t if stamp <= 0 and last else stamp


def _pixels(*words: str) -> list[float]:
    return [number(word, "a pixel", -0.5, 10_000, "px") for word in words]


@command("look KIND X Y [STAMP]", one_of(["pixel", *_FRAMES]))
async def look(caller: Caller, kind: str, x: str, y: str, stamp: str = "") -> Reply:
    """Look at a pixel or an angle. KIND is pixel, or else world or base, for so many degrees right and up."""
    eye = caller.supervisor.eye
    if kind == "pixel":
        column, row = _pixels(x, y)
        accepted = eye.look_at_pixel(column, row, _stamp(eye, stamp or "0"))
        unlinked = "that frame is from before it could point, or the eye's map has no link there; type explore"
        return _done(eye, accepted, f"looking at pixel {column:g} {row:g}", unlinked)
    if kind not in _FRAMES or stamp:
        raise InputError("type it as: look pixel X Y [STAMP], or as: look world|base RIGHT UP")
    right, up = number(x, "an azimuth", -360, 360, "deg"), number(y, "an elevation", -90, 90, "deg")
    accepted = eye.look_at_angle(math.radians(right), math.radians(up), _FRAMES[kind])
    return _done(eye, accepted, f"looking {right:g} deg right and {up:g} deg up")


@command("move RIGHT UP [SECONDS]")
async def move(caller: Caller, right: str, up: str, seconds: str = "0.5") -> Reply:
    """Turn the gaze at so many degrees a second. It stops after half a second, or so long, unless told again."""
    eye, lasts_s = caller.supervisor.eye, number(seconds, "the time", 0.01, LONGEST_MOVE_S, "s")
    right_rad_s, up_rad_s = (math.radians(number(word, "a rate", -1000, 1000, "deg/s")) for word in (right, up))
    return _done(eye, eye.move(right_rad_s, up_rad_s, lasts_s), f"moving for {lasts_s:g} s")


@command("verge METRES|far|auto", one_of(["far", "auto"]))
async def verge(caller: Caller, distance: str) -> Reply:
    """Make two eyes meet so far away. With auto they learn to meet at whatever is looked at, by a second camera."""
    eye = caller.supervisor.eye
    if distance == "auto":
        reply = change(caller, {"vergence.auto": True})
        eye.pointer.told_to_verge = False
        return reply
    distance_m = math.inf if distance == "far" else number(distance, "a distance", 0.01, 1000, "m")
    if not eye.binocular.joint:
        raise InputError(NO_JOINT)
    return _done(eye, eye.verge(distance_m), "verging")


@command("recentre")
async def recentre(caller: Caller) -> Reply:
    """Look ahead, and end any look or tracking."""
    eye = caller.supervisor.eye
    return _done(eye, eye.recentre(), "recentring")


@command("track TARGET [X Y [STAMP]]", one_of([*TARGETS, "off", "pixel"]))
async def track(caller: Caller, target: str, x: str = "", y: str = "", stamp: str = "0") -> Reply:
    """Follow something. TARGET is a colour, motion, detections, pixel with its place, or off to stay looking there."""
    eye = caller.supervisor.eye
    if (target == "pixel") != bool(x) or bool(x) != bool(y):
        raise InputError("type it as: track COLOUR|motion|detections|off, or as: track pixel X Y [STAMP]")
    if target == "pixel":
        column, row = _pixels(x, y)
        accepted = eye.track_pixel(column, row, _stamp(eye, stamp))
        return _done(eye, accepted, "tracking the patch", "that place has too little detail, or has left the view")
    eye.track(None if target == "off" else target)
    return _done(eye, True, "not tracking" if target == "off" else f"tracking {target}")


@command("detect STAMP X Y [W H]")
async def detect(caller: Caller, stamp: str, x: str, y: str, width: str = "0", height: str = "") -> Reply:
    """Report what your own detector found. Give its centre and size in pixels, after track detections."""
    eye = caller.supervisor.eye
    used = eye.add_detection(_stamp(eye, stamp), *_pixels(x, y, width, height or width))
    unused = "not used: it needs track detections, and a stamp that is the newest so far and under 2 s old"
    return Reply("used" if used else unused, {"used": used})


@command("explore [SHIFTS] [colours]")
async def explore(caller: Caller, shifts: str = "30", kind: str = "") -> Reply:
    """Practise gaze shifts, to learn the field maps. It moves the camera widely, and recentre stops it."""
    eye = caller.supervisor.eye
    shifts, kind = ("30", shifts) if shifts == "colours" and not kind else (shifts, kind)
    count = round(number(shifts, "the number of shifts", 1, MOST_SHIFTS, "shifts"))
    if kind not in ("", "colours"):
        raise InputError("type it as: explore [SHIFTS] [colours]")
    return _done(eye, eye.explore(count, bool(kind)), f"exploring for {count} shifts")


@command("maps")
async def maps(caller: Caller) -> Reply:
    """Show how much of the field maps has been learnt."""
    pointer = caller.supervisor.eye.pointer
    with pointer.lock:
        if not pointer.sight:
            raise InputError("there are no maps until the first frame has come")
        figures, trials = pointer.sight.maps.figures(), pointer.explorer.trials[:] if pointer.explorer else []
    parts = {"links": "links", "linked_fields": "linked", "known_fields": "usable", "most_usage": "most used"}
    rows = [[name, *(f"{figures[f'{name}_{part}']:g}" for part in parts)] for name in ("eye", "head")]
    text = columns([[f"{figures['fields']:g} fields", *parts.values()], *rows])
    if recent := trials[-10:]:
        figures |= {"shifts": len(trials), "recent_steps": sum(trial.steps for trial in recent) / len(recent)}
        text += (
            f"\nexplored for {len(trials)} shifts; the last {len(recent)} took {figures['recent_steps']:g} steps each"
        )
    return Reply(text, figures)
