"""?getrf, ?getrs, ?gesv, ?getri, ?posv and ?potri in the LAPACK drop-in."""

import re

import numpy as np
import pytest
from command import adjoint, gaussian
from test_drop_in import TYPES, call_in, run_linear_tests


@pytest.fixture
def drop_in(verla):
    return verla.library("verla-lapack")


@pytest.fixture
def agrees(drop_in, lapack_folder):
    """Holds the drop-in to LAPACK's info, its pivots, and each number that is finite or not. Returns the outputs."""

    def compare(routine, *arguments):
        results = []
        for library in (drop_in, lapack_folder / "liblapack.so.3"):
            own = [each.copy("F") if isinstance(each, np.ndarray) else each for each in arguments]
            info = call_in(library, routine, *own)
            results.append([np.array(info), *(each for each in own if isinstance(each, np.ndarray))])
        for ours, theirs in zip(*results, strict=True):
            finite = np.isfinite(theirs)
            np.testing.assert_array_equal(np.isfinite(ours), finite)
            unit = 0 if ours.dtype.kind == "i" else np.finfo(ours.dtype).eps * np.abs(theirs[finite]).max(initial=0)
            np.testing.assert_allclose(ours[finite], theirs[finite], rtol=0, atol=100 * unit)
        return results[0]

    return compare


def room(n):
    return np.zeros(n, np.int32)


def dominant(n, dtype):
    """Well conditioned, and with pivots that no rule could choose otherwise."""
    return np.roll(gaussian((n, n), dtype) + 4 * n * np.eye(n, dtype=dtype), 2, axis=0)


@pytest.mark.parametrize("letter", "SDCZ")
def test_lapacks_own_tests_pass(verla, lapack_folder, letter):
    printed, reached = run_linear_tests(verla, lapack_folder, letter, "GE")
    for kind in ("routines", "drivers"):
        assert f"{letter}GE {kind} passed the tests of the error exits" in printed
        assert re.search(rf"All tests for {letter}GE {kind} +passed the threshold", printed)
    assert reached >= {letter + routine for routine in ("GETRF", "GETRS", "GESV", "GETRI")}


@pytest.mark.parametrize("letter", TYPES)
def test_every_output_is_lapacks_and_padding_stays(agrees, letter):
    a, b = np.full((42, 40), 7, TYPES[letter]), gaussian((41, 3), TYPES[letter])
    a[:40] = dominant(40, TYPES[letter])
    info, factors, pivots, _ = agrees(letter + "gesv_", 40, 3, a, 42, room(40), b, 41)
    assert info == 0
    for trans in (b"n", b"T", b"C"):
        agrees(letter + "getrs_", trans, 40, 3, factors, 42, pivots, b, 41)
    agrees(letter + "gesv_", 40, 0, a, 42, room(40), b, 41)


@pytest.mark.parametrize("letter", TYPES)
def test_info_names_only_a_pivot_that_is_exactly_zero(agrees, drop_in, letter):
    dtype = TYPES[letter]
    a, b = np.array([[1, 2], [2, 4]], dtype), np.array([1, 2], dtype)
    info, factors, pivots, x = agrees(letter + "gesv_", 2, 1, a, 2, room(2), b, 2)
    assert (info, x.tolist()) == (2, [1, 2])
    assert agrees(letter + "getrs_", b"N", 2, 1, factors, 2, pivots, b, 2)[-1].tolist() == [1, 0]
    assert not np.isfinite(agrees(letter + "getrs_", b"N", 2, 1, factors, 2, pivots, b + 1, 2)[-1]).any()
    assert call_in(drop_in, letter + "getri_", 2, factors, 2, pivots, b, 2) == 2
    assert factors.tolist() == [[2, 4], [0.5, 0]]

    near = np.array([[1, 1], [1, 1 + np.finfo(dtype).eps]], dtype)
    info, *_, x = agrees(letter + "gesv_", 2, 1, near, 2, room(2), np.ones(2, dtype), 2)
    assert (info, x.tolist()) == (0, [1, 0])


@pytest.mark.parametrize("letter", TYPES)
def test_nan_spoils_only_what_it_reaches(agrees, drop_in, letter):
    a, b = dominant(7, TYPES[letter]), gaussian((7, 3), TYPES[letter])
    b[2, 1] = np.nan
    _, factors, pivots = agrees(letter + "getrf_", 7, 7, a, 7, room(7))
    for trans in (b"N", b"T", b"C"):
        assert np.isfinite(agrees(letter + "getrs_", trans, 7, 3, factors, 7, pivots, b, 7)[-1]).sum() == 14
    a[1, 5] = np.nan
    for m, n in ((7, 7), (4, 7), (7, 6)):
        info, factors, _ = agrees(letter + "getrf_", m, n, a, 7, room(min(m, n)))
        assert info == 0
        assert np.isfinite(factors[:, :5]).all()
    a = np.full((8, 8), np.nan, TYPES[letter])
    info, factors, pivots = agrees(letter + "getrf_", 8, 8, a, 8, room(8))
    assert call_in(drop_in, letter + "getri_", 8, factors, 8, pivots, a, 8) == info == 0
    assert np.isnan(factors).all()


def test_overflow_gives_lapacks_answer_and_is_told_where_it_could_hide(agrees, capfd):
    x = agrees("dgesv_", 1, 3, np.array([1e-300]), 1, room(1), np.array([1e300, 1e-300, 0]), 1)[-1]
    assert x.tolist() == [np.inf, 1, 0]
    assert agrees("dgesv_", 1, 1, np.array([1e300]), 1, room(1), np.array([1e-300]), 1)[-1] == 0
    assert capfd.readouterr().err == ""
    info, factors, _ = agrees("dgetrf_", 2, 2, np.array([[1, 1e308], [-1, 1e308]]), 2, room(2))
    assert (info, factors[1, 1]) == (0, np.inf)
    assert re.search("DGETRF has no trustworthy answer.*out_of_range", capfd.readouterr().err)


def test_growth_does_not_spoil_a_solution(drop_in):
    a = np.array(np.eye(80) - np.tri(80, k=-1), order="F")
    a[:, -1] = 1
    x = gaussian((80,))
    b = a @ x
    assert call_in(drop_in, "dgesv_", 80, 1, a, 80, room(80), b, 80) == 0
    np.testing.assert_allclose(b, x, rtol=0, atol=1e-12)


def test_a_pivot_that_names_no_row_is_told(drop_in, capfd):
    b = np.ones(2)
    assert call_in(drop_in, "dgetrs_", b"N", 2, 1, np.eye(2), 2, np.array([0, 1], np.int32), b, 2) == 1
    assert np.isnan(b).all()
    assert "ipiv" in capfd.readouterr().err


def test_getri_answers_a_workspace_query(drop_in):
    work = np.zeros(1)
    assert call_in(drop_in, "dgetri_", 9, work, 9, room(1), work, -1) == 0
    assert work[0] == 9


@pytest.mark.parametrize("letter", TYPES)
@pytest.mark.parametrize("uplo", [b"L", b"U"])
def test_posv_and_potri_leave_the_other_triangle(agrees, drop_in, letter, uplo):
    g, b = dominant(6, TYPES[letter]), gaussian((6, 2), TYPES[letter])
    kept = np.tri(6, dtype=bool) if uplo == b"L" else np.tri(6, dtype=bool).T
    a = np.where(kept, g @ adjoint(g) / 512, np.nan)
    info, factor, _ = agrees(letter + "posv_", uplo, 6, 2, a, 6, b, 6)
    assert info == 0
    factor[2, 2] *= -1  # as in the R of a QR factorization
    assert np.isreal(np.diagonal(agrees(letter + "potri_", uplo, 6, factor, 6)[1])).all()
    factor[3, 3] = a[3, 3] = 0
    assert agrees(letter + "potri_", uplo, 6, factor, 6)[0] == 4
    x = b.copy("F")
    assert call_in(drop_in, letter + "posv_", uplo, 6, 2, a.copy("F"), 6, x, 6) == 4
    np.testing.assert_array_equal(x, b)


def test_gesv_is_accurate_although_the_factors_that_it_returns_are_rounded(drop_in):
    whole = np.array([[7, 2, 3], [3, 8, 1], [2, 5, 9]])
    a, x = np.asfortranarray(whole * 5e-324), whole @ [1, 2, 3] * 5e-324
    assert call_in(drop_in, "dgesv_", 3, 1, a, 3, room(3), x, 3) == 0
    np.testing.assert_allclose(x, [1, 2, 3], rtol=1e-14)
