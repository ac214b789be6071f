"""The enactive-self paper's experiments: an arm learns its forward model, takes up a tool, and babbles."""

from pathlib import Path

from tools.studies.body_schema import babbling, forward, length, tool
from tools.studies.body_schema.plots import Results, draw
from tools.studies.output import progress


def run(quick: bool, seed: int, out: Path) -> None:
    seeds = range(seed, seed + (1 if quick else 10))
    exams_s = (0, 4, 8, tool.PUBLISHED_S) if quick else (0, 2, 4, 8, tool.PUBLISHED_S, 30, 45)
    print("Everything is simulated." + ("" if quick else f" Figures are the median and range of {len(seeds)} seeds."))
    results = Results(
        [forward.compare(each) for each in progress(seeds, "The bare arm")],
        [tool.adapt(each, exams_s) for each in progress(seeds, "The tool")],
        [length.track(each) for each in progress(seeds, "The tool's length")],
        [babbling.babble(each) for each in progress(seeds, "Babbling")],
    )
    forward.publish(results.errors, out)
    tool.publish(results.adaptations, out)
    length.publish(results.trackings, out)
    babbling.publish(results.misses, out)
    draw(results, seed, out / "body-schema.png")
