"""The sightings that have not been learnt from yet, and the gate that decides whether they may be."""

import math
from collections import deque
from itertools import islice

import numpy as np

from controller.learning.window import RUN_IN_S, Motions, Sighting, Window
from rtcore.history import History
from rtcore.rig import Chain

FEWEST_FRAMES = 12
LONGEST_S = 10.0
SATURATED_RAD_S = math.radians(150)
VIEW_FRAMES = 20


class Backlog:
    def __init__(self, chain: Chain, history: History, height_px: int) -> None:
        self._chain, self._history, self._height_px = chain, history, height_px
        self._sightings: deque[Sighting] = deque()
        self._view: deque[bool] = deque(maxlen=VIEW_FRAMES)
        self.elapsed_s = 0.0  # of frames; it stands still while none come
        self.brightness = 0.0

    def add(self, sighting: Sighting) -> None:
        if self._sightings:
            self.elapsed_s += min(sighting.t - self._sightings[-1].t, 0.25)
        self._sightings.append(sighting)
        if not sighting.saccading:
            self._view.append(sighting.trusted)
        self.brightness = sighting.slip.brightness
        while self._sightings[0].t < sighting.t - LONGEST_S:
            self._sightings.popleft()

    def clear(self) -> None:
        self._sightings.clear()

    @property
    def span_s(self) -> float:
        return self._sightings[-1].t - self._sightings[0].t if self._sightings else 0.0

    @property
    def view_is_good(self) -> bool:
        return 2 * sum(self._view) >= len(self._view)

    def take(self, lead_s: float, shortest_s: float, babbled: bool = False) -> Window | None:
        """A window of the sightings that are `lead_s` behind the gyro, or None if that time was not sound."""
        sightings = self._ready(lead_s)
        self._sightings = deque(islice(self._sightings, len(sightings), None))
        return self._window(sightings, lead_s, shortest_s, babbled)

    def latest(self, lead_s: float, longest_s: float) -> Window | None:
        """The same for only the newest sightings, which stay."""
        ready = self._ready(lead_s)
        newest = [each for each in ready if each.t > ready[-1].t - longest_s]
        return self._window(max(newest, ready[-FEWEST_FRAMES - 1 :], key=len), lead_s, 0, babbled=True)

    def _ready(self, lead_s: float) -> list[Sighting]:
        ready_s = self._history.latest()["gyro_t"] - lead_s
        return [sighting for sighting in self._sightings if sighting.t < ready_s]

    def _window(self, sightings: list[Sighting], lead_s: float, shortest_s: float, babbled: bool) -> Window | None:
        if not sightings:
            return None
        records = self._history.between(sightings[0].t - RUN_IN_S - max(lead_s, 0.3), math.inf)
        records = records[np.flatnonzero(np.append(0, records["gyro_whole"]) == 0)[-1] :]
        sightings = [sighting for sighting in sightings if len(records) and sighting.t > records["t"][0] + RUN_IN_S]
        trusted = sum(sighting.usable for sighting in sightings[1:])
        if trusted < max(FEWEST_FRAMES, len(sightings) / 2) or sightings[-1].t - sightings[0].t < shortest_s:
            return None
        count = len(self._chain.joints)
        # The servo model has no top speed, so it is wrong wherever a real servo may have met its own.
        strides = np.diff(records[::8]["shaft"][:, :count], axis=0) / np.diff(records[::8]["t"])[:, None]
        if not babbled and np.abs(strides[records[8::8]["saccading"] == 0]).max(initial=0) > SATURATED_RAD_S:
            return None
        return Window(self._chain, sightings, Motions.from_records(records, count), self._height_px, babbled)
