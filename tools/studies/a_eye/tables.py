"""Our figures beside the published ones. Each is the mean and s.d. over the robots."""

from collections.abc import Sequence
from pathlib import Path

from tools.studies.a_eye.experiment import Outcome
from tools.studies.a_eye.ladder import PAPER
from tools.studies.output import mean_and_sd, publish_table

PUBLISHED_PERCENT = {"learnt": 85, "hand-wired": 95}
PUBLISHED_DRIFT_DEG = 5


def publish_sight(outcomes: Sequence[Outcome], out: Path) -> None:
    rows = []
    for name in outcomes[0].sight.scores_percent:
        ours = [mean_and_sd([each.sight.scores_percent[name][test] for each in outcomes], 1) for test in range(2)]
        rows.append([name, str(PUBLISHED_PERCENT.get(name, "")), *ours])
    headings = "detector", "published", "chess moves", "moves of any size"
    publish_table(out / "velocity-map.csv", "Moves seen rightly, %", headings, rows)


def publish_transfer(outcomes: Sequence[Outcome], out: Path) -> None:
    scenes, last_s = outcomes[0].courses, len(next(iter(outcomes[0].courses.values()))) - 1
    rows = [
        [f"{time_s} s", *(mean_and_sd([each.error_percent(scene)[time_s] for each in outcomes], 0) for scene in scenes)]
        for time_s in sorted({0, 30, 60, 120, last_s})
        if time_s <= last_s
    ]
    publish_table(out / "transfer.csv", "The transfer function's error, %", ["trained for", *scenes], rows)


def publish_ladder(outcomes: Sequence[Outcome], out: Path) -> None:
    scenes, rows = outcomes[0].scores, []
    for rung in next(iter(scenes.values())):
        rows.append([rung, str(PUBLISHED_DRIFT_DEG) if rung == PAPER else ""])
        for scene in scenes:
            shakes_deg, drifts_deg = zip(*(each.scores[scene][rung] for each in outcomes), strict=True)
            rows[-1] += mean_and_sd(drifts_deg, 1), mean_and_sd(shakes_deg, 3)
    headings = ["system", "published drift", *(f"{what}, {scene}" for scene in scenes for what in ("drift", "shake"))]
    publish_table(out / "ladder.csv", "Drift in a minute, and shake above 0.5 Hz, in degrees", headings, rows)
