"""?gesdd, ?gesvd and ?gelsd in the LAPACK drop-in. tests/cli/test_drop_in.py runs LAPACK's own tests through them."""

import itertools

import numpy as np
import pytest
from command import adjoint, assert_is_svd, gaussian
from test_drop_in import TYPES, call_in

UNTOUCHED = 777


@pytest.fixture
def drop_in(verla):
    return verla.library("verla-lapack")


@pytest.fixture
def reference(lapack_folder):
    return lapack_folder / "liblapack.so.3"


def padded(rows, cols, dtype):
    return np.full((rows + 2, cols + 1), UNTOUCHED, dtype, order="F")


def decompose(library, letter, jobs, given, lwork=None):
    """?gesdd for one job and ?gesvd for two, with the queried workspace by default. Returns info, a, u, s and vt."""
    (m, n), dtype = given.shape, given.dtype
    a, u, vt = padded(m, n, dtype), padded(m, m, dtype), padded(n, n, dtype)
    a[:m, :n] = given
    s = np.full(min(m, n), UNTOUCHED, given.real.dtype)
    spaces = [np.zeros(9 * m * n + 9, s.dtype)] * (letter in "cz") + [np.zeros(8 * m, np.int32)] * (len(jobs) == 1)
    arguments = (*(job.encode() for job in jobs), m, n, a, m + 2, s, u, m + 2, vt, n + 2)
    routine = letter + ("gesdd_" if len(jobs) == 1 else "gesvd_")
    work = np.zeros(1, dtype)
    assert call_in(library, routine, *arguments, work, -1, *spaces) == 0
    lwork = lwork or int(work[0].real)
    return call_in(library, routine, *arguments, np.zeros(lwork, dtype), lwork, *spaces), a, u, s, vt


@pytest.mark.parametrize("letter", TYPES)
@pytest.mark.parametrize("shape", [(7, 4), (4, 7), (5, 5)])
def test_every_job_fills_the_places_that_lapack_does(drop_in, reference, letter, shape):
    given = gaussian(shape, TYPES[letter])
    (m, n), k = shape, min(shape)
    _, _, full_u, values, full_vt = decompose(drop_in, letter, "A", given)
    assert_is_svd(given, full_u[:m, :m], values, full_vt[:n, :n])
    pairs = ["".join(pair) for pair in itertools.product("ASON", repeat=2) if pair != ("O", "O")]
    for jobs in [*"ASONo", *pairs]:
        info, a, u, s, vt = decompose(drop_in, letter, jobs, given)
        assert info == 0
        _, *expected = decompose(reference, letter, jobs, given)
        for ours, theirs in zip((a, u, s, vt), expected, strict=True):
            np.testing.assert_array_equal(ours == UNTOUCHED, theirs == UNTOUCHED, err_msg=jobs)
        left, right = {"O": "OS" if m >= n else "SO"}.get(jobs.upper(), (jobs * 2)[:2])
        tolerance = 100 * np.finfo(s.dtype).eps
        np.testing.assert_allclose(s, values, rtol=tolerance)
        u = (a if left == "O" else u)[:m, : {"A": m, "N": 0}.get(left, k)]
        vt = (a if right == "O" else vt)[: {"A": n, "N": 0}.get(right, k), :n]
        if u.size and vt.size:
            assert_is_svd(given, u, s, vt)
        for vectors, whole in ((u, full_u[:m, :k]), (vt.T, full_vt[:k, :n].T)):
            overlaps = np.abs(adjoint(whole) @ vectors)  # each vector has a phase of its own
            np.testing.assert_allclose(overlaps, np.eye(*overlaps.shape), atol=tolerance, err_msg=jobs)


@pytest.mark.parametrize("letter", TYPES)
@pytest.mark.parametrize("shape", [(40, 3), (4, 5)])
@pytest.mark.parametrize("jobs", ["N", "S", "NN", "AA"])
def test_a_short_workspace_is_refused_only_if_lapack_always_refuses_it(drop_in, letter, shape, jobs):
    """LAPACK's least lengths, over all its paths, are those for the values alone of a long matrix."""
    given = gaussian(shape, TYPES[letter])
    least = min(shape) * (3 if letter in "cz" else 8 if len(jobs) == 1 else 5)
    assert decompose(drop_in, letter, jobs, given, least)[0] == 0
    assert decompose(drop_in, letter, jobs, given, least - 1)[0] == -11 - len(jobs)


def test_input_that_is_not_finite_sets_info(drop_in, reference, capfd):
    given = np.array([[1, np.nan], [2, 3]])
    assert decompose(drop_in, "d", "S", given)[0] == decompose(reference, "d", "S", given)[0] == -4
    info, _, u, s, _ = decompose(drop_in, "d", "SN", given)
    assert info == 1
    assert np.isnan(s).all()
    assert np.isnan(u[:2, :2]).all()
    assert "DGESVD has no trustworthy answer" in capfd.readouterr().err


def fit(library, letter, a, sides, rcond):
    """Returns the array b, s, the rank, and the lengths of the workspaces after the first."""
    (m, n), real = a.shape, a.real.dtype
    b = padded(max(m, n), sides.shape[1], a.dtype)
    b[:m, :-1] = sides
    s, rank = np.zeros(min(m, n), real), np.full(1, -1, np.int32)
    arguments = (m, n, sides.shape[1], a.copy("F"), max(m, 1), b, len(b), s, np.array(rcond, real), rank)
    asked = [np.zeros(1, dtype) for dtype in (a.dtype, *[real] * (letter in "cz"), np.int32)]
    assert call_in(library, letter + "gelsd_", *arguments, asked[0], -1, *asked[1:]) == 0
    work, *spaces = (np.zeros(int(each[0].real), each.dtype) for each in asked)
    assert call_in(library, letter + "gelsd_", *arguments, work, len(work), *spaces) == 0
    return b, s, rank[0], [len(each) for each in spaces]


@pytest.mark.parametrize("letter", TYPES)
@pytest.mark.parametrize("shape", [(60, 30), (4, 9)])
@pytest.mark.parametrize("rcond", [-1, 0.6])
def test_gelsd_gives_what_lapack_does(drop_in, reference, letter, shape, rcond):
    (m, n), a = shape, gaussian(shape, TYPES[letter])
    sides = gaussian((m, 2), TYPES[letter])
    b, s, rank, lengths = fit(drop_in, letter, a, sides, rcond)
    theirs, values, their_rank, their_lengths = fit(reference, letter, a, sides, rcond)
    assert (rank, lengths) == (their_rank, their_lengths)
    assert (rank == min(shape)) == (rcond < 0)
    np.testing.assert_array_equal(b == UNTOUCHED, theirs == UNTOUCHED)
    tolerance = 100 * np.finfo(s.dtype).eps
    np.testing.assert_allclose(s, values, rtol=tolerance)
    np.testing.assert_allclose(b[:n], theirs[:n], atol=tolerance)
    if rank == n:
        np.testing.assert_allclose(*(np.linalg.norm(x[n:m], axis=0) for x in (b, theirs)), rtol=tolerance)


@pytest.mark.parametrize("rcond", [-1, 0, 1e-20, 1])
def test_an_rcond_outside_0_to_1_stands_for_the_unit_roundoff(drop_in, reference, rcond):
    problem = ("d", np.diag([1, 1.5e-16, 1e-16]), np.ones((3, 1)), rcond)
    assert fit(drop_in, *problem)[2] == fit(reference, *problem)[2] == (3 if rcond == 1e-20 else 2)


def test_nan_in_one_right_side_of_gelsd_spoils_no_other(drop_in):
    a, x = gaussian((6, 3)), gaussian((3, 3))
    sides = a @ x
    sides[2, 1] = np.nan
    b = fit(drop_in, "d", a, sides, -1)[0]
    assert np.isnan(b[:6, 1]).all()
    np.testing.assert_allclose(b[:3, :3:2], x[:, ::2])


def test_no_equations_give_zero(drop_in):
    b, _, rank, _ = fit(drop_in, "d", np.ones((0, 3)), np.ones((0, 1)), -1)
    assert (b[:3, 0].tolist(), rank) == ([0, 0, 0], 0)


@pytest.mark.parametrize("job", "SA")
@pytest.mark.parametrize("shape", [(600, 600), (600, 1000), (9537, 9537)])
def test_a_query_asks_for_no_more_than_lapacks(drop_in, reference, job, shape):
    def query(library):
        (m, n), work, unread = shape, np.zeros(1), np.zeros(1)
        arguments = job.encode(), m, n, unread, m, unread, unread, m, unread, n
        assert call_in(library, "dgesdd_", *arguments, work, -1, np.zeros(1, "int32")) == 0
        return work[0]

    assert query(drop_in) == query(reference)
