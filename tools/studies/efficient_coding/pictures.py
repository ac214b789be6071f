"""What the posters show. Training and testing share no picture, and the test has kinds that training never sees."""

from collections.abc import Callable
from pathlib import Path
from string import ascii_letters

import cv2
import numpy as np

from boards.sim.arrays import Image
from boards.sim.landscape import fractal

PHOTOS = Path(__file__).parents[4] / "shared" / "data" / "scenes"
_SIDE = 256

Painter = Callable[[np.random.Generator], Image]


def _colour(rng: np.random.Generator) -> list[float]:
    return list(rng.uniform(40, 215) + rng.uniform(-30, 30, 3))


def _blank(rng: np.random.Generator) -> Image:
    return np.full((_SIDE, _SIDE, 3), _colour(rng), np.uint8)


def leaves(rng: np.random.Generator) -> Image:
    """Discs that cover one another, with the spread of sizes that gives a natural picture's spectrum."""
    picture = _blank(rng)
    for radius in np.minimum(4 / np.sqrt(rng.random(900)), 60):
        cv2.circle(picture, rng.integers(_SIDE, size=2).tolist(), round(radius), _colour(rng), -1, cv2.LINE_AA)
    return picture


def clouds(rng: np.random.Generator) -> Image:
    shade = rng.uniform(20, 50) * fractal(rng, (_SIDE, _SIDE), 100, rng.uniform(0.9, 1.5))
    return np.asarray(np.clip(_blank(rng) + shade[..., None], 0, 255), np.uint8)


def boxes(rng: np.random.Generator) -> Image:
    picture = _blank(rng)
    for size in np.sort(rng.uniform(8, 90, 120))[::-1]:
        box = rng.uniform(0, _SIDE, 2).tolist(), (size, size * rng.uniform(0.2, 1)), rng.choice([0.0, 90, 20, -35])
        cv2.fillConvexPoly(picture, np.rint(cv2.boxPoints(box)).astype(np.int32), _colour(rng), cv2.LINE_AA)
    return picture


def lettering(rng: np.random.Generator) -> Image:
    picture, scale = np.full((_SIDE, _SIDE, 3), 225, np.uint8), rng.uniform(0.7, 1.4)
    for row in range(15, _SIDE + 15, round(30 * scale)):
        line = "".join(rng.choice(list(ascii_letters + "   "), 30))
        cv2.putText(picture, line, (-int(rng.integers(20)), row), cv2.FONT_HERSHEY_SIMPLEX, scale, (30, 30, 30), 2)
    return picture


def _photograph(paths: list[Path]) -> Painter:
    panoramas = [np.asarray(cv2.imread(str(path)), np.uint8) for path in paths]

    def paint(rng: np.random.Generator) -> Image:
        """A part from about the horizon, however bare."""
        panorama = panoramas[rng.integers(len(panoramas))]
        side = len(panorama) // 4
        top, left = round(rng.uniform(1.2, 2) * side), rng.integers(panorama.shape[1] - side)
        return panorama[top : top + side, left : left + side]

    return paint


TRAINING: dict[str, Painter] = {"leaves": leaves, "clouds": clouds}


def for_testing() -> dict[str, Painter]:
    """With photographs, where the recorded data is at hand."""
    photos = sorted(PHOTOS.glob("*.jpg"))
    return {"boxes": boxes, "lettering": lettering} | ({"photographs": _photograph(photos)} if photos else {})
