"""What every study shows while it runs, and leaves behind."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from rich.console import Console
from rich.progress import track

from tools.bench.report import print_table

Item = TypeVar("Item")


def progress(items: Sequence[Item], doing: str) -> Iterable[Item]:
    """The items, with a bar on a terminal that goes away when they are done."""
    console = Console(stderr=True)
    return track(items, doing, console=console, transient=True, disable=not console.is_terminal)


def mean_and_sd(values: ArrayLike, places: int = 1) -> str:
    """A table's cell. One value has no standard deviation."""
    numbers = np.asarray(values, float)
    mean = f"{numbers.mean():.{places}f}"
    return f"{mean} ± {numbers.std(ddof=1):.{places}f}" if numbers.size > 1 else mean


def publish_table(path: Path, title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table and save it as CSV."""
    print_table(title, headings, rows)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([headings, *rows])
