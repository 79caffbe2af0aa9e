#!/usr/bin/env bash
# Installs a build, moves the installation, and builds and runs a CMake project and a C program against it.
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

library=$(find "$work/moved" -name libverla.so)
read -ra flags < <(PKG_CONFIG_PATH=${library%/*}/pkgconfig pkg-config --cflags --libs verla)
cc -std=c99 -pedantic -Wall -Wextra -Werror "$consumer/../eigenvalues.c" -o "$work/in-c" "${flags[@]}"
LD_LIBRARY_PATH=${library%/*} "$work/in-c" | tee "$work/output"
grep -qx '0.381966 1.381966 2.618034 3.618034' "$work/output"
[[ $(ldd "${library%.so}-lapack.so") == *"$library"* ]]

if [[ -e $build/lib/libverla-cuda.so ]]; then
  test -e "${library%.so}-cuda.so"
fi
if [[ -e $build/bin/verla ]]; then
  "$work/moved/bin/verla" devices
fi
