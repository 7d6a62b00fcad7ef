# The everyday commands. Each installs the Debian or Ubuntu packages that it lacks, and then calls CMake.
#
#   make                    the library, the command and the examples, in build/
#   make run                shows an exact sum beside a float loop's, on each device
#   make run ARGS='...'     runs the command
#   make test               builds and runs every test
#   make report             measures this machine, and writes the tables and charts of docs/benchmarks.md
#   make lint               what CI checks of the source
#
# CMAKE_ARGS goes to CMake, as in CMAKE_ARGS=-DVEXACT_CUDA=OFF.

JOBS ?= $(shell nproc)
# Lint goes without them, and so sees that each file includes what it needs.
NO_PRECOMPILED_HEADERS := OFF
VENV := $(CURDIR)/build/venv
CONFIGURE = cmake -P cmake/check-version.cmake && cmake --preset default --log-level=NOTICE \
  -DCMAKE_DISABLE_PRECOMPILE_HEADERS=$(NO_PRECOMPILED_HEADERS) $(CMAKE_ARGS)
BUILD := cmake --build build --parallel $(JOBS)
WITH_PYTHON := -DVEXACT_PYTHON=ON -DPython_EXECUTABLE=$(VENV)/bin/python
WITH_TESTS := -DVEXACT_TESTS=ON $(WITH_PYTHON)

.PHONY: all run test report lint clean
.NOTPARALLEL:

# The build reports on standard error, which leaves standard output to the command.
all:
	@scripts/set-up build
	@$(CONFIGURE) -DVEXACT_TESTS=OFF -DVEXACT_PYTHON=OFF -DVEXACT_BENCHMARKS=OFF >&2
	@$(BUILD) >&2

run: all
	@$(if $(ARGS),build/vexact $(ARGS),build/examples/demo)

test:
	@scripts/set-up build test
	$(CONFIGURE) $(WITH_TESTS) -DVEXACT_BENCHMARKS=OFF
	$(BUILD)
	ctest --preset default --parallel $(JOBS)

report:
	@scripts/set-up build bench report frameworks
	$(CONFIGURE) $(WITH_PYTHON) -DVEXACT_TESTS=OFF -DVEXACT_BENCHMARKS=ON
	$(BUILD)
	$(VENV)/bin/python bench/measure.py $(ARGS)
	$(VENV)/bin/python bench/render.py

lint: NO_PRECOMPILED_HEADERS := ON
lint:
	@scripts/set-up build test bench lint
	$(CONFIGURE) $(WITH_TESTS) -DVEXACT_BENCHMARKS=ON
	PATH="$(VENV)/bin:$$PATH" scripts/lint

clean:
	rm -rf build build-cpu build-sanitize build-aarch64
