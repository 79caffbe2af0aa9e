#!/usr/bin/env bash
# Fails if a module has no PTX, or if that is malformed or has an instruction that its architecture lacks. nvcc looks for
# such faults only when it makes machine code, which takes ten times as long.
# Usage: check_ptx.sh CUOBJDUMP MODULE
set -euo pipefail
PATH=$PATH:/usr/local/cuda/bin
cuobjdump=$(realpath "$1")
module=$(realpath "$2")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

"$cuobjdump" --extract-ptx all "$module"
for file in *.ptx; do
  architecture=$(sed -n '/^\.target/ { s/^\.target sm_/compute_/p; q }' "$file")
  ptxas --warning-as-error --gpu-name "$architecture" "$file"
done
