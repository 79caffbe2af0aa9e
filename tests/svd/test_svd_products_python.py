"""What follows from the SVD, on each kind of array: polar, pinv, the rank, the condition and least squares."""

import numpy as np
import pytest
import scipy.linalg
import verla
from support import assert_close, assert_orthonormal, gaussian, public_data
from verla import Status

NORMS = [None, 2, -2, 1, -1, np.inf, -np.inf, "fro", "nuc"]


@pytest.mark.parametrize("shape", [(5, 3), (35, 40)], ids=str)
def test_polar_and_pinv_are_scipys(dtype, shape):
    a = gaussian(shape, dtype) + 9 * np.eye(*shape, dtype=dtype)
    for side in ("right", "left"):
        for got, expected in zip(verla.polar(a, side=side), scipy.linalg.polar(a, side), strict=True):
            assert got.dtype == dtype
            assert_close(got, expected)
    assert_close(verla.pinv(a), scipy.linalg.pinv(a))


def test_a_deficient_matrix_has_an_orthogonal_polar_factor(kind):
    a = np.array([[[3, 4], [0, 0]], [[0, 0], [0, 0]]])
    u, p = kind.call(verla.polar, a)
    assert_close(p, np.array([[[9, 12], [12, 16]], [[0, 0], [0, 0]]]) / 5)
    assert_close(u @ p, a)
    assert_orthonormal(u, 30)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 2, 3)], ids=str)
def test_empty_matrices(kind, shape):
    a = np.ones(shape)
    assert_close(kind.call(verla.polar, a).P, a.swapaxes(-1, -2) @ a)
    assert kind.call(verla.pinv, a).shape == a.swapaxes(-1, -2).shape
    np.testing.assert_array_equal(kind.call(verla.matrix_rank, a), np.zeros(shape[:-2], int), strict=True)


def test_the_cut_offs_have_numpys_and_scipys_names():
    values = np.array([8, 2, 1e-3, 1e-15])
    a = np.diag(values)
    for options, rank in [({}, 3), ({"rcond": 0.25}, 1), ({"rtol": 0.1}, 2), ({"rtol": 0}, 4), ({"atol": 8}, 0)]:
        x, found = verla.pinv(a, return_rank=True, **options)
        assert found == rank
        assert_close(x * values, np.diag(np.arange(4) < rank))
    for options in ({}, {"tol": 2}, {"tol": 1e-16}, {"tol": 0}, {"tol": np.inf}, {"rtol": 0.25}, {"rtol": 0}):
        assert verla.matrix_rank(a, **options) == np.linalg.matrix_rank(a, **options)


def test_the_default_cut_off_grows_with_the_longer_side():
    a = np.zeros((2, 100, 2), "float32")
    a[:, 0, 0], a[:, 1, 1] = 1, np.array([99, 101]) * np.finfo("float32").eps
    assert verla.matrix_rank(a).tolist() == verla.pinv_ex(a).rank.tolist() == [1, 2]


def test_the_rank_does_not_depend_on_the_scale(kind):
    a = np.array([1e-9, 2.0**-1070, 2.0**1020, 0])[:, None, None] * np.eye(3)
    for options in ({}, {"rtol": 0}, {"tol": 2.0**-1071}):
        assert kind.call(verla.matrix_rank, a, **options).tolist() == [3, 3, 3, 0]
    assert kind.call(verla.matrix_rank, np.eye(3, dtype="float32") * 2.0**-140) == 3
    assert [kind.call(verla.matrix_rank, x) for x in ([0, 0], [0, 2])] == [0, 1]


@pytest.mark.parametrize("p", NORMS)
def test_the_condition_is_numpys_at_any_scale(kind, p):
    a = np.array([[4, 1j, 0], [2, 5, -1], [1, 0, 3j]])
    singular = [[1, 1, 0], [0, 0, 0], [0, 0, 1]]
    batch = np.stack([a, a * 2.0**-140, a * 2.0**125, singular, 0 * a]).astype("complex64")
    got = kind.call(verla.cond, batch, p=p)
    assert got.dtype == "float32"
    assert_close(got[:3], [np.linalg.cond(a, p)] * 3)
    assert got[3:].tolist() == [0 if p == -2 else np.inf, np.inf]


@pytest.mark.parametrize("p", [1, np.inf, "fro"])
def test_an_inverse_tells_a_singular_matrix_from_one_that_is_badly_scaled(dtype, p):
    tiny = np.finfo(dtype).smallest_subnormal
    singular = [np.ones((3, 3)), np.arange(9).reshape(3, 3), np.diag([1, 1, 0]), np.diag([1, 1, 8 * tiny])]
    got = verla.cond(np.stack([np.diag([1, 1e-15, 1e-30]), *singular]).astype(dtype), p=p)
    assert got.tolist() == [pytest.approx(1e30, rel=1e-6), *[np.inf] * 4]


def test_the_condition_of_integers_and_of_a_rectangle():
    assert verla.cond([[1, 1], [0, 0]], p=1) == np.inf
    assert_close(verla.cond([[1, 0], [0, 4], [0, 0]]), 4)


def test_a_failure_is_raised_or_reported():
    a = np.stack([np.eye(2), np.diag([1, np.inf])])
    for routine, options, expected in [
        ("matrix_rank", {}, [2, -1]),
        ("cond", {}, [1, np.nan]),
        ("cond", {"p": "fro"}, [2, np.nan]),
        ("cond", {"p": 1}, [1, np.nan]),
    ]:
        with pytest.raises(verla.LinAlgError, match=f"^{routine}: .*matrix 1 is non_finite_input"):
            getattr(verla, routine)(a, **options)
        result, report = getattr(verla, routine + "_ex")(a, **options)
        np.testing.assert_allclose(result, expected, rtol=1e-15)
        assert report.status.tolist() == [Status.ok, Status.non_finite_input]
    with pytest.raises(verla.LinAlgError, match="out_of_range"):
        verla.pinv(2.0**-1070 * np.eye(2))


def test_an_rcond_drops_a_column_of_rounding_noise_as_numpys_does(kind):
    t = np.arange(1.0, 9)
    a, b = np.stack([t**0, t, np.sin(np.pi * t)], 1), 1 + 2 * t + np.cos(t * t)
    expected = np.linalg.lstsq(a, b, rcond=1e-2)
    x, residuals, rank, s = kind.call(verla.lstsq, a, b, rcond=1e-2)
    assert rank == expected[2] == 2
    assert_close(x, expected[0])
    assert_close(residuals, [((a @ x - b) ** 2).sum()])
    assert_close(s, expected[3])


def test_an_rcond_that_is_no_share_is_the_unit_roundoff_as_in_numpy(dtype):
    a = np.stack([np.diag([1, size * np.finfo(dtype).eps]) for size in (0.4, 0.6, 1.1)]).astype(dtype)
    for rcond in (-1, 0, 1, 2):
        assert verla.lstsq(a, np.ones(2, dtype), rcond=rcond).rank.tolist() == [1, 2, 2]


def test_the_singular_values_have_the_batch_of_the_fit(kind):
    a = gaussian((5, 3))
    result = kind.call(verla.lstsq, a, gaussian((2, 5, 1)), singular_values=True)
    assert_close(result.singular_values, [np.linalg.svd(a).S] * 2)


def test_nists_filip_keeps_its_digits_beside_its_singular_values():
    lines = [line.split() for line in (public_data() / "nist" / "Filip.dat").read_text().splitlines()]
    certified, (y, t) = [float(line[1]) for line in lines[30:41]], np.array(lines[60:142], float).T
    a = np.vander(t, 11, increasing=True)
    x, _, rank, s = verla.lstsq(a, y, singular_values=True)
    assert (rank, x.tolist()) == (11, pytest.approx(certified, rel=1e-7))
    assert np.array_equal(x, verla.lstsq(a, y).solution)
    assert_close(s, np.linalg.svd(a).S)


def test_a_fit_and_its_singular_values_fail_together(kind):
    a = np.float32([[[1, 0], [0, 2]], [[3e38, 3e38], [3e38, -3e38]], [[1, 0], [0, 1]]])
    b = np.float32([[1, 2], [3e38, 3e38], [np.nan, 0]])
    x, _, rank, s, report = kind.call(verla.lstsq_ex, a, b, singular_values=True)
    assert report.status.tolist() == [Status.ok, Status.out_of_range, Status.non_finite_input]
    assert rank.tolist() == [2, -1, -1]
    np.testing.assert_allclose(np.hstack([x, s]), [[1, 1, 2, 1], *[[np.nan] * 4] * 2], rtol=1e-6)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda a: verla.polar(a, "up"), ValueError, "'left', 'right'"),
        (lambda a: verla.pinv(a, 0.1, rtol=0.1), ValueError, "got both"),
        (lambda a: verla.pinv(a, np.nan), ValueError, "rcond to be at least 0"),
        (lambda a: verla.pinv(a, atol=-1), ValueError, "atol to be at least 0"),
        (lambda a: verla.pinv(a, np.ones(2)), TypeError, "one number"),
        (lambda a: verla.matrix_rank(a, 0.1, rtol=0.1), ValueError, "got both"),
        (lambda a: verla.matrix_rank(a, -1), ValueError, "tol to be at least 0"),
        (lambda a: verla.cond(a, 3), ValueError, "expected p"),
        (lambda a: verla.cond(a[:1], "fro"), verla.LinAlgError, "square"),
        (lambda a: verla.cond(a[:0]), verla.LinAlgError, "with entries"),
        (lambda a: verla.lstsq(a, a, np.nan), ValueError, "rcond"),
    ],
)
def test_misuse_is_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call(np.eye(2))
