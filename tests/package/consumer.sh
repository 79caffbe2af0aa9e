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

# With no other LAPACK and no library path, the drop-in can answer only by finding libverla beside itself.
cc -std=c99 -x c - -x none "${library%.so}-lapack.so" -Wl,-rpath,"${library%/*}" -o "$work/drop-in" <<'PROGRAM'
void dsyev_(const char*, const char*, int*, double*, int*, double*, double*, int*, int*);
int main(void) {
  int n = 2, room = 8, info = 1;
  double a[] = {2, -1, -1, 2}, w[2], work[8];
  dsyev_("N", "L", &n, a, &n, w, work, &room, &info);
  return !(info == 0 && w[0] > 0.999 && w[0] < 1.001 && w[1] > 2.999 && w[1] < 3.001);
}
PROGRAM
"$work/drop-in"

if [[ -e $build/lib/libverla-cuda.so ]]; then
  test -e "${library%.so}-cuda.so"
fi
if [[ -e $build/bin/verla ]]; then
  "$work/moved/bin/verla" devices
fi
