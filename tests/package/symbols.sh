#!/usr/bin/env bash
# Fails if link order could change what a library does: if it imports anything but the language's runtimes, Verla,
# the runtimes of CUDA and SYCL, and cuBLAS, or exports a name that is not Verla's.
# Usage: symbols.sh LIBRARY...
set -euo pipefail
own='^(_ZNK?5verla|_ZT[ISV]N5verla|verla_)'
runtime='@(GLIBC|GLIBCXX|CXXABI|GCC|GOMP|OMP|VERSION|libcudart\.so|libcublas(Lt)?\.so)([_.]|$)'
runtime+='|^(_Z(NK?|TIN)4sycl|__sycl_|_intel_fast_mem)'
status=0

refuse() {
  [[ -z $2 ]] && return
  printf '%s:\n%s\n' "$1" "$2"
  status=1
}

for library; do
  imports=$(nm -D --undefined-only "$library" | awk '$1 == "U" { print $2 }')
  exports=$(nm -D --defined-only "$library" | awk '{ print $3 }')
  needed=$(readelf -d "$library" | awk '/NEEDED/ { print $NF }')
  refuse "$library has foreign imports" "$(grep -Ev "$own|$runtime" <<<"$imports" || true)"
  refuse "$library has foreign exports" "$(grep -Ev "$own" <<<"$exports" || true)"
  refuse "$library has names that compilers spell differently" "$(c++filt <<<"$exports" | grep -E 'conditional<|enable_if<' || true)"
  refuse "$library needs" "$(grep -v cublas <<<"$needed" | grep -Ei 'blas|lapack|mkl|magma|cusolver|cusparse' || true)"
done
exit $status
