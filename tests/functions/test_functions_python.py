"""The matrix functions on arrays of every kind."""

import numpy as np
import pytest
import verla
from support import assert_close, gaussian

J = np.ones((2, 2))


def test_each_function_undoes_another(kind, dtype):
    g = gaussian((2, 5, 9), dtype)
    a = (g @ g.conj().swapaxes(-1, -2) / 9).astype(dtype)
    given, tolerance = kind.make(a), 300 * np.finfo(dtype).eps
    root = verla.sqrtmh(given)
    for got in (verla.powmh(root, 2), verla.expmh(verla.logmh(given)), verla.pinvh(verla.powmh(given, -1))):
        assert kind.read(got).dtype == dtype
        np.testing.assert_allclose(kind.read(got), a, atol=tolerance)
    np.testing.assert_allclose(kind.read(verla.funmh(root, lambda w: w * w)), a, atol=tolerance)


def test_a_singular_matrix_needs_a_shift_or_a_cut_off():
    with pytest.raises(verla.LinAlgError, match=r"powmh: .*singular"):
        verla.powmh(J, -0.5)
    assert_close(verla.powmh(J, -0.5, atol=1e-9), J / 8**0.5)
    assert_close(verla.powmh(J, -1, shift=1), np.linalg.inv(J + np.eye(2)))
    _, rank, report = verla.logmh_ex([J, -J, np.eye(2)])
    assert [verla.Status(x).name for x in report.status] == ["singular", "out_of_range", "ok"]
    assert rank.tolist() == [-1, -1, 2]


def test_ones_own_function_may_be_complex_and_is_not_hurt_by_rounding():
    x = np.array([[0.0, 1], [1, 0]])
    assert_close(verla.funmh(62 * x, lambda w: np.exp(1j * w)), np.cos(62) * np.eye(2) + 1j * np.sin(62) * x)
    assert_close(verla.funmh(np.diag([-1e-17, 4]), np.sqrt), np.diag([0, 2]))
    assert verla.funmh(np.zeros((3, 0, 0)), np.sqrt).shape == (3, 0, 0)
    result, report = verla.funmh_ex([np.diag([-1e-3, 4]), np.eye(2), np.triu(J)], np.sqrt)
    assert [verla.Status(x).name for x in report.status] == ["non_finite_input", "ok", "not_hermitian"]
    assert np.isnan(result[::2]).all()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: verla.powmh(J, np.nan), ValueError, "finite exponent"),
        (lambda: verla.powmh(J, 1j), TypeError, "real"),
        (lambda: verla.sqrtmh(J, shift=np.inf), ValueError, "finite shift"),
        (lambda: verla.pinvh(J, rtol=-1), ValueError, "rtol"),
        (lambda: verla.logmh(np.ones((2, 3))), verla.LinAlgError, "shape"),
        (lambda: verla.funmh(J, "sqrt"), TypeError, "a function"),
        (lambda: verla.funmh(J, np.sum), ValueError, r"shape \(2,\)"),
    ],
)
def test_misuse(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("exponents", [[1, 2], np.array([1, 2])], ids=["list", "array"])
def test_several_exponents_are_refused_by_name(exponents):
    with pytest.raises(TypeError, match="powmh: expected one number for the whole batch"):
        verla.powmh(np.stack([np.eye(2)] * 2), exponents)


def test_ones_own_function_is_refused_where_rounding_leaves_no_digit(kind):
    with pytest.raises(verla.LinAlgError, match="funmh"):
        verla.funmh(kind.make(-1e18 * J), lambda w: 2.0**w)
    assert_close(kind.read(verla.funmh(kind.make(-32 * J), lambda w: 2.0**w)), np.eye(2) - J / 2)
