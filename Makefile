# A short front for CMake. Every target installs what it lacks; see scripts/setup.sh.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
PYTHON ?= .venv/bin/python
SETUP := BUILD=$(BUILD) scripts/setup.sh
HAS_DRIVER := $(shell PATH=$$PATH:/sbin ldconfig -p 2>/dev/null | grep 'libcuda\.so\.1')

.PHONY: all python wheel nvrtc nvcc demo docs test test-full strict lint bench tune install clean
MAKEFLAGS += --no-print-directory

all:
	@$(SETUP) build $(if $(HAS_DRIVER),nvrtc)
	@cmake -S . -B $(BUILD) $(CMAKE_FLAGS) >/dev/null
	@cmake --build $(BUILD) -j $(JOBS)

python:
	@$(SETUP) build python
	@$(MAKE) all CMAKE_FLAGS="-DGRIDSTRIDE_PYTHON=ON $(CMAKE_FLAGS)"

wheel:
	@$(SETUP) build python
	$(PYTHON) -m pip wheel -q --no-deps -w $(BUILD)/dist .

nvrtc nvcc:
	@$(SETUP) $@

demo: all nvcc
	@$(BUILD)/gridstride devices && echo
	@$(BUILD)/examples/demo $${INPUT:+"$$INPUT"} && echo
	$(BUILD)/gridstride run examples/reduce.cu
	$(BUILD)/gridstride view -o $(BUILD)/tree.html examples/tree.cu
	@echo && echo "This one has a race, so its check fails:"
	! $(BUILD)/gridstride check examples/transpose.cu

docs: all nvcc
	@$(SETUP) test
	GRIDSTRIDE_BUILD=$(BUILD) $(PYTHON) tests/supported.py >docs/supported.md
	$(BUILD)/gridstride view -o docs/tree.svg examples/tree.cu

test:
	@$(SETUP) build python nvcc test
	@$(MAKE) all CMAKE_FLAGS="-DGRIDSTRIDE_TESTS=ON $(CMAKE_FLAGS)"
	@$(SETUP) scripts
	cd $(BUILD)/tests && ctest --output-on-failure --no-tests=error -j $(JOBS)
	GRIDSTRIDE_BUILD=$(BUILD) $(PYTHON) -m pytest -q -n $(JOBS)

test-full:
	@$(SETUP) full
	GRIDSTRIDE_TEST_FULL=1 $(MAKE) test
	BUILD=$(BUILD) PYTHON=$(PYTHON) scripts/test_full.sh
	GRIDSTRIDE_TEST_FULL=1 $(MAKE) lint

strict:
	@$(SETUP) build python nvcc test lint
	@$(MAKE) all CMAKE_FLAGS="-DGRIDSTRIDE_TESTS=ON -DGRIDSTRIDE_WERROR=ON"

lint: strict
	BUILD=$(BUILD) scripts/lint.sh

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD) $(BUILD)-*

include bench/bench.mk
