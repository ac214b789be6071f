"""Builds the benchmarks' own compiled parts on demand, and runs a benchmark in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
DATA = ROOT.parent / "shared" / "data"  # recorded, and kept beside the checkout


def build_probes() -> None:
    """Afterwards `tools.bench.probes` can be imported. Cython skips the work if nothing has changed."""
    command = [sys.executable, "-m", "Cython.Build.Cythonize", "-3", "--inplace", "--quiet", "tools/bench/probes.pyx"]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)


def build_allocation_counter(folder: Path) -> Path:
    """A library for LD_PRELOAD."""
    library = folder / "allocations.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library, HERE / "allocations.c"], check=True)
    return library


def run_apart(module: str, *arguments: object, **environment: str) -> None:
    sys.stdout.flush()
    command = [sys.executable, "-m", module, *map(str, arguments)]
    subprocess.run(command, cwd=ROOT, env=os.environ | environment, check=True)


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
