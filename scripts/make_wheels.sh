#!/usr/bin/env bash
# Builds the manylinux_2_28 wheels in FOLDER/dist, and tries each in an empty environment that has no compiler.
# Usage: make_wheels.sh FOLDER [CMAKE_OPTION...], with auditwheel, abi3audit and patchelf on the path.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$(realpath -m "$1")
shift

# This compiler links against glibc 2.28, whatever the system has.
CXX=$(scripts/from_conda.sh "$folder/tools" x86_64-conda-linux-gnu-g++ "0.9 GB" gxx_linux-64=12 sysroot_linux-64=2.28 cmake ninja)
# It would put its own folder on the search path of all that it links.
sed -i -E 's#-rpath [^ }]+##' "$("$CXX" -print-file-name=specs)"
export CXX CUDAHOSTCXX=$CXX PATH=$folder/tools/bin:$PATH:/usr/local/cuda/bin
# Machine code for Turing, Ampere and Ada, Hopper and both kinds of Blackwell, and Hopper's PTX for what comes after.
export CUDAARCHS=${CUDAARCHS:-75-real;80-real;90;100-real;120-real} CUDAFLAGS="--compress-mode=size ${CUDAFLAGS:-}"
export VERLA_CUDA_BATCH=${VERLA_CUDA_BATCH:-5}
[[ $* == *-DVERLA_CUDA=OFF* ]] || command -v "${CUDACXX:-nvcc}" >/dev/null ||
  { echo "There is no nvcc. Install CUDA 12.8 or later, or pass -DVERLA_CUDA=OFF for wheels without the module." >&2 && exit 1; }
options=(-DVERLA_SYCL=OFF -DVERLA_OWN_RUNTIMES=ON "$@")

# One build folder serves all, so the library is compiled once. The stable ABI has what nanobind needs from 3.12 on.
# Its cache would keep the architectures and flags of an earlier run.
rm -rf "$folder"/{dist,plain,build/CMakeCache.txt}
for version in 3.12 3.11 3.10; do
  python=$(scripts/from_conda.sh "$folder/python$version" python "0.2 GB" "python=$version" pip)
  "$python" -m pip install --quiet -r requirements/package.txt
  "$python" -m pip wheel --quiet --no-build-isolation --no-deps --wheel-dir "$folder/plain/$version" \
    -C build-dir="$folder/build" -C wheel.py-api=cp312 "${options[@]/#/-Ccmake.args=}" .
  auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --exclude 'libcublas*' --wheel-dir "$folder/dist" \
    "$folder/plain/$version"/*.whl

  "$python" -m venv --clear "$folder/empty"
  "$folder/empty/bin/pip" install --quiet --only-binary :all: "$folder"/dist/*-cp"${version/./}"-*.whl
  env -i "$folder/empty/bin/python" -I -c 'import verla; assert abs(verla.eigvalsh([[2, 1], [1, 2]]) - [1, 3]).max() < 1e-14'
done
env -i "$folder/empty/bin/python" -I -c 'import verla; print(verla.backends()); assert verla.doctor()'

abi3audit --strict "$folder"/dist/*-abi3-*.whl
ls -l "$folder/dist"
[[ -z $(find "$folder/dist" -size +100000000c) ]] || { echo "A wheel is larger than 100 MB." >&2 && exit 1; }
