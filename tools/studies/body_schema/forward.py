"""The paper's first experiment: online LWPR against an offline network, on the bare arm."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tools.studies.body_schema.lwpr import Settings
from tools.studies.body_schema.models import Network, Online, record
from tools.studies.body_schema.spread import spread
from tools.studies.output import publish_table

TRAINING_S, TEST_S = 15, 15
NETWORK, LWPR = "network, 6 units", "LWPR, width 0.3"
_OTHER_CYCLES = (1.3, 1.7)  # much the same angles and rates, in combinations that training never met


class Errors(NamedTuple):
    training: float
    test: float
    other_path: float


PUBLISHED = {"network": (0.000090, 0.000098), "LWPR": (0.000123, 0.000191)}  # training and test


def compare(seed: int) -> dict[str, Errors]:
    """Each learner comes in two sizes, because the paper gives neither's and the ratio depends on both."""
    training, test_s = record(seed, 0, TRAINING_S), (TRAINING_S, TRAINING_S + TEST_S)
    recordings = training, record(seed, *test_s), record(seed, *test_s, cycles=_OTHER_CYCLES)
    models: dict[str, Network | Online] = {
        NETWORK: Network(training, seed),
        LWPR: Online(training, Settings()).learn(training),
        "network, 20 units": Network(training, seed, units=20),
        "LWPR, width 0.15": Online(training, Settings(width=0.15)).learn(training),
        "LWPR, untrained": Online(training, Settings()),
    }
    return {name: Errors(*map(model.error, recordings)) for name, model in models.items()}


def _row(name: str, runs: Sequence[dict[str, Errors]]) -> list[str]:
    training, test, other_path = zip(*(run[name] for run in runs), strict=True)
    ratios = [run[name].test / run[NETWORK].test for run in runs]
    return [name, spread(training), spread(test), spread(ratios, ".2g"), spread(other_path, ".2f")]


def publish(runs: Sequence[dict[str, Errors]], out: Path) -> None:
    published = [
        [f"published {name}", f"{training:.2e}", f"{test:.2e}", f"{test / PUBLISHED['network'][1]:.2g}", ""]
        for name, (training, test) in PUBLISHED.items()
    ]
    title = "The bare arm: squared error over the variance. The paper's squared errors have no stated unit."
    headings = "", "training", "test", "test over the network's", "another path"
    publish_table(out / "forward.csv", title, headings, [*published, *(_row(name, runs) for name in runs[0])])
