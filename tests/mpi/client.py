"""verla.mpi as a program on several ranks meets it."""

from typing import Any

import numpy as np
import pytest
import scipy.linalg
import verla
from mpi4py import MPI
from numpy.typing import NDArray
from verla import mpi

WORLD = MPI.COMM_WORLD
LAST = WORLD.rank == WORLD.size - 1
N = 45


def scatter(grid: mpi.Grid, whole: NDArray[Any]) -> mpi.Matrix:
    layout = mpi.Layout(whole.shape[0], whole.shape[1], 4, 7)
    return mpi.Matrix(grid, layout, whole[np.ix_(*grid.indices(layout))])


def gather(matrix: mpi.Matrix) -> NDArray[Any]:
    whole = np.zeros(matrix.layout[:2], matrix.local.dtype)
    whole[np.ix_(*matrix.grid.indices(matrix.layout))] = matrix.local
    return np.asarray(WORLD.allreduce(whole))


def solve_in(grid: mpi.Grid, dtype: str) -> None:
    g = np.random.default_rng(1).normal(size=(N, N, 2)) @ [1, 1j if "complex" in dtype else 0]
    a, b = (g + g.conj().T).astype(dtype), (g @ g.conj().T / N + np.eye(N)).astype(dtype)
    tolerance = 50 * N * np.finfo(dtype).eps
    exact = scipy.linalg.eigvalsh(a.astype(complex))
    own_a, own_b = scatter(grid, a), scatter(grid, b)

    w, v, report = mpi.eigh(scatter(grid, np.triu(a)), UPLO="U")
    assert report.status == verla.Status.ok
    assert w.dtype == a.real.dtype
    np.testing.assert_allclose(gather(v) * w @ gather(v).conj().T, a, rtol=0, atol=tolerance)
    assert mpi.check_eigh(own_a, w, v).status == verla.Status.ok
    assert mpi.check_eigh(own_a, w[::-1], v).status == verla.Status.check_failed
    np.testing.assert_allclose(mpi.eigvalsh(own_a, subset_by_index=(2, 6)), exact[2:7], rtol=0, atol=tolerance)

    exact = scipy.linalg.eigvalsh(a.astype(complex), b.astype(complex))
    w, v, _ = mpi.eigh(own_a, own_b, subset_by_value=(exact[3:5].mean(), exact[19:21].mean()))
    np.testing.assert_allclose(w, exact[4:20], rtol=0, atol=tolerance)
    np.testing.assert_allclose(a @ gather(v), b @ gather(v) * w, rtol=0, atol=tolerance)
    assert mpi.check_eigh(own_a, w, v, b=own_b).status == verla.Status.ok

    u = mpi.cholesky(own_b, upper=True)
    np.testing.assert_allclose(gather(u), scipy.linalg.cholesky(b), rtol=0, atol=tolerance)
    assert mpi.check_cholesky(own_b, u, upper=True).status == verla.Status.ok
    assert mpi.check_cholesky(own_b, u).status == verla.Status.check_failed


def fail_together(grid: mpi.Grid) -> None:
    a = scatter(grid, np.diag(np.r_[np.ones(N - 1), -1]))
    with pytest.raises(verla.LinAlgError, match="not_positive_definite") as raised:
        mpi.cholesky(a)
    assert raised.value.pivots == [N - 1]
    on_last = rf".* \(on rank {WORLD.size - 1}\)"
    with pytest.raises(TypeError, match="got ndarray of int64" + on_last):
        mpi.eigh(a._replace(local=a.local.astype(np.int64)) if LAST else a)
    with pytest.raises(ValueError, match="the local part of a" + on_last):
        mpi.eigh(a._replace(local=a.local[1:]) if LAST else a)
    with mpi.Grid(WORLD, memory_limit=1000 * LAST) as small, pytest.raises(MemoryError, match=on_last):
        mpi.eigh(a._replace(grid=small))
    with pytest.raises(ValueError, match="expected a grid, got a null pointer"):
        mpi.eigh(a._replace(grid=small))
    with pytest.raises(verla.DeviceError, match=on_last):
        mpi.Grid(WORLD, device="cuda:99" if LAST else "cpu")


with mpi.Grid(WORLD) as whole_grid:
    fail_together(whole_grid)
    for name in ("float32", "float64", "complex64", "complex128"):
        solve_in(whole_grid, name)
print("passed")
