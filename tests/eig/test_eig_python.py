"""eig, eigvals, schur and hessenberg on every kind of array."""

import numpy as np
import pytest
import scipy.linalg
import verla
from support import adjoint, assert_close, assert_orthonormal, assert_small, gaussian, norm1, wide
from verla import Status, linalg

DEFECTIVE = np.array([[1.0, 1, 1], [0, 1, 0], [0, 0, 1]])


def assert_eigenpairs(a, w, v):
    assert w.dtype == v.dtype == np.result_type(a, "complex64")
    assert_small(wide(a) @ wide(v) - wide(v) * w[..., None, :], norm1(a), 30 * a.shape[-1], v.dtype)
    assert_close(np.linalg.norm(v, axis=-2), np.ones(w.shape))


def assert_similar(a, t, q):
    assert_small(wide(a) @ wide(q) - wide(q) @ wide(t), norm1(a), 30 * a.shape[-1], q.dtype)
    assert_orthonormal(q, 30 * a.shape[-1])


def in_order(w):
    return np.take_along_axis(w, (w.real + w.imag / 3).argsort(-1), -1)


def test_eig_gives_both_sides_and_the_conditions(kind, dtype):
    a = gaussian((2, 3, 6, 6), dtype)
    w, v, y, conditions = kind.call(verla.eig, a, left=True, conditions=True)
    assert_eigenpairs(a, w, v)
    assert_eigenpairs(adjoint(a), w.conj(), y)
    assert_close(1 / conditions, abs((y.conj() * v).sum(-2)))
    assert_close(in_order(w), in_order(np.linalg.eigvals(a.astype(complex))))
    plain = kind.call(verla.eig, a)
    assert plain._fields == ("eigenvalues", "eigenvectors")
    np.testing.assert_array_equal(kind.call(verla.eigvals, a), plain.eigenvalues, strict=True)
    assert kind.call(verla.eig, a, conditions=True).left_eigenvectors.shape == (2, 3, 6, 0)


@pytest.mark.parametrize("scale", [1, 1e150, 1e-150, np.float32(2.0**-135)])
def test_a_real_matrix_has_exact_pairs_at_any_scale(kind, scale):
    a = scale * np.roll(np.eye(3, dtype=np.result_type(scale, 1.0)), 1, 0)
    w, v = kind.call(verla.eig, a)
    first = w.imag.argmax()
    assert w[first + 1] == w[first].conj()
    np.testing.assert_array_equal(v[:, first + 1], v[:, first].conj())
    assert w[first].astype(complex) / float(scale) == pytest.approx(np.exp(2j * np.pi / 3), rel=1e-4)


def test_a_defective_member_is_named_only_if_vectors_are_wanted(kind):
    pair = np.stack([np.eye(3), DEFECTIVE])
    with pytest.raises(verla.LinAlgError, match=r"eig.*defective") as raised:
        kind.call(verla.eig, pair)
    assert raised.value.failures == [((1,), Status.defective)]
    w, _, report = kind.call(verla.eig_ex, pair)
    assert report.status.tolist() == [Status.ok, Status.defective]
    assert np.isnan(w).all(-1).tolist() == [False, True]
    assert_eigenpairs(pair, *kind.call(verla.eig, pair, allow_defective=True))
    assert kind.call(verla.eigvals, pair).tolist() == [[1, 1, 1]] * 2
    assert_similar(pair, *kind.call(verla.schur, pair))
    assert kind.call(verla.eigvals_ex, pair, check=False).report.status.tolist() == [Status.unchecked] * 2


def test_balancing_gives_digits_and_can_be_turned_off():
    g, d = gaussian((5, 5)), 2.0 ** (-30 * np.arange(5))
    a, expected = g * d[:, None] / d, in_order(np.linalg.eigvals(g))
    assert_close(in_order(verla.eigvals(a.T)), expected)
    assert verla.eig_ex(a).report.rcond > 1e20 * verla.eig_ex(a, balance=False, allow_defective=True).report.rcond


def test_the_forms_are_similar_and_have_their_zeros(kind, dtype):
    a = gaussian((2, 7, 7), dtype)
    h, q = kind.call(verla.hessenberg, a, calc_q=True)
    assert_similar(a, h, q)
    assert not np.tril(h, -2).any()
    assert not h.diagonal(-1, -2, -1).imag.any()
    assert (q[..., 0] == np.eye(7)[0]).all()
    np.testing.assert_array_equal(kind.call(verla.hessenberg, a), h, strict=True)
    for output, expected in (("real", a.dtype), ("complex", np.result_type(a, "complex64"))):
        t, z = kind.call(verla.schur, a, output=output)
        assert t.dtype == z.dtype == expected
        assert_similar(a, t, z)
        assert not np.tril(t, -2).any()
        assert np.tril(t, -1).any() == (t.dtype.kind == "f")


@pytest.mark.parametrize("output", ["real", "complex"])
@pytest.mark.parametrize("sort", ["lhp", "rhp", "iuc", "ouc", lambda x, y=None: (x.imag if y is None else y) > 0.3])
def test_sorting_selects_what_scipy_does(kind, output, sort):
    a = gaussian((3, 8, 8)) / 2
    t, z, counts = kind.call(verla.schur, a, output=output, sort=sort)
    assert_similar(a, t, z)
    for member, form, count in zip(a, t, counts, strict=True):
        theirs, _, expected = scipy.linalg.schur(member, output, sort=sort)
        assert count == expected
        assert_close(*(in_order(np.linalg.eigvals(x[:count, :count]) + 0j) for x in (form, theirs)))


def test_a_function_of_one_argument_gets_the_whole_eigenvalue():
    a = np.array([[1, 2, 3], [0, 2, -1], [0, 1, 2]])
    t, _, count = verla.schur(a, sort=lambda x: x.imag > 0 and x.real > 0)
    assert (count, t[2, 2].round(9)) == (2, 1)


def test_a_sorted_form_reports_the_first_failure(kind):
    t, z, counts, report = kind.call(verla.schur_ex, [np.diag([1.0, -1]), np.full((2, 2), np.inf)], sort="lhp")
    assert report.status.tolist() == [Status.ok, Status.non_finite_input]
    assert (counts.tolist(), t[0].diagonal().tolist()) == ([1, -1], [-1, 1])
    assert np.isnan([t[1], z[1]]).all()


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 1, 1)])
def test_empty_and_tiny_input(kind, shape):
    a = np.full(shape, -2.0)
    assert kind.call(verla.eig, a).eigenvalues.tolist() == a.diagonal(0, -2, -1).tolist()
    assert kind.call(verla.hessenberg, a).tolist() == a.tolist()
    t, _, count = kind.call(verla.schur, a, sort="lhp")
    assert (t.tolist(), count.tolist()) == (a.tolist(), np.full(shape[:-2], shape[-1]).tolist())


def test_bad_input_is_named(kind):
    for routine in (verla.eig, verla.eigvals, verla.schur, verla.hessenberg):
        with pytest.raises(verla.LinAlgError, match=f"{routine.__name__}: expected a of shape"):
            kind.call(routine, np.ones((2, 3)))
        with pytest.raises(verla.LinAlgError, match="non_finite_input"):
            kind.call(routine, [[1, np.nan], [0, 1]])
    with pytest.raises(ValueError, match="expected output"):
        kind.call(verla.schur, np.eye(2), output="upper")
    with pytest.raises(ValueError, match="expected sort"):
        kind.call(verla.schur, np.eye(2), sort="stable")


def test_linalg_has_numpys_types_for_numpys_arrays_alone(kind, dtype):
    for a in (np.array([[1, 2], [0, 3]], dtype), np.array([[0, -1], [1, 0]], dtype)):
        w, v = kind.read_all(linalg.eig(kind.make(a)))
        expected = np.linalg.eigvals(a).dtype if kind.framework == "numpy" else np.result_type(a, "complex64")
        assert w.dtype == v.dtype == kind.read(linalg.eigvals(kind.make(a))).dtype == expected
        assert_close(a @ v, v * w)
