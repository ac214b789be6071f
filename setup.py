"""Builds every Cython module of the product. The metadata is in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# No -ffast-math: the guards against NaN rely on IEEE comparisons.
FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]
# Fused multiplies would round a tick on the robot otherwise than its replay on a laptop.
EXACT_FLAGS = ["-ffp-contract=off"]
# Loops over pixels vectorise only if sums may be reordered and Cython's literals are not doubles.
PIXEL_FLAGS = [
    "-fassociative-math",
    "-freciprocal-math",
    "-fno-signed-zeros",
    "-fsingle-precision-constant",
    "-fno-strict-aliasing",
    "-fno-wrapv",
    "-Wno-attributes",
    "-Wno-overflow",
    "-Wno-unused-function",
]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
}
SOURCES = sorted(path for package in ("rtcore", "firmware_bridge", "boards") for path in Path(package).rglob("*.pyx"))


def extension(source: Path) -> Extension:
    flags = PIXEL_FLAGS if "slip" in source.parts or source.stem == "sparse" else EXACT_FLAGS
    return Extension("*", [str(source)], extra_compile_args=FLAGS + flags)


setup(
    ext_modules=cythonize(
        [extension(source) for source in SOURCES],
        compiler_directives=DIRECTIVES,
        build_dir="build",
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
