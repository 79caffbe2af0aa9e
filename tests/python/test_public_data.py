"""eigh of every matrix in the public data, on each device."""

import numpy as np
import pytest
import scipy
import verla
from support import HAS_GPU, adjoint, norm1, public_data

MALFORMED = {"s32.mtx"}  # it uses index 0
LARGEST_ON_THE_CPU = 300


def matrices(collection):
    paths = sorted(path for path in (public_data() / collection).glob("*.mtx") if path.name not in MALFORMED)
    assert paths
    for path in paths:
        a = scipy.sparse.coo_array(scipy.io.mmread(path)).toarray()
        yield path.name, a.astype(np.result_type(a, np.float64))


def as_hermitian(a):
    """The matrix itself, or the one whose eigenvalues are its singular values and their negatives."""
    if a.shape[0] == a.shape[1] and (a == adjoint(a)).all():
        return a
    return np.block([[np.zeros((a.shape[0],) * 2), a], [adjoint(a), np.zeros((a.shape[1],) * 2)]])


@pytest.mark.parametrize("device", ["cpu", "cuda"] if HAS_GPU else ["cpu"])
@pytest.mark.parametrize("single", [False, True], ids=["double", "single"])
@pytest.mark.parametrize("collection", ["tridiagonal", "bidiagonal", "suitesparse", "matrix_market_forms"])
def test_every_public_matrix_passes(collection, single, device):
    for name, given in matrices(collection):
        a = as_hermitian(given)
        if device == "cpu" and len(a) > LARGEST_ON_THE_CPU:
            continue
        if single:
            a = (a / max(1, norm1(a) / 1e38)).astype(np.complex64 if np.iscomplexobj(a) else np.float32)
        w, v = verla.eigh(a, device=device)
        limit = 50 * min(len(a), 1000) * np.finfo(a.dtype).eps
        alone = verla.eigvalsh(a, device=device)
        a, v = (x.astype(np.result_type(x, np.float64)) for x in (a, v))
        assert norm1(a @ v - v * w) <= limit * norm1(a), name
        assert norm1(adjoint(v) @ v - np.eye(len(a))) <= limit, name
        assert (abs(alone - w) <= limit * norm1(a)).all(), name
