"""The short path of one small eigh gives a tensor what the operator gives it."""

import pytest
import torch
import verla


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("n", [1, 3, 32])
def test_it_has_the_operators_values_and_phases(n: int, dtype: str) -> None:
    x = torch.randn(n, n, dtype=getattr(torch, dtype), generator=torch.Generator().manual_seed(n))
    a = x + x.mH
    for given in (a, a.mT, a.conj()):
        w, v = verla.eigh(given.clone().requires_grad_())
        found = verla.eigh(given)
        assert torch.equal(found.eigenvalues, w)
        assert found.eigenvectors.stride() == v.stride()
        torch.testing.assert_close(found.eigenvectors, v, rtol=0, atol=4 * torch.finfo(w.dtype).eps)
