#!/usr/bin/env bash
# Prints the CMake options that build the CUDA module for this machine's GPUs, or not at all, and says why.
# CUDAARCHS, as in "75;90", asks for those architectures whatever GPUs there are.
set -euo pipefail

without_cuda() {
  echo "Building without CUDA: $1." >&2
  echo -DVERLA_CUDA=OFF
  exit 0
}

architectures=${CUDAARCHS:-}
if [[ -z $architectures ]]; then
  capabilities=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || capabilities=
  architectures=$(tr -d . <<<"$capabilities" | awk '/^[0-9]+$/ && $1 >= 75 { print $1 "-real" }' | sort -u | paste -sd ';')
  [[ -n $architectures ]] || without_cuda "there is no NVIDIA GPU of compute capability 7.5 or later"
fi

if ! nvcc=$(PATH=$PATH:/usr/local/cuda/bin command -v "${CUDACXX:-nvcc}"); then
  [[ -z ${CUDAARCHS:-} ]] || { echo "CUDAARCHS is set, but nvcc was not found." >&2 && exit 1; }
  without_cuda "there is a GPU, but no nvcc; install the CUDA toolkit, 12 or later, to use it"
fi
release=$("$nvcc" --version | sed -n 's/.*release \([0-9]*\).*/\1/p')
((release >= 12)) || without_cuda "$nvcc is from CUDA $release, and Verla needs 12 or later"

echo "Building the CUDA module for $architectures." >&2
echo "-DVERLA_CUDA=ON -DCMAKE_CUDA_COMPILER=$nvcc -DCMAKE_CUDA_ARCHITECTURES=$architectures"
