"""Decides which gaze behaviour has the camera. The newest request does, and it keeps it until the next."""

import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from controller.gaze.body import Body
from controller.gaze.explorer import Explorer
from controller.gaze.finders import Finder
from controller.gaze.review import review_saccade, review_shares
from controller.gaze.shifts import direction_at
from controller.gaze.sight import Sight
from controller.gaze.tracker import Box, Tracker
from controller.gaze.view import Seen, Watch
from controller.gaze.wishes import Wishes
from controller.learning.model import Array
from controller.learning.rotations import optical_axes
from controller.parameters import Settings
from controller.targets.graph import Patch
from controller.targets.spot import Spot
from rtcore.core import Core
from rtcore.errors import InputError
from rtcore.orders import Activity, Want
from rtcore.rig import Chain
from rtcore.sight import angles_of

State = Literal["idle", "waiting", "moving", "looking", "searching", "tracking", "lost", "exploring", "unreachable"]
OLDEST_PIXEL_S, OLDEST_DETECTION_S, EARLIEST_S = 10.0, 2.0, 0.3
NEAREST = 2.0  # baselines over the distance at which eyes may be told to meet
SHORT_RAD = math.radians(3)
_LEEWAY_S = 0.05  # for the time that a call takes to arrive


@dataclass(frozen=True)
class Pointing:
    """Angles are to the right and up, and None until the joints have been learnt."""

    state: State
    reason: str = ""
    azimuth: float | None = None
    elevation: float | None = None
    base_azimuth: float | None = None
    base_elevation: float | None = None


class Pointer:
    """Hold `lock` around every call that changes something, but for `let_go`."""

    def __init__(self, chain: Chain, core: Core, orders: Any, settings: Settings, order: Callable[..., None]) -> None:
        self._chain, self._core, self._orders, self._settings = chain, core, orders, settings
        self._send = Wishes(order)
        self.lock = threading.RLock()
        self.sight: Sight | None = None
        self.last: Seen | None = None
        self.explorer: Explorer | None = None  # the latest, even once it has ended
        self._tracker: Tracker | None = None
        self._watch: Watch[Any] | None = None
        self._exploring = 0  # how many shifts are wanted
        self._deferred: Callable[[Sight], object] | None = None
        self._ready_s, self._north, self._note = math.inf, np.zeros(3), ""
        self.told_to_verge = False

    def begin(self, size: tuple[int, int] | None, stored: Mapping[str, Any]) -> None:
        """With another rig. What is being tracked, or is yet to be looked at, still is."""
        self.sight = size and Sight(self._chain, self._core, self._orders, self._settings, self._send, size, stored)
        self._ready_s, self._north = math.inf, np.zeros(3)
        self.let_go(self._deferred)

    def recalibrated(self) -> None:
        """Start the maps afresh. A look stays where it is on the base."""
        assert self.sight
        size = self.sight.view.size
        self.sight = Sight(self._chain, self._core, self._orders, self._settings, self._send, size, {})
        self._watch, self._exploring, self._ready_s = None, 0, math.inf

    def let_go(self, deferred: Callable[[Sight], object] | None = None) -> None:
        """End a look, a move or an exploration. Tracking goes on once it can."""
        with self.lock:
            self._watch, self._exploring, self._deferred = None, 0, deferred
            if self._send.want != Want.NOTHING:
                self._send(want=Want.NOTHING)

    @property
    def ready(self) -> Sight | None:
        now, orders = self._core.history.latest(), self._orders
        able = now is not None and now["activity"] > Activity.CALIBRATE and now["t"] >= self._ready_s
        return self.sight if able and orders["joints_known"] and not orders["keep"] else None

    def _take_over(self) -> None:
        self._tracker = self._watch = self._deferred = None
        self._exploring, self._note, self.told_to_verge = 0, "", False

    def _stop_gliding(self) -> None:
        """For a behaviour that may be long in sending a wish of its own."""
        if self._send.want in (Want.RATE, Want.PURSUIT):
            self._send(want=Want.RATE)

    def _start(self, watch: Watch[Any]) -> None:
        self._watch = watch
        next(watch)

    def when_ready(self, action: Callable[[Sight], object]) -> bool:
        if self._orders["keep"] or not self._chain.joints:
            return False
        self._take_over()
        if sight := self.ready:
            action(sight)
        else:
            self.let_go(action)
        return True

    def _age_s(self, t: float) -> float:
        return float(self._core.history.latest()["t"] - t)

    def _knows_frame(self, sight: Sight, t: float) -> bool:
        """Whether the camera's attitude was known when the frame with this stamp was exposed."""
        return sight.view.exposed_s(t) >= self._ready_s

    def _check_pixel(self, x: float, y: float) -> None:
        if self.last:
            height, width = self.last.image.shape[:2]
            if not (-0.5 <= x <= width and -0.5 <= y <= height):
                raise InputError(f"the pixel ({x:g}, {y:g}) is not in the {width}x{height} frame")

    def _checked(self, x: float, y: float, t: float | None) -> tuple[Sight, Seen, float] | None:
        self._check_pixel(x, y)
        if not (self.last and (sight := self.ready)):
            return None
        if t is None and not -EARLIEST_S < self._age_s(self.last.t) < OLDEST_PIXEL_S:
            return None
        t = self.last.t if t is None else t
        if not -EARLIEST_S < self._age_s(t) < OLDEST_PIXEL_S:
            age = f"{self._age_s(t):.4g} s old"
            raise InputError(f"the frame stamped {t:.3f} is {age}, and must be from the last {OLDEST_PIXEL_S:g} s")
        return (sight, self.last, t) if self._knows_frame(sight, t) else None

    def look_at_pixel(self, x: float, y: float, t: float | None) -> bool:
        if not (found := self._checked(x, y, t)):
            return False
        (sight, last, t), pixel = found, np.array([x, y], float)
        if not (shift := sight.shifter.to_point(t, sight.view.point(pixel))):
            return False
        self._take_over()
        pixel = pixel if t == last.t else sight.view.carried(pixel, t, last.t)[0]
        if sight.maps.blended and sight.view.shows(pixel) and not sight.view.record(last.t)["saccading"]:
            self._start(review_saccade(sight, shift, last, pixel))
        return True

    def look_at_angle(self, azimuth: float, elevation: float, on_base: bool) -> bool:
        def look(sight: Sight) -> None:
            body, up = sight.shifter.body(), self._core.history.latest()["up"]
            axes = (body.forward, body.up) if on_base else (self._north, up)
            shift = sight.shifter.to_direction(direction_at(azimuth, elevation, *axes))
            if shift.shares:
                self._start(review_shares(sight, shift))

        return self.when_ready(look)

    def move(self, azimuth_rate: float, elevation_rate: float, seconds: float) -> bool:
        if not self.ready:
            return False
        # A joystick at rest is no reason to stop doing something else.
        moving = self._send.want == Want.RATE and not (self._tracker or self._exploring or self._deferred)
        if azimuth_rate or elevation_rate or moving:
            self._take_over()
            self._send(want=Want.RATE, place=(azimuth_rate, elevation_rate, 0), lasts_s=seconds)
        return True

    def track(self, name: str, finder: Finder | None) -> Tracker:
        self.stop()
        self._take_over()
        self._stop_gliding()
        self._tracker = Tracker(name, finder)
        return self._tracker

    def verge(self, distance_m: float) -> bool:
        if not self._orders["keep"]:
            self._send.order(nearness=min(float(self._settings["look.baseline"]) / 1000 / distance_m, NEAREST))
            self.told_to_verge = True
        return not self._orders["keep"]

    def converge(self, nearness: float, dead_band: float, stride: float) -> bool:
        """Make for this nearness, by a stride at most. False if `verge` has the joint, as until the next look."""
        if self.told_to_verge or not self.ready:
            return False
        now = float(self._orders["nearness"])
        if abs(way := min(nearness, NEAREST) - now) > dead_band:
            self._send.order(nearness=now + min(max(way, -stride), stride))
        return True

    def stop(self) -> None:
        """End tracking or exploring, and stay looking there."""
        if self._tracker or self._exploring or self._deferred:
            if self._send.want != Want.NOTHING:
                self._send(want=Want.RATE)
            self._take_over()

    def track_pixel(self, x: float, y: float, t: float | None) -> bool:
        if not (found := self._checked(x, y, t)):
            return False
        sight, last, t = found
        pixel = sight.view.carried(np.array([x, y], float), t, last.t)[0]
        if not sight.view.shows(pixel) or not (patch := Patch(last.image, *pixel)).distinct:
            return False
        self.track("a patch", patch).observe(sight, last.t, Spot(pixel[0], pixel[1], 0, 0, 1))
        return True

    def add_detection(self, t: float, spot: Spot) -> bool:
        self._check_pixel(spot.x, spot.y)
        sight, tracker = self.ready, self._tracker
        if not (sight and tracker and tracker.name == "detections" and self._knows_frame(sight, t)):
            return False
        taken = -EARLIEST_S < self._age_s(t) <= OLDEST_DETECTION_S + _LEEWAY_S and tracker.observe(sight, t, spot)
        if taken:
            tracker.steer(sight)
        return taken

    def explore(self, shifts: int, by_colour: bool, seed: int) -> bool:
        def begin(sight: Sight) -> None:
            self._stop_gliding()
            self.explorer, self._exploring = Explorer(sight, by_colour, seed), shifts
            self._start(self._exploration(sight, self.explorer, shifts))

        return self.when_ready(begin)

    def _exploration(self, sight: Sight, explorer: Explorer, shifts: int) -> Watch[None]:
        trouble = yield from explorer.run(shifts)
        self._exploring, self._note = 0, trouble and f"stopped exploring, as {trouble}"
        sight.shifter.to_centre()

    @property
    def tracked(self) -> str | None:
        return tracker.name if (tracker := self._tracker) else None

    def target_box(self, t: float) -> Box | None:
        return self._tracker.box(self.sight, t) if self._tracker and self.sight else None

    def see(self, seen: Seen) -> None:
        self.last, now = seen, self._core.history.latest()
        if not (self.sight and self._orders["joints_known"]):
            self._ready_s = math.inf
            # A rig without joints never points, but its frames still tell their attitude.
            if not (self._chain.joints or self._north.any()) and self._orders["gyro_known"]:
                self._north = optical_axes(now["camera"][None])[0]
        elif not now["t"] >= self._ready_s and now["activity"] > Activity.CALIBRATE:
            self._ready_s = float(now["t"])
            self._north = self._north if self._north.any() else Body(self._chain, self._orders, now).forward
            self.sight.prepare()
        if not (sight := self.ready):
            if self._tracker:
                self._tracker.suspend(float(now["t"]))
            return
        if action := self._deferred:
            self._deferred = None
            action(sight)
        elif self._tracker and self._knows_frame(sight, seen.t):
            self._tracker.search(sight, seen)
            self._tracker.steer(sight)
            if self._tracker.is_over:
                self._tracker, self._note = None, "gave up on the patch"
        elif self._watch:
            try:
                self._watch.send(seen)
            except StopIteration:
                self._watch = None
        # While it points, the maps are kept fresh here, so that no look waits for that and recordings show them.
        if self._send.want != Want.NOTHING:
            sight.maps.refresh()

    def state(self, now: Any) -> tuple[State, str]:
        """It takes no lock, as it only reads."""
        tracker, explorer, wish = self._tracker, self.explorer, self._send
        if self._deferred or ((tracker or self._exploring) and not self.ready):
            return "waiting", ""
        if self._exploring and explorer:
            return "exploring", "exploring"
        if tracker and tracker.state != "tracking":
            searching = (
                f"gave up on {tracker.name}, and watching for more"
                if tracker.gave_up
                else f"watching for {tracker.name}"
            )
            return tracker.state, f"lost {tracker.name}, and holding there" if tracker.state == "lost" else searching
        if now is None:
            return "idle", ""
        taken = now["wish"] == wish.number
        if taken and now["looking"] and now["activity"] <= Activity.CALIBRATE:
            return "waiting", ""
        # A neck may go on creeping towards what it will never reach.
        short = now["looking"] and not now["busy"] and now["miss_rad"] > SHORT_RAD
        if (now["blocked"] or short) and (taken or tracker):
            return "unreachable", f"{'the target' if tracker else 'the look'} is out of reach"
        if tracker:
            return "tracking", f"tracking {tracker.name}"
        if now["busy"] or not (taken or wish.want == Want.NOTHING):
            return "moving", self._note
        return "looking" if now["looking"] else "idle", self._note

    def world_axes(self) -> Array | None:
        """Rows for right, down and ahead at azimuth 0, once there is one. It takes no lock, as it only reads."""
        north = self._north
        if not (north.any() and self._orders["joints_known" if self._chain.joints else "gyro_known"]):
            return None
        down = -self._core.history.latest()["up"]
        ahead = north - down * (north @ down)
        ahead /= math.hypot(*ahead)
        return np.array([np.cross(down, ahead), down, ahead])

    def describe(self) -> Pointing:
        now = self._core.history.latest()
        if not (self._north.any() and self._orders["joints_known"]):
            return Pointing(*self.state(now))
        body, sight = Body(self._chain, self._orders, now), optical_axes(now["camera"][None])[0]
        return Pointing(
            *self.state(now), *angles_of(sight, self._north, now["up"]), *angles_of(sight, body.forward, body.up)
        )
