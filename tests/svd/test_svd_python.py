"""The SVD and its truncation on each kind of array."""

import numpy as np
import pytest
import verla
from support import adjoint, assert_close, assert_orthonormal, gaussian
from verla import Status


def assert_decomposition(a, u, s, vh):
    k = min(a.shape[-2:])
    assert_close((u[..., :k] * s[..., None, :]) @ vh[..., :k, :], a)
    for side in (u, adjoint(vh)):
        assert_orthonormal(side, 30 * side.shape[-2])


@pytest.mark.parametrize(
    ("dtype", "shape"),
    [
        *[("float32", (35, 40)), ("float64", (2, 3, 4, 3)), ("complex64", (2, 3, 4)), ("complex128", (40, 35))],
        *[("complex64", shape) for shape in ((0, 3), (2, 3, 0), (0, 3, 3))],
    ],
    ids=str,
)
def test_the_results_have_numpys_shapes_types_and_values(kind, dtype, shape):
    a = gaussian(shape, dtype)
    for full in (True, False):
        result, expected = kind.call(verla.svd, a, full_matrices=full), np.linalg.svd(a, full)
        assert [(x.shape, x.dtype) for x in result] == [(x.shape, x.dtype) for x in expected]
        assert_close(result.S, expected.S)
        assert_decomposition(a, result.U, result.S, result.Vh)
    assert_close(kind.call(verla.svdvals, a), expected.S)


def test_the_values_alone_by_every_name(kind):
    a = gaussian((2, 4, 3))
    expected = np.linalg.svd(a, compute_uv=False)
    assert_close(kind.call(verla.svd, a, compute_uv=False), expected)
    assert_close(kind.call(verla.svd, a, compute_uv=False, k=2), expected[:, :2])
    for k, count in ((None, 3), (2, 2)):
        u, s, vh, _ = kind.call(verla.svd_ex, a, compute_uv=False, k=k)
        assert (u.shape, s.shape, vh.shape) == ((2, 4, 0), (2, count), (2, 0, 3))


def test_a_deficient_matrix_has_orthonormal_vectors(kind):
    a = np.stack([np.ones((3, 5)), np.zeros((3, 5))]).astype("complex64")
    u, s, vh = kind.call(verla.svd, a)
    assert_close(s, [[15**0.5, 0, 0], [0, 0, 0]])
    assert_decomposition(a, u, s, vh)


@pytest.mark.parametrize(("k", "kept"), [(0, 0), (2, 2), (9, 4)])
def test_the_largest_triplets_are_the_best_approximation(kind, k, kept):
    a = gaussian((2, 4, 6), "complex64")
    u, s, vh = np.linalg.svd(a, full_matrices=False)
    *factors, discarded = kind.call(verla.truncated_svd, a, k=k)
    for got_u, got_s, got_vh in (factors, kind.call(verla.svd, a, k=k)):
        assert_close(got_s, s[:, :kept])
        assert_close((got_u * got_s[:, None]) @ got_vh, (u * s[:, None])[..., :kept] @ vh[:, :kept])
    assert discarded.dtype == "float32"
    assert_close(discarded, (s[:, kept:] ** 2).sum(-1) / (s**2).sum(-1))


@pytest.mark.parametrize("scale", [1, 2.0**-140, 2.0**120])
def test_a_cutoff_keeps_as_few_as_any_member_needs(kind, scale):
    a = (np.stack([np.diag([4, 2, 2, 1]), np.diag([1, 0, 0, 0]), np.zeros((4, 4))]) * scale).astype("float32")
    for options, kept, weight in [
        ({"cutoff": 0}, 4, 0),
        ({"cutoff": 0.21}, 2, 0.2),
        ({"cutoff": 0.99}, 1, 0.36),
        ({"cutoff": 0.01, "k": 3}, 3, 0.04),
    ]:
        _, s, _, discarded = kind.call(verla.truncated_svd, a, **options)
        assert s.shape == (3, kept)
        assert_close(discarded, [weight, 0, 0])
    assert kind.call(verla.truncated_svd, a[1:], cutoff=0).S.shape == (2, 1)


def test_a_cutoff_of_zero_keeps_a_value_whose_square_underflows(kind):
    assert kind.call(verla.truncated_svd, np.diag(np.float32([1, 1e-30, 0])), cutoff=0).S.shape == (2,)


def test_a_failure_names_its_member_or_is_reported(kind):
    a = np.stack([np.diag([4.0, 3]), np.full((2, 2), np.nan)])
    for routine in (verla.svd, verla.svdvals, verla.truncated_svd):
        with pytest.raises(verla.LinAlgError, match=f"^{routine.__name__}: .*matrix 1 is non_finite_input"):
            kind.call(routine, a)
    for k, weight in ((1, 0.36), (2, 0)):
        *results, report = kind.call(verla.truncated_svd_ex, a, k=k)
        assert report.status.tolist() == [Status.ok, Status.non_finite_input]
        assert all(np.isnan(x[1]).all() for x in results)
        assert_close(results[-1][0], weight)
    assert kind.call(verla.svdvals_ex, a, check=False).report.status[0] == Status.unchecked


def test_the_check_tells_right_factors_from_wrong(kind, dtype):
    a = gaussian((3, 5, 4), dtype)
    for full in (True, False):
        u, s, vh = np.linalg.svd(a, full)
        s[1, 0] *= 1.01
        vh[2] = vh[2, ::-1]
        assert kind.call(verla.check_svd, a, u, s, vh).status.tolist() == [Status.ok, *[Status.check_failed] * 2]


def test_misuse_is_named():
    a = np.eye(2)
    with pytest.raises(verla.LinAlgError, match=r"svd: expected a of shape \(..., m, n\)"):
        verla.svd(np.ones(3), k=1)
    with pytest.raises(ValueError, match="k to be at least 0"):
        verla.svd(a, k=-1)
    with pytest.raises(TypeError, match="k to be an integer"):
        verla.truncated_svd(a, 1e-8)
    for cutoff in (-1, 1, np.nan):
        with pytest.raises(ValueError, match="cutoff"):
            verla.truncated_svd(a, cutoff=cutoff)
    with pytest.raises(ValueError, match="both square"):
        verla.check_svd(a, a[:, :1], np.ones(2), a)
