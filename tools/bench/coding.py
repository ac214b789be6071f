"""Matching pursuit beside scikit-learn's sparse_encode, and the whole two-scale step."""

import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice

import numpy as np

from controller.coding.agent import Agent, newborn
from controller.coding.dictionary import COEFFICIENTS
from controller.coding.practice import Practice
from controller.coding.retina import MIDDLE, SCALES, Pair, Retina
from controller.learning.model import Array
from rtcore.sparse import pursue
from tools.bench.report import microseconds, print_table, print_verdict
from tools.studies.efficient_coding.booth import Booth
from tools.studies.efficient_coding.pictures import TRAINING
from tools.studies.efficient_coding.tasks import VERGENCE

BAR_TIMES, BAR_STEP_S = 5, 2e-3
_PAIRS, _ROUNDS = 40, 5


def _ours(patches: Array, bases: Array, gram: Array) -> Array:
    """Written out as a dense code, as the peer's is."""
    chosen, weights = pursue(patches @ bases.T, gram, COEFFICIENTS)
    code = np.zeros((len(patches), len(bases)), np.float32)
    np.add.at(code, (np.arange(len(patches))[:, None], chosen), weights)
    return code


def _coders(bases: Array, sample: Array) -> dict[str, Callable[[Array], Array]]:
    """Each is given the Gram matrix, which changes only with the dictionary."""
    from sklearn.decomposition import sparse_encode

    gram = bases @ bases.T
    peer = partial(sparse_encode, dictionary=bases, gram=gram, n_nonzero_coefs=COEFFICIENTS, check_input=False)
    level = float(np.quantile(np.abs(sample @ bases.T), 1 - COEFFICIENTS / len(bases)))
    return {
        "matching pursuit, ours": partial(_ours, bases=bases, gram=gram),
        "sparse_encode, omp": partial(peer, algorithm="omp"),
        "sparse_encode, lars": partial(peer, algorithm="lars"),
        "sparse_encode, threshold": partial(peer, algorithm="threshold", alpha=level),
    }


def _timed_s(call: Callable[[], object]) -> float:
    start_s = time.perf_counter()
    call()
    return time.perf_counter() - start_s


def _compare(bases: Array, windows: list[Array]) -> None:
    coders = _coders(bases, np.vstack(windows))
    # The coders take turns, so that a busy spell slows all alike.
    rounds_s = [[_timed_s(partial(coder, each)) for coder in coders.values()] for each in windows * _ROUNDS]
    times_s, rows = [statistics.median(each) for each in zip(*rounds_s, strict=True)], []
    for (name, coder), time_s in zip(coders.items(), times_s, strict=True):
        patches, code = np.vstack(windows), np.vstack([coder(each) for each in windows])
        lost = np.square(patches - code @ bases).sum() / np.square(patches).sum()
        rows.append([name, *microseconds(time_s), f"{np.count_nonzero(code) / len(code):.2f}", f"{100 * lost:.1f}"])
    headings = ["", "µs a window", "coefficients a patch", "energy lost, %"]
    print_table("81 patches of 128 values, in a learnt dictionary of 288 bases", headings, rows)
    ours_s, *fitting_s, threshold_s = times_s
    times, bar = min(fitting_s) / ours_s, f"{BAR_TIMES} times as fast as sparse_encode, at {COEFFICIENTS} a patch"
    print_verdict(bar, f"{times:.1f} times its faster way", times >= BAR_TIMES)
    print(f"It is {threshold_s / ours_s:.1f} times as fast as a threshold, which fits nothing and keeps no set count.")


def _time_steps(agent: Agent, practice: Practice, pairs: list[Pair], frame: Array) -> None:
    """Means, since only some steps update a dictionary or the policy."""

    def step(pair: Pair, learn: bool = False) -> object:
        return agent.policy.act(agent.sense(pair, learn=learn))

    ways: dict[str, Callable[[Pair], object]] = {
        "cut, encode and act": step,
        "and adapt both dictionaries": partial(step, learn=True),
        "and prepare two 320x240 frames": lambda _: step(Pair(Retina(frame), Retina(frame)), learn=True),
    }
    times_s = {
        name: statistics.mean(_timed_s(partial(way, pair)) for pair in pairs * _ROUNDS) for name, way in ways.items()
    }
    times_s["a step of rehearsal, with all its learning"] = _timed_s(partial(practice.rehearse, 2000)) / 2000
    print_table("One step at two scales", ["", "µs"], [[name, *microseconds(each)] for name, each in times_s.items()])
    slowest_s = max(times_s.values())
    print_verdict("a two-scale step under 2 ms", f"{slowest_s * 1e3:.2f} ms for the slowest", slowest_s < BAR_STEP_S)


def run() -> None:
    rng, booth = np.random.default_rng(0), Booth(0, heading_deg=0)
    pairs = [VERGENCE.lesson(booth, paint, rng) for paint in islice(cycle(TRAINING.values()), 2 * _PAIRS)]
    practice = Practice(agent := Agent(newborn(rng)), rng)
    for pair in pairs[_PAIRS:]:
        practice.remember(pair, MIDDLE)
        practice.rehearse(200)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of the peer's, about a plain patch that needs fewer coefficients
            _compare(agent.dictionaries[0].bases, [pair.patches(SCALES[0], MIDDLE) for pair in pairs[:_PAIRS]])
    except ModuleNotFoundError:
        print("The comparison is skipped: it needs scikit-learn, which make bench installs.")
    _time_steps(agent, practice, pairs[:_PAIRS], booth.rig.render(booth.shot()))
