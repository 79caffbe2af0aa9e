#!/usr/bin/env bash
# Installs a build, moves the installation, and builds and runs a project outside the tree against it.
# Usage: consumer.sh CMAKE BUILD_FOLDER CONSUMER_FOLDER [CMAKE_OPTION...]
set -euo pipefail
cmake=$1 build=$2 consumer=$3
shift 3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$cmake" --install "$build" --prefix "$work/installed"
mv "$work/installed" "$work/moved"
cp -r "$consumer" "$work/source"
"$cmake" -S "$work/source" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/moved" "$@"
"$cmake" --build "$work/build"
"$work/build/consumer" | tee "$work/output"
grep -q ': ok, eigenvalues -1 1$' "$work/output"

if [[ -e $build/lib/libverla-cuda.so ]]; then
  library=$(find "$work/moved" -name libverla.so)
  test -e "${library%.so}-cuda.so"
fi
if [[ -e $build/bin/verla ]]; then
  "$work/moved/bin/verla" devices
fi
