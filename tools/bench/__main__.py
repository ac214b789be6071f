"""`python -m tools.bench [NAME ...]`"""

import argparse
import importlib
import math

from controller.ui.cli import use_one_thread

NAMES = (
    "slip",
    "targets",
    "looking",
    "lookup",
    "agency",
    "coding",
    "tick",
    "wake",
    "servos",
    "api",
    "console",
    "picture",
    "replay",
    "film",
    "icub",
    "budget",
    "hour",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description="Benchmarks, each beside its peers.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; all by default")
    parser.add_argument("--minutes", type=float, default=2, help="how long budget runs, in real time; 2 by default")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in NAMES]:
        parser.error(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(NAMES)}")
    if not 0 < options.minutes < math.inf:
        parser.error("--minutes must be a positive number")
    use_one_thread()
    for name in options.names or NAMES:
        arguments = [options.minutes] if name == "budget" else []
        importlib.import_module(f"tools.bench.{name}").run(*arguments)


if __name__ == "__main__":
    main()
