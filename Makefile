# Each target installs what it needs and is missing, then calls CMake. docs/testing.md describes them.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_OPTIONS ?=
VENV := .venv
PIP := $(VENV)/bin/pip --quiet --disable-pip-version-check
LLVM := 19
CUDA_MAJOR := $(shell PATH=$$PATH:/usr/local/cuda/bin $${CUDACXX:-nvcc} --version 2>/dev/null | sed -n 's/.*release \([0-9]*\).*/\1/p')

BUILD_PACKAGES := g++ cmake ninja-build
PYTHON_PACKAGES := python3-dev ccache
COMMAND_PACKAGES := libcli11-dev libfmt-dev nlohmann-json3-dev libhdf5-dev zlib1g-dev libzip-dev
SUITE_PACKAGES := libgtest-dev librapidcheck-dev libboost-context-dev
CHECK_PACKAGES := qemu-user pkg-config liblapack-test
MPI_PACKAGES := libopenmpi-dev openmpi-bin
SCALAPACK_PACKAGES := libscalapack-openmpi-dev scalapack-mpi-test
LINT_PACKAGES := clang-format-$(LLVM) clang-tidy-$(LLVM) libomp-$(LLVM)-dev $(MPI_PACKAGES)
ALL_PACKAGES := $(BUILD_PACKAGES) $(COMMAND_PACKAGES) $(SUITE_PACKAGES)
SOURCES = $(shell find include src bindings cli tests bench examples -name '*.[ch]pp' -o -name '*.[ch]')
PACKAGE_SOURCES := pyproject.toml CMakeLists.txt $(shell find cmake include src bindings/c bindings/python -type f ! -name '*.pyc')

# Tests run in other folders.
ifneq ($(VERLA_TEST_DATA),)
override VERLA_TEST_DATA := $(abspath $(VERLA_TEST_DATA))
export VERLA_TEST_DATA
endif

# $(call configure,PRESET,FOLDER,OPTIONS), with the CUDA module only for the GPUs that are present.
configure = cuda=$$(scripts/cuda_options.sh) && cmake --preset $(1) -B $(2) $$cuda $(3) $(CMAKE_OPTIONS)

# pip compiles the library again, as it does for a user. The cache makes that take seconds, and serves any checkout.
# nvcc preprocesses twice, and ccache would see only one of the results, so there it goes by the included files.
CACHED := test test-frameworks test-gpu test-julia test-mpi test-sycl test-sycl-suite package sanitize
$(CACHED): export CXX := $(CXX)
$(CACHED): export CCACHE_DIR ?= $(abspath $(BUILD))/ccache
$(CACHED): export CCACHE_BASEDIR := $(CURDIR)
$(CACHED): export CCACHE_NOHASHDIR := 1
$(CACHED): export CMAKE_CXX_COMPILER_LAUNCHER := ccache
$(CACHED): export CMAKE_CUDA_COMPILER_LAUNCHER := env;CCACHE_DEPEND=1;ccache

PYTEST = OMP_WAIT_POLICY=passive $(VENV)/bin/pytest -q -n $(JOBS)
DPCPP := $(abspath $(BUILD))/dpcpp/bin/icpx
CUDA12 := $(abspath $(BUILD))/cuda12
ON_SYCL := scripts/on_sycl_cpu.sh $(BUILD)

.PHONY: demo test test-all package test-frameworks test-gpu test-julia test-r test-sycl test-sycl-suite lint lint-python format sanitize bench tools clean
.PHONY: test-scipy test-mpi bench-mpi docs wheel test-ptx test-cuda12 test-sycl-nvidia
.NOTPARALLEL:

demo:
	@scripts/install_packages.sh $(BUILD_PACKAGES) $(COMMAND_PACKAGES)
	@$(call configure,release,$(BUILD),-DVERLA_TESTS=OFF -DVERLA_BENCH=OFF)
	cmake --build $(BUILD) -j $(JOBS)
	$(BUILD)/bin/verla-demo

test: $(VENV)/test.txt
	@scripts/install_packages.sh $(ALL_PACKAGES) $(PYTHON_PACKAGES) $(CHECK_PACKAGES)
	@$(call configure,release,$(BUILD),-DVERLA_TESTS=ON)
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error -LE 'sycl|gpu'
	VERLA_BIN=$(abspath $(BUILD))/bin/verla $(PYTEST) tests/cli
	@$(MAKE) --no-print-directory package lint-python
	$(PYTEST) tests/python --ignore tests/python/frameworks
	VERLA_BIN=$(abspath $(BUILD))/bin/verla $(PYTEST) tests/project
	@test -n "$(VERLA_TEST_DATA)" || echo "VERLA_TEST_DATA is not set, so the tests on public matrices were skipped."

test-all:
	VERLA_CI_BASE= .ci/run

package: $(VENV)/verla-installed

$(VENV)/verla-installed: $(VENV)/package.txt $(PACKAGE_SOURCES)
	@scripts/install_packages.sh $(BUILD_PACKAGES) $(PYTHON_PACKAGES)
	rm -rf $(BUILD)/dist $(BUILD)-package
	cuda=$$(scripts/cuda_options.sh) && CMAKE_ARGS="$$cuda $(CMAKE_OPTIONS)" CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) \
	  $(PIP) wheel --no-build-isolation --no-deps -Cbuild-dir=$(BUILD)-package --wheel-dir $(BUILD)/dist .
	$(PIP) install --force-reinstall --no-deps $(BUILD)/dist/*.whl
	@touch $@

test-frameworks: $(VENV)/test.txt $(VENV)/frameworks.txt package
	VERLA_TEST_FRAMEWORKS=$${VERLA_TEST_FRAMEWORKS:-torch,jax} $(PYTEST) tests/python
	$(PYTEST) tests/project -k python

# The benchmark comes last, and has the GPU to itself.
test-gpu: $(VENV)/test.txt $(VENV)/frameworks.txt $(VENV)/cuda$(CUDA_MAJOR).txt
	@test -n "$(VERLA_TEST_DATA)" || { echo "Set VERLA_TEST_DATA to the folder of public matrices." && exit 1; }
	@scripts/install_packages.sh $(ALL_PACKAGES) $(PYTHON_PACKAGES)
	@$(call configure,release,$(BUILD),-DVERLA_TESTS=ON -DVERLA_BENCH=ON)
	cmake --build $(BUILD) -j $(JOBS)
	@$(MAKE) --no-print-directory package
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error -L gpu
	VERLA_TEST_FRAMEWORKS=numpy,torch,jax,cupy $(PYTEST) tests/python
	$(BUILD)/bin/verla-bench --device cuda --stages --json $(BUILD)/gpu.json
	$(VENV)/bin/python bench/compare.py $(BUILD)/bin/verla-bench $(BUILD)/gpu.json docs/figures/gpu.json

# For a module that `make test` has built with a virtual architecture.
test-ptx: $(VENV)/ptx.txt
	scripts/check_ptx.sh $(VENV)/lib/python*/site-packages/nvidia/cu13/bin/cuobjdump $(BUILD)/lib/libverla-cuda.so

test-julia:
	@scripts/install_packages.sh $(BUILD_PACKAGES) $(SUITE_PACKAGES) ccache
	@$(call configure,release,$(BUILD),-DVERLA_TESTS=ON)
	cmake --build $(BUILD) -j $(JOBS) --target verla verla_garbage_lapack
	julia=$$(command -v julia || scripts/from_conda.sh $(BUILD)/julia julia "1.3 GB" julia) && \
	  VERLA_LIBRARY=$(abspath $(BUILD))/lib/libverla.so \
	  $$julia -O0 --startup-file=no --project=bindings/julia bindings/julia/test/runtests.jl

test-r: $(VENV)/test.txt
	@scripts/install_packages.sh $(BUILD_PACKAGES) $(COMMAND_PACKAGES)
	@$(call configure,release,$(BUILD),)
	cmake --build $(BUILD) -j $(JOBS) --target verla_cli verla_lapack
	rscript=$$(scripts/from_conda.sh $(BUILD)/r Rscript "1.4 GB" r-base) && \
	  VERLA_TEST_RSCRIPT=$$rscript VERLA_BIN=$(abspath $(BUILD))/bin/verla $(VENV)/bin/pytest -q tests/cli/test_drop_in_r.py

# Debian's SciPy links the system's LAPACK, which that of a wheel does not.
test-scipy: $(VENV)/test.txt
	@scripts/install_packages.sh $(BUILD_PACKAGES) $(COMMAND_PACKAGES) python3-scipy python3-pytest python3-hypothesis
	@$(call configure,release,$(BUILD),)
	cmake --build $(BUILD) -j $(JOBS) --target verla_cli verla_lapack
	VERLA_TEST_SCIPY=$${VERLA_TEST_SCIPY:-/usr/bin/python3} VERLA_BIN=$(abspath $(BUILD))/bin/verla \
	  $(VENV)/bin/pytest -q tests/cli/test_drop_in_scipy.py

test-mpi: $(VENV)/test.txt $(VENV)/mpi.txt package
	@scripts/install_packages.sh $(ALL_PACKAGES) $(MPI_PACKAGES) $(SCALAPACK_PACKAGES)
	@$(call configure,release,$(BUILD),-DVERLA_TESTS=ON -DVERLA_MPI=ON)
	cmake --build $(BUILD) -j $(JOBS)
	VERLA_BUILD=$(BUILD) $(VENV)/bin/pytest -q tests/mpi

# The peers need conda-forge's Open MPI, so Verla runs over that too.
bench-mpi:
	@scripts/install_packages.sh $(BUILD_PACKAGES) $(MPI_PACKAGES)
	@$(call configure,release,$(BUILD),-DVERLA_MPI=ON)
	cmake --build $(BUILD) -j $(JOBS) --target verla-mpi-bench
	mpirun=$$(scripts/from_conda.sh $(BUILD)/mpi-peers mpirun "350 MB" 'elpa=*=mpi_openmpi*' scalapack 'libblas=*=*openblas') && \
	  bench/mpi/race.sh $$mpirun $(BUILD)/bin/verla-mpi-bench $(BENCH_OPTIONS)

$(DPCPP):
	@scripts/from_conda.sh $(BUILD)/dpcpp icpx "3.4 GB, under Intel's licence" dpcpp_linux-64=2025.3 intel-opencl-rt=2025.3

test-sycl-suite: $(DPCPP)
	@scripts/install_packages.sh $(ALL_PACKAGES) $(PYTHON_PACKAGES)
	@$(call configure,release,$(BUILD),-DVERLA_TESTS=ON -DVERLA_SYCL_COMPILER=$(DPCPP))
	cmake --build $(BUILD) -j $(JOBS)
	$(ON_SYCL) ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error -L sycl

# The package loads modules from its own folder, so a copy of it gets the one that was just built.
test-sycl: $(VENV)/test.txt package test-sycl-suite
	VERLA_BIN=$(abspath $(BUILD))/bin/verla $(ON_SYCL) $(VENV)/bin/pytest -q tests/cli/test_sycl.py
	rm -rf $(BUILD)/python && mkdir $(BUILD)/python
	cp -r $(VENV)/lib/python*/site-packages/verla $(BUILD)/python && cp $(BUILD)/lib/libverla-sycl.so $(BUILD)/python/verla
	PYTHONPATH=$(BUILD)/python $(ON_SYCL) env $(PYTEST) tests/python --ignore tests/python/frameworks -k on-sycl

$(CUDA12)/bin/nvcc:
	@scripts/from_conda.sh $(CUDA12) nvcc "0.9 GB, under NVIDIA's licence" cuda-version=12.0 cuda-nvcc-impl cuda-cudart-static libcublas-dev

# The oldest release, and the architecture that has the most code. Nothing runs, so ptxas need not optimise.
test-cuda12: $(CUDA12)/bin/nvcc
	@scripts/install_packages.sh $(BUILD_PACKAGES)
	cmake --preset release -B build-cuda12 -DVERLA_SYCL=OFF -DCMAKE_CUDA_COMPILER=$< -DCMAKE_CUDA_ARCHITECTURES=90-real \
	  -DCMAKE_CUDA_FLAGS=-Xptxas=-O0 -DVERLA_CUDA_BATCH=5 $(CMAKE_OPTIONS)
	cmake --build build-cuda12 -j $(JOBS) --target verla_cuda

# conda-forge keeps the toolkit's programs apart from its other files.
test-sycl-nvidia: export PATH := $(CUDA12)/bin:$(PATH)
test-sycl-nvidia: $(DPCPP) $(CUDA12)/bin/nvcc
	@scripts/install_packages.sh $(BUILD_PACKAGES)
	cmake --preset release -B build-sycl-nvidia -DVERLA_CUDA=OFF -DVERLA_SYCL_COMPILER=$(DPCPP) \
	  -DVERLA_SYCL_CUDA=$(CUDA12)/targets/x86_64-linux $(CMAKE_OPTIONS)
	cmake --build build-sycl-nvidia -j $(JOBS) --target verla_sycl

lint-python: $(VENV)/lint.txt
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/python bench/tables.py --check
	$(VENV)/bin/python scripts/check_layers.py

lint: lint-python $(VENV)/package.txt
	@scripts/install_packages.sh $(ALL_PACKAGES) $(PYTHON_PACKAGES) $(LINT_PACKAGES)
	@clang-format-$(LLVM) --dry-run --Werror $(SOURCES)
	cmake --preset lint -DVERLA_MPI=ON -DVERLA_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python \
	  $(addprefix -DVERLA_SYCL_COMPILER=,$(wildcard $(DPCPP))) $(CMAKE_OPTIONS)
	$(VENV)/bin/python scripts/tidy.py build-lint $(TIDY_ONLY) --clang-tidy clang-tidy-$(LLVM) --jobs $(JOBS)

format: $(VENV)/lint.txt
	@scripts/install_packages.sh clang-format-$(LLVM)
	@clang-format-$(LLVM) -i $(SOURCES)
	$(VENV)/bin/ruff format

sanitize:
	@scripts/install_packages.sh $(BUILD_PACKAGES) $(SUITE_PACKAGES) ccache
	cmake --preset sanitize $(CMAKE_OPTIONS)
	cmake --build --preset sanitize -j $(JOBS)
	ctest --preset sanitize -j $(JOBS)

bench: $(VENV)/bench.txt
	@scripts/install_packages.sh $(BUILD_PACKAGES) $(COMMAND_PACKAGES)
	@$(call configure,release,$(BUILD),-DVERLA_BENCH=ON -DVERLA_TESTS=OFF)
	cmake --build $(BUILD) -j $(JOBS)
	VERLA_OPENBLAS=$${VERLA_OPENBLAS:-$$(find $(abspath $(VENV)) -name 'libscipy_openblas*.so' -path '*/scipy_openblas32/*')} \
	  $(BUILD)/bin/verla-bench $(BENCH_OPTIONS)

docs: $(VENV)/docs.txt
	@scripts/install_packages.sh doxygen
	$(VENV)/bin/mkdocs build --site-dir $(abspath $(BUILD))/site

wheel: $(VENV)/wheel.txt
	PATH=$(abspath $(VENV))/bin:$$PATH CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) scripts/make_wheels.sh $(BUILD)/wheel $(CMAKE_OPTIONS)

# For targets that then run side by side, which apt would not allow.
tools:
	@scripts/install_packages.sh $(ALL_PACKAGES) $(PYTHON_PACKAGES) $(LINT_PACKAGES) $(CHECK_PACKAGES) $(MPI_PACKAGES) $(SCALAPACK_PACKAGES) python3-venv

include cmake/cross/targets.mk

clean:
	rm -rf $(BUILD) $(BUILD)-package build-debug build-lint build-sanitize build-arm build-windows build-cuda12 build-sycl-nvidia

$(VENV)/bin/pip:
	@scripts/install_packages.sh python3-venv
	python3 -m venv $(VENV)

# The copy records which list of requirements is installed.
$(VENV)/%.txt: requirements/%.txt | $(VENV)/bin/pip
	@echo "Installing into $(VENV): $$(xargs < $<)"
	@$(PIP) install --no-compile -r $<
	@cp $< $@
