"""expm of NumPy's arrays."""

import numpy as np
import pytest
import scipy.linalg
import verla
from support import assert_close, gaussian


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("shape", [(2, 3, 3, 3), (2, 12, 12), (70, 70)])
def test_it_agrees_with_scipy(shape, dtype):
    a = gaussian(shape, dtype) / 2
    got = verla.expm(a)
    assert got.dtype == dtype
    assert_close(got, scipy.linalg.expm(a.astype(np.result_type(a, float))).astype(dtype))


def test_empty_arrays_keep_their_shapes():
    assert [verla.expm(np.zeros(shape)).shape for shape in ((0, 0), (0, 3, 3))] == [(0, 0), (0, 3, 3)]


def test_each_failure_is_told():
    a = np.array([[[0, 1], [0, 0]], [[1, np.nan], [0, 1]], [[1, 1], [1, 200]], [[0, 1e9], [-1e9, 0]]], "float32")
    x, report = verla.expm_ex(a)
    assert [verla.Status(each).name for each in report.status] == ["ok", "non_finite_input", "out_of_range", "singular"]
    assert x[0].tolist() == [[1, 1], [0, 1]]
    assert np.isnan(x[1:]).all()
    with pytest.raises(verla.LinAlgError, match=r"expm.*out_of_range"):
        verla.expm(a[2])
    with pytest.raises(verla.LinAlgError, match=r"expm: expected a of shape"):
        verla.expm(np.ones((2, 3)))
