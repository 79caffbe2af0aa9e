"""What a program that was written for PyTorch sets, and what it catches."""

import pickle

import numpy as np
import pytest
import torch
import verla


@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize("routine", [verla.eigh, verla.eigvalsh, verla.qr])
@pytest.mark.parametrize("shape", [(2, 2), (2,)])
def test_an_error_for_a_tensor_is_pytorchs_too(routine, shape, requires_grad):
    with pytest.raises(torch.linalg.LinAlgError) as caught:
        routine(torch.full(shape, torch.nan, requires_grad=requires_grad))
    assert isinstance(caught.value, verla.LinAlgError)
    assert pickle.loads(pickle.dumps(caught.value)).failures == caught.value.failures


@pytest.mark.parametrize("routine", [verla.pivoted_qr, verla.lapack.geqrf, lambda a: verla.lstsq(a, a)])
def test_so_is_that_of_the_other_routines(routine):
    with pytest.raises(torch.linalg.LinAlgError):
        routine(torch.full((2, 2), torch.nan))


def test_an_error_for_numpy_is_not_pytorchs():
    with pytest.raises(verla.LinAlgError) as caught:
        verla.eigh([[np.nan]])
    assert not isinstance(caught.value, RuntimeError)


def test_set_num_threads_is_followed():
    before = torch.get_num_threads()
    try:
        for threads in (3, 2):
            torch.set_num_threads(threads)
            assert verla.backends()[0].devices[0].description.endswith(f"{threads} threads")
    finally:
        torch.set_num_threads(before)


def test_flushing_to_zero_changes_nothing():
    a = (np.array([[2, 1], [1, 2]]) * 1e-39).astype("float32")
    wide, large, alpha = a.astype(float) * 1e-271, np.full((1, 1), 1e18, "float32"), a[0, 1]
    tensor = torch.tensor(a, requires_grad=True)

    def answers():
        return [
            verla.eigvalsh(a, subset_by_value=(0, 2e-39)),
            verla.eigh(tensor, subset_by_value=(0, 2e-39)).eigenvalues.detach().numpy(),
            verla.eigvalsh(wide, subset_by_value=(0, 2e-310)),
            verla.blas.gemm(a, np.eye(2)),
            verla.blas.gemm(large, large, alpha=alpha),
            verla.blas.scal(1e-39, large.copy()),
        ]

    expected = answers()
    assert torch.set_flush_denormal(True)
    try:
        flushed = answers()
    finally:
        torch.set_flush_denormal(False)
    np.testing.assert_allclose(flushed[0], [1e-39], rtol=1e-5)
    assert [x.tolist() for x in flushed] == [x.tolist() for x in expected]
