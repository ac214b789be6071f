"""Active efficient coding: vergence and pursuit, learnt by one agent from how well it can encode its pictures."""

from functools import partial
from pathlib import Path

from tools.studies.efficient_coding import tables
from tools.studies.efficient_coding.head import KNOCKS_DEG, Head
from tools.studies.efficient_coding.learning import Unrewarded, examine, live_and_learn
from tools.studies.efficient_coding.plots import draw_bases, draw_curves
from tools.studies.efficient_coding.tasks import PURSUIT, VERGENCE, vergence_trial
from tools.studies.output import progress

_AGES, _QUICK_AGES = (0, 120, 240, 480, 960, 2400, 9600, 36_000), (0, 240, 960, 4800)


def run(quick: bool, seed: int, out: Path) -> None:
    runs, ages, trials, final_trials = (1, _QUICK_AGES, 6, 24) if quick else (3, _AGES, 15, 90)
    lives = {}
    for task in VERGENCE, PURSUIT:
        seeds = progress(range(seed, seed + runs), f"Learning {task.name}")
        lives[task.name] = some = [live_and_learn(task, each, ages, trials, final_trials) for each in seeds]
        controls = (live_and_learn(task, seed + n, ages[-1:], 0, trials, Unrewarded) for n in range(runs))
        others = {"Noise for a reward": [life.tests[-1] for life in controls]}
        if task is VERGENCE:
            scouting = partial(vergence_trial, scouting=True)
            others["With scouts"] = [examine(scouting, it.agent, seed + n, final_trials) for n, it in enumerate(some)]
        tables.publish_lives(some, others, out)

    head = Head(seed)
    head.grow(35 if quick else 120)
    knocks = list(({"none": (0, 0, 0)} | KNOCKS_DEG).items())
    spells = [head.test(name, 3 if quick else 24, knock) for name, knock in progress(knocks, "On the head")]
    tables.publish_head(spells, head.ready_s, out)
    draw_curves(lives, spells[1:], out / "efficient-coding.png")
    draw_bases([some[0] for some in lives.values()], out / "bases.png")
    if quick:
        print("A quick run has too few trials for its verdicts to say much.")
