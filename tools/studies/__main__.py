"""`python -m tools.studies NAME [--quick] [--seed N] [--out DIR]`"""

import argparse
import importlib
import pkgutil
from pathlib import Path

from controller.ui.cli import use_one_thread

NAMES = [each.name.replace("_", "-") for each in pkgutil.iter_modules([str(Path(__file__).parent)]) if each.ispkg]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.studies", description="Reruns a paper's experiments.")
    parser.add_argument("name", choices=NAMES, metavar="NAME", help=f"one of {', '.join(NAMES)}")
    parser.add_argument("--quick", action="store_true", help="a small run, which takes under a minute")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the first random seed; 0 by default")
    parser.add_argument("--out", type=Path, metavar="DIR", help="for tables and plots; study-output/NAME by default")
    options = parser.parse_args()
    if options.seed < 0:
        parser.error("--seed must not be negative")
    out = options.out or Path("study-output", options.name)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make the folder {out}: {error.strerror}")
    use_one_thread()
    try:
        study = importlib.import_module(f"tools.studies.{options.name.replace('-', '_')}")
    except ModuleNotFoundError as error:
        parser.error(f"{options.name} needs {error.name}; run make studies, or install the extra of that name")
    study.run(options.quick, options.seed, out)
    print(f"\nTables and plots are in {out}")


if __name__ == "__main__":
    main()
