# Each target does its own set-up, in .venv.
PYTHON ?= python3
CONDA ?= micromamba
BIN := .venv/bin
CYTHON := $(shell find rtcore boards firmware_bridge -name '*.pyx' -o -name '*.pxd')
STUBS := $(subst /,.,$(basename $(shell find rtcore boards firmware_bridge -name '*.pyi')))

.PHONY: build demo studies test test-studies test-arm yarp test-yarp lint bench clean

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'setuptools>=77' 'Cython>=3.1'
	$(BIN)/pip install --quiet --no-build-isolation --editable '.[test]'
	touch $@

.venv/built: .venv/installed setup.py $(CYTHON) firmware_bridge/bridge/firmware/protocol.h
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

.venv/linters: .venv/installed tools/linters.txt
	$(BIN)/pip install --quiet --requirement tools/linters.txt
	touch $@

.venv/peers: .venv/installed
	$(BIN)/pip install --quiet --requirement tools/peers.txt
	touch $@

# By its name, pip finds the project installed, and so does not compile it again.
.venv/studies: .venv/installed
	$(BIN)/pip install --quiet 'steadygaze[studies]'
	touch $@

build: .venv/built

demo: build
	$(BIN)/steadygaze demo

# Tests in real time mostly wait, and must not be late. Those in simulated time get the processor that they leave.
SIMULATED := $(addprefix tests/,clip coding control formats gaze logs picture recording sim slip state studies targets ui)
PYTEST := $(BIN)/python -m pytest --numprocesses auto --dist worksteal

test: build
	nice -n 19 $(PYTEST) $(SIMULATED) > .venv/simulated.log 2>&1 & \
	$(PYTEST) $(addprefix --ignore=,$(SIMULATED) tests/quick_runs tests/yarp); live=$$?; \
	wait $$!; simulated=$$?; cat .venv/simulated.log; exit $$((live || simulated))

studies: build .venv/studies

test-studies: studies
	$(PYTEST) tests/quick_runs

test-arm: .venv/installed
	$(BIN)/python -m tools.arm

# YARP's bindings come only from conda-forge, so they get an environment of their own, in .yarp.
.yarp/bin/yarpserver:
	$(CONDA) create --yes --quiet --prefix "$(CURDIR)/.yarp" --override-channels --channel conda-forge \
		python=3.11 pip 'yarp-python>=3.12'

.yarp/installed: pyproject.toml setup.py $(CYTHON) | .yarp/bin/yarpserver
	.yarp/bin/python -m pip install --quiet --editable '.[test]'
	touch $@

yarp: .yarp/installed

test-yarp: yarp
	tools/loopback .yarp/bin/python -m pytest -m yarp tests/yarp

lint: build .venv/linters
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(BIN):$$PATH" cython-lint $(CYTHON)
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --allowlist tools/stubtest-allowlist.txt $(STUBS)
	$(BIN)/lint-imports

bench: build .venv/peers
	$(BIN)/python -m tools.bench

clean:
	rm -rf .venv .yarp build *.egg-info
	find rtcore boards firmware_bridge -name '*.so' -delete
