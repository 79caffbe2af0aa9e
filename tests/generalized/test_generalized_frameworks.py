"""Derivatives of the generalized eigenproblem: its types, subsets and kept factors."""

import dask.array as da
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
import verla
from derivative_support import FRONTS, weighted
from support import assert_close, gaussian

every_front = pytest.mark.parametrize("front", FRONTS, ids=str)
every_mode = pytest.mark.parametrize("mode", ["jvp", "grad"])


def hermitian(seed, shift=0, dtype="complex128"):
    g = gaussian((4, 4), dtype, seed)
    return g + g.conj().T + shift * np.eye(4)


def derivative(front, mode, loss, starts, directions):
    starts, directions = [*map(front.make, starts)], [*map(front.make, directions)]
    path = getattr(front, mode)(lambda t: loss(*(x + t * d for x, d in zip(starts, directions, strict=True))))
    return front.read(front.at_once(path)(front.make(0.0)))


def difference(loss, starts, directions):
    at = [loss(*(x + k * 1e-3 * d for x, d in zip(starts, directions, strict=True))) for k in (-2, -1, 1, 2)]
    return (at[0] - 8 * at[1] + 8 * at[2] - at[3]) / 12e-3


@every_front
@every_mode
@pytest.mark.parametrize("options", [{"type": 2}, {"type": 3, "subset_by_index": [1, 2]}], ids=str)
def test_the_other_types_and_a_subset_agree_with_differences_of_scipy(front, mode, options):
    def loss(eigh, a, b):
        w, v = eigh(a, b, **options)
        return weighted(w) + weighted(v * w @ v.conj().T)

    starts, directions = [hermitian(1), hermitian(2, 12)], [hermitian(3), hermitian(4)]
    expected = difference(lambda a, b: loss(scipy.linalg.eigh, a, b), starts, directions)
    assert derivative(front, mode, lambda a, b: loss(verla.eigh, a, b), starts, directions) == pytest.approx(
        expected, rel=1e-7
    )


@every_front
@every_mode
def test_a_real_b_that_a_batch_shares_is_differentiated_beside_its_factor(front, mode):
    """The eigenvalues add up to the trace of B⁻¹·A."""
    starts = [np.stack([hermitian(1), hermitian(2)]), hermitian(3, 12, "float64")]
    directions = [np.stack([hermitian(4), hermitian(5)]), hermitian(6, 0, "float64")]
    expected = difference(lambda a, b: np.trace(np.linalg.solve(b, a.sum(0))).real, starts, directions)
    got = derivative(front, mode, lambda a, b: verla.eigvalsh(a, b, factor=verla.cholesky(b)).sum(), starts, directions)
    assert got == pytest.approx(expected, rel=1e-8)


def test_jax_factors_a_shared_b_once_and_still_differentiates_it():
    a, b = jnp.stack([hermitian(1), hermitian(2)]), jnp.asarray(hermitian(3, 12, "float64"))
    assert "potrf" in jax.jit(verla.eigvalsh).lower(a, b).as_text()
    inverse = np.linalg.inv(b)
    assert_close(jax.grad(lambda x: verla.eigvalsh(a, x).sum())(b), -inverse @ np.sum(a, 0).real @ inverse)
    with pytest.raises(verla.LinAlgError, match=r"eigvalsh.*positive"):
        verla.eigvalsh(a, -b)


@every_front
def test_a_tie_is_refused_only_if_its_vectors_are_used(front):
    a, b = front.make(np.diag([1.0, 4, 4])), front.make(np.diag([1.0, 2, 2]))
    assert_close(front.read(front.grad(lambda x: verla.eigvalsh(a, x))(b)), -np.eye(3))
    lowest = front.grad(lambda x: verla.eigh(a, x, subset_by_index=[0, 0]).eigenvectors[0] ** 2)(b)
    assert_close(front.read(lowest), np.diag([-1.0, 0, 0]))
    with pytest.raises(verla.LinAlgError, match="repeated"):
        front.grad(lambda x: verla.eigh(a, x).eigenvectors[1, 2] * 1.0)(b)
    with pytest.raises(NotImplementedError, match="no derivative"):
        front.grad(lambda x: verla.eigvalsh(a, x, rtol=1e-8))(b)


def test_a_dask_batch_takes_a_subset_and_a_cut_off():
    a, b = np.stack([hermitian(k) for k in range(3)]), np.diag([1.0, 2, 3, 0])
    w, _, rank = verla.eigh(da.from_array(a, 2), b, rtol=1e-8, subset_by_index=[0, 1])
    assert rank.compute().tolist() == [3, 3, 3]
    assert_close(w.compute(), [scipy.linalg.eigvalsh(x[:3, :3], b[:3, :3])[:2] for x in a])
