#!/usr/bin/env bash
# Runs a command so that SYCL finds the CPU device that `make test-sycl` installed, with the limits of an Intel GPU.
# Usage: on_sycl_cpu.sh BUILD_FOLDER COMMAND...
set -euo pipefail
build=$(realpath "$1")
shift
export OCL_ICD_VENDORS=$build/dpcpp/etc/OpenCL/vendors
# That device needs the C++ library that came with it, which is newer than the system's.
export LD_PRELOAD="$build/dpcpp/lib/libstdc++.so.6 $build/lib/libverla-gpu-limits.so"
export SYCL_CACHE_PERSISTENT=1 SYCL_CACHE_DIR=${SYCL_CACHE_DIR:-$build/sycl-cache}
export VERLA_TEST_BACKENDS=sycl
exec "$@"
