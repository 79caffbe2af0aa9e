"""The lowest states of a particle on a ring of sites, on any number of ranks: mpirun -n 4 python ring.py"""

import numpy as np
import verla.mpi
from mpi4py import MPI

n = 200
with verla.mpi.Grid(MPI.COMM_WORLD, device="auto") as grid:
    layout = verla.mpi.Layout(n, n, row_block=32, col_block=32)
    rows, cols = grid.indices(layout)
    apart = abs(rows[:, None] - cols)
    a = verla.mpi.Matrix(grid, layout, np.where((apart == 1) | (apart == n - 1), -1.0, 0.0))
    w, v, report = verla.mpi.eigh(a, subset_by_index=(0, 9))
print(f"gap {w[1] - w[0]:.10f}, exactly {2 - 2 * np.cos(2 * np.pi / n):.10f}")
