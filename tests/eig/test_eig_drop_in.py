"""?geev and ?gees in the LAPACK drop-in."""

import ctypes

import numpy as np
import pytest
from command import gaussian
from test_drop_in import call, run_preloaded


@pytest.mark.parametrize("letter", "SDCZ")
def test_lapacks_tests_of_its_general_drivers_pass(verla, lapack_folder, letter):
    data = (lapack_folder / f"{letter.lower()}ed.in").read_text()
    printed, reached = run_preloaded(verla, lapack_folder / f"xeigtst{letter.lower()}", data)
    assert printed.count("passed the threshold") == printed.count("passed the tests of the error exits") == 4
    assert reached >= {letter + "GEEV", letter + "GEES"}


def test_a_general_matrix_that_is_not_finite_sets_info(verla, capfd):
    a, wr, wi, v = np.array([[1, np.inf], [0, 1]]), np.zeros(2), np.zeros(2), np.zeros((2, 2))
    assert call(verla, "dgeev_", b"N", b"V", 2, a, 2, wr, wi, v, 1, v, 2, np.zeros(8), 8) == 1
    assert np.isnan([wr, wi, *v]).all()
    assert "DGEEV has no trustworthy answer" in capfd.readouterr().err


def sort_by(verla, select, a):
    """Returns info, sdim, T and the vectors."""
    n, number = len(a), ctypes.POINTER(ctypes.c_double)
    selector = ctypes.CFUNCTYPE(ctypes.c_int, number, number)(lambda x, y: select(x[0], y[0]))
    t, z, w, work = a.copy("F"), np.zeros((n, n), order="F"), np.zeros((2, n)), np.zeros((2, 3 * n))
    order, length, sdim, info = (ctypes.pointer(ctypes.c_int(x)) for x in (n, 3 * n, -1, -1))
    at_t, at_z, wr, wi, at_work, flags = (ctypes.c_void_p(x.ctypes.data) for x in (t, z, *w, *work))
    gees = ctypes.CDLL(verla.library("verla-lapack")).dgees_
    gees(b"V", b"S", selector, order, at_t, order, sdim, wr, wi, at_z, order, at_work, length, flags, info)
    return info[0], sdim[0], t, z


def test_half_of_a_pair_selects_both(verla):
    a = gaussian((9, 9))
    info, count, t, z = sort_by(verla, lambda _, y: y < 0, a)
    assert (info, count) == (0, np.iscomplex(np.linalg.eigvals(a)).sum())
    assert t.diagonal(-1)[:count:2].all()
    np.testing.assert_allclose(z @ t @ z.T, a, atol=1e-13)


def test_a_selection_that_changes_after_the_reordering_sets_info(verla):
    answers = iter([0, 1, 0, 1])
    assert sort_by(verla, lambda *_: next(answers), np.diag([1.0, 2]))[0] == 2 + 2
