#!/usr/bin/env bash
# Times Verla, ScaLAPACK and ELPA on two ranks, with both shapes of the grid and two sizes of block.
# Usage: race.sh MPIRUN BENCHMARK [WORD...], where MPIRUN is that of the environment with the peers.
set -euo pipefail
mpirun=$1 benchmark=$2
shift 2
for solver in verla pdsyevd elpa1 elpa2; do
  for shape in "rows=1 block=32" "rows=1 block=64" "rows=2 block=32" "rows=2 block=64"; do
    "$mpirun" --allow-run-as-root -x OMP_NUM_THREADS=1 -x LD_LIBRARY_PATH="${mpirun%/bin/*}/lib" -n 2 \
      "$benchmark" solver=$solver $shape "$@"
  done
done
