"""Viola's A-eye, which learns to see its own motion and then to steady its camera, and what the product adds to it."""

from pathlib import Path

from tools.studies.a_eye import tables
from tools.studies.a_eye.experiment import FAR, Plan, experiment
from tools.studies.a_eye.plots import draw
from tools.studies.output import progress

_QUICK = Plan(robots=1, first_phase_s=120, test_moves=200, second_phase_s=180, scenes=(FAR,))


def run(quick: bool, seed: int, out: Path) -> None:
    plan = _QUICK if quick else Plan()
    outcomes = [experiment(each, plan) for each in progress(range(seed, seed + plan.robots), "Training robots")]
    tables.publish_sight(outcomes, out)
    tables.publish_transfer(outcomes, out)
    tables.publish_ladder(outcomes, out)
    draw(outcomes, out / "a-eye.png")
