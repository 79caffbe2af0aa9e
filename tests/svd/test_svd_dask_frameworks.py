"""The SVD family on Dask arrays, beyond the batches that every routine is tested on."""

import dask
import dask.array as da
import numpy as np
import pytest
import verla
from support import assert_close, assert_orthonormal, gaussian


def computed(*results):
    """Each as it was declared to be."""
    arrays = dask.compute(*results)
    assert [(x.shape, x.dtype) for x in arrays] == [(x.shape, x.dtype) for x in results]
    return arrays


@pytest.mark.parametrize("chunks", [(13, 4), ((3, 0, 1, 96), -1)], ids=str)
def test_a_tall_matrix_goes_through_tsqr(dtype, chunks):
    a = gaussian((100, 6), dtype)
    a[:, 5] = a[:, 0]
    tall, expected = da.from_array(a, chunks), np.linalg.svd(a, compute_uv=False)
    result = verla.svd(tall, full_matrices=False)
    assert result.U.chunks[0] == tuple(filter(None, tall.chunks[0]))
    u, s, vh, alone, rank = computed(*result, verla.svdvals(tall), verla.matrix_rank(tall))
    assert_close((u * s) @ vh, a)
    assert_orthonormal(u, 30 * len(u))
    assert_close(np.stack([s, alone]), [expected] * 2)
    assert rank == 5
    leading, _, _, discarded = computed(*verla.truncated_svd(tall, 2))
    assert_close(leading, u[:, :2])
    assert_close(discarded, (expected[2:] ** 2).sum() / (expected**2).sum())


def test_what_is_built_on_the_values_is_lazy_and_as_in_memory():
    a = gaussian((3, 4, 4), "complex64")
    a[1, 0] = 0
    for routine in (
        lambda a: verla.truncated_svd(a, 2),
        lambda a: [verla.svd(a, compute_uv=False, k=2), verla.matrix_rank(a), verla.matrix_rank_ex(a, 1).rank],
        lambda a: verla.lstsq_ex(a, a[0], singular_values=True)[:4],
    ):
        for got, expected in zip(computed(*routine(da.from_array(a, 2))), routine(a), strict=True):
            np.testing.assert_array_equal(got, expected, strict=True)
    for p in (None, -2, 1, "fro"):
        assert_close(*computed(verla.cond(da.from_array(a[::2], 1), p)), np.linalg.cond(a[::2], p))


def test_a_tall_fit_takes_rcond_as_numpy_does_and_gives_the_values():
    t = np.arange(200.0)
    a, b = np.stack([t**0, t / 100, np.sin(np.pi * t)], 1), 1 + t / 50 + np.cos(t * t)
    tall, expected = da.from_array(a, (50, 3)), np.linalg.lstsq(a, b, rcond=1e-2)
    x, _, rank, s = computed(*verla.lstsq(tall, b, 1e-2))
    assert rank == 2
    assert_close(x, expected[0])
    assert_close(s, expected[3])
    _, _, rank, s = computed(*verla.lstsq(tall, b, singular_values=True))
    assert rank == 3
    assert_close(s, expected[3])


def test_what_dask_cannot_do_is_said():
    tall = da.ones((9, 2), chunks=3)
    with pytest.raises(ValueError, match="full_matrices=False"):
        verla.svd(tall)
    with pytest.raises(ValueError, match="takes svdvals, not svdvals_ex"):
        verla.svdvals_ex(tall)
    with pytest.raises(ValueError, match="pass k alone"):
        verla.truncated_svd(tall, cutoff=0.1)
    with pytest.raises(verla.LinAlgError, match=r"svdvals: .*non_finite_input .* in rows 9 to 11"):
        verla.svdvals(da.concatenate([tall, np.full((3, 2), np.nan)])).compute()
