"""The Cholesky factorization, systems with its factor, and their derivatives.

With Φ for the lower triangle with half the diagonal, A = L·Lᴴ gives dL = L·Φ(L⁻¹·dA·L⁻ᴴ). A derivative divides by L
twice, so its relative error is ε times the condition of A with a unit diagonal, and it is refused if that is too large.
"""

import math
from typing import NamedTuple

from . import _algebra as xp
from ._algebra import MATRIX, adjoint, as_read, gradient_as_read, nonzero, norm
from ._checks import DEFAULT_SEED, probes, signed
from ._errors import expect_matrices
from ._least_squares import holds_vectors
from ._operation import TRIANGLES, Choices, Operation, Sizes
from ._reports import Report
from ._route import adopt, run
from ._rule import Derivatives, Point, Rule
from ._rules.refusal import Doubt, vouch
from ._scalars import number
from ._standard import triangle_of
from ._types import Array

NEARLY_SINGULAR = (
    "no trustworthy derivative, since the matrix is too nearly singular for this precision. "
    "Add to its diagonal, or use a wider type"
)
ROW = (-1,)
PROBES = 2
"""How many vectors start the power method. They are sin(k²), which shares no pattern with any likely matrix."""


class CholeskyExResult(NamedTuple):
    factor: Array
    report: Report


class ChoSolveExResult(NamedTuple):
    solution: Array
    report: Report


class PivotedCholeskyResult(NamedTuple):
    factor: Array
    P: Array
    rank: Array


class PivotedCholeskyExResult(NamedTuple):
    factor: Array
    P: Array
    rank: Array
    report: Report


def turned(point: Point, x: Array) -> Array:
    """From the caller's triangle to the lower one, or back. The first option of each operation is `upper`."""
    return adjoint(x) if point.options[0] else x


def divide_by(lower: Array, x: Array) -> Array:
    return xp.solve_triangular(lower, x, upper=False)


def divide_by_adjoint(lower: Array, x: Array) -> Array:
    return xp.solve_triangular(adjoint(lower), x, upper=True)


def doubt_of(point: Point, lower: Array) -> Doubt:
    """From ‖L⁻¹‖ for rows of length 1, which a step of the power method finds."""
    unit, order = xp.detach(lower) / nonzero(norm(lower, ROW)), lower.shape[-1]
    steps = xp.cast(xp.arange(PROBES * order, lower) + 1, unit.real)
    directions = divide_by(unit, xp.cast(xp.module_of(lower).sin(steps * steps), lower).reshape(order, PROBES))
    growth = norm(divide_by_adjoint(unit, directions / norm(directions, MATRIX)), MATRIX)
    return Doubt(point.precision.eps * growth * growth, growth, growth)


def equilibrated(lower: Array) -> tuple[Array, Array, Array]:
    """L with rows of length 1, their lengths, and those over a middling one, which keeps the terms in range."""
    lengths = nonzero(norm(lower, ROW))
    middle = xp.amax(lengths, MATRIX) ** 0.5 * (-xp.amax(-lengths, MATRIX)) ** 0.5
    return lower / lengths, lengths, lengths / middle


def lower_tangent(point: Point, lower: Array, hermitian: Array) -> Array:
    unit, lengths, shares = equilibrated(lower)
    scaled = hermitian / lengths * (vouch(point, doubt_of(point, lower), NEARLY_SINGULAR) / shares.mT)
    inner = divide_by(unit, adjoint(divide_by(unit, scaled)))
    return shares * xp.tril(unit @ (xp.tril(inner, -1) + xp.diagonal_matrix(xp.diagonal(inner).real / 2)))


def hermitian_gradient(point: Point, lower: Array, of_lower: Array) -> Array:
    (unit, lengths, shares), doubt = equilibrated(lower), doubt_of(point, lower)
    given = shares * xp.tril(of_lower)
    found = divide_by_adjoint(unit, adjoint(divide_by_adjoint(unit, as_read(adjoint(unit) @ given, "L") / 2)))

    # L⁻¹ stretches the errors of the loss, which matters as far as it does not stretch the gradient.
    size = norm(given, MATRIX)
    doubt = doubt._replace(cancellation=doubt.growth * (size / nonzero(xp.maximum(size, norm(found, MATRIX)))))
    return as_read(found / lengths * (vouch(point, doubt, NEARLY_SINGULAR) / shares.mT), None)


def factor_tangents(point: Point, tangent: Array) -> Derivatives:
    return [turned(point, lower_tangent(point, turned(point, point.outputs[0]), as_read(tangent, point.options[1])))]


def factor_gradients(point: Point, known: Array) -> Derivatives:
    gradient = hermitian_gradient(point, turned(point, point.outputs[0]), turned(point, known))
    return [gradient_as_read(gradient, point.options[1])]


def completed(point: Point) -> tuple[Array, Array, Array]:
    """A pivoted L with a diagonal after its rank too, which no earlier column depends on; those columns; and P."""
    factor, pivots, ranks = point.outputs
    lower, order = turned(point, factor), factor.shape[-1]
    kept = xp.arange(order, factor) < ranks[..., None, None]
    first = xp.detach(lower[..., :1, :1].real)
    filling = xp.where(kept, 0, xp.eye(order, order, factor) * xp.where(first > 0, first, 1))
    return lower + filling, kept, xp.clip(pivots, 0, order - 1)  # the pivots of a failed matrix may be anything


def permuted(hermitian: Array, order: Array) -> Array:
    return xp.take(xp.take(hermitian, order[..., None, :], -1), order[..., None], -2)


def pivoted_tangents(point: Point, tangent: Array) -> Derivatives:
    lower, kept, pivots = completed(point)
    found = lower_tangent(point, lower, permuted(as_read(tangent, point.options[1]), pivots))
    return [turned(point, xp.where(kept, found, 0))]


def pivoted_gradients(point: Point, known: Array, *_integers: Array | None) -> Derivatives:
    lower, kept, pivots = completed(point)
    gradient = hermitian_gradient(point, lower, xp.where(kept, turned(point, known), 0))
    return [gradient_as_read(permuted(gradient, pivots.argsort(-1)), point.options[1])]


def solution_tangents(point: Point, of_factor: Array | None, of_b: Array | None) -> Derivatives:
    """dX = L⁻ᴴ·(L⁻¹·(dB − dL·Lᴴ·X) − dLᴴ·X)"""
    lower, (x,) = xp.tril(turned(point, point.inputs[0])), point.outputs
    if of_factor is None:
        halfway = divide_by(lower, of_b)
    else:
        change = xp.tril(turned(point, of_factor))
        halfway = divide_by(lower, xp.or_zeros(of_b, x) - change @ (adjoint(lower) @ x)) - adjoint(change) @ x
    return [divide_by_adjoint(lower, halfway) * vouch(point, doubt_of(point, lower), NEARLY_SINGULAR)]


def solution_gradients(point: Point, known: Array) -> Derivatives:
    lower, (x,) = xp.tril(turned(point, point.inputs[0])), point.outputs
    halfway = divide_by(lower, known * vouch(point, doubt_of(point, lower), NEARLY_SINGULAR))
    of_b = divide_by_adjoint(lower, halfway)
    if not point.wanted[0]:
        return None, of_b
    return turned(point, -xp.tril(of_b @ (adjoint(x) @ lower) + x @ adjoint(halfway))), of_b


def factor_choices(_size: Sizes, upper: bool = False, uplo: str | None = None) -> Choices:
    return {"upper": int(upper), "triangle": TRIANGLES[uplo]}


def solve_choices(_size: Sizes, upper: bool = False) -> Choices:
    return {"upper": int(upper)}


def pivot_choices(size: Sizes, upper: bool = False, uplo: str | None = None, tolerance: float | None = None) -> Choices:
    return factor_choices(size, upper, uplo) | ({} if tolerance is None else {"tolerance": tolerance})


def check_choices(size: Sizes, upper: bool = False, uplo: str | None = None, seed: int = DEFAULT_SEED) -> Choices:
    return factor_choices(size, upper, uplo) | probes(size, seed)


FACTOR_RULE = Rule(factor_tangents, factor_gradients, lambda _: [(2, 1)])
PIVOTED_RULE = Rule(pivoted_tangents, pivoted_gradients)
SOLUTION_RULE = Rule(solution_tangents, solution_gradients, lambda _: [(1, 0, -2), (0, 1, 1)])

CHOLESKY = Operation("cholesky", "potrf", factor_choices, FACTOR_RULE)
CHO_SOLVE = Operation("cho_solve", "potrs", solve_choices, SOLUTION_RULE)
PIVOTED_CHOLESKY = Operation("pivoted_cholesky", "pstrf", pivot_choices, PIVOTED_RULE)
CHECK_CHOLESKY = Operation("check_cholesky", "check_cholesky", check_choices)


def cholesky(
    a: Array, *, upper: bool = False, UPLO: str | None = None, device: object = None, check: bool = True
) -> Array:
    """The lower triangular L with a positive diagonal and a = L @ Lᴴ.

    Args:
        a: Hermitian positive definite matrices of shape (..., n, n).
        upper: Return U = Lᴴ instead. It does not change what is read.
        UPLO, device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix has no trustworthy answer. If it is not positive definite, `pivots` says where.

    >>> verla.cholesky([[4, 2], [2, 10]])
    array([[2., 0.],
           [1., 3.]])
    """
    return run(CHOLESKY, (a,), bool(upper), triangle_of("cholesky", UPLO), device=device, check=check)[0]


def cholesky_ex(
    a: Array, *, upper: bool = False, UPLO: str | None = None, device: object = None, check: bool = True
) -> CholeskyExResult:
    """`cholesky` with a report, as `eigh_ex` has.

    >>> int(verla.cholesky_ex([[2, 0], [0, 0]]).report.index)
    1
    """
    uplo = triangle_of("cholesky_ex", UPLO)
    return CholeskyExResult(*run(CHOLESKY, (a,), bool(upper), uplo, device=device, check=check, ex=True))


def substitute(factor: Array, b: Array, upper: bool, device: object, check: bool, ex: bool) -> list[Array]:
    caller = "cho_solve_ex" if ex else "cho_solve"
    if isinstance(factor, tuple) and len(factor) == 2 and isinstance(factor[1], bool):
        raise TypeError(f"{caller}: expected the factor alone, not SciPy's pair; pass c and upper=not lower")
    factor, b = adopt(caller, factor, b)
    expect_matrices(caller, "factor", factor.shape)
    vectors = holds_vectors(caller, factor.shape, b.shape)
    x, *report = run(
        CHO_SOLVE, (factor, b[..., None] if vectors else b), bool(upper), device=device, check=check, ex=ex
    )
    return [x[..., 0] if vectors else x, *report]


def cho_solve(factor: Array, b: Array, *, upper: bool = False, device: object = None, check: bool = True) -> Array:
    """The x of L @ Lᴴ @ x = b.

    Args:
        factor: L, or with `upper` U, of shape (..., n, n). Its other triangle is not read.
        b: Right-hand sides, as for `lstsq`.
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A diagonal entry is zero, an input is not finite, or x does not fit the type.

    >>> verla.cho_solve([[2, 0], [1, 3]], [8, 22])
    array([1., 2.])
    """
    return substitute(factor, b, upper, device, check, ex=False)[0]


def cho_solve_ex(
    factor: Array, b: Array, *, upper: bool = False, device: object = None, check: bool = True
) -> ChoSolveExResult:
    """`cho_solve` with a report, as `eigh_ex` has."""
    return ChoSolveExResult(*substitute(factor, b, upper, device, check, ex=True))


def pivot(
    a: Array, upper: bool, uplo: str | None, tolerance: float | None, device: object, check: bool, ex: bool
) -> list[Array]:
    caller = "pivoted_cholesky_ex" if ex else "pivoted_cholesky"
    tolerance = None if tolerance is None else number(caller, tolerance).real
    if tolerance is not None and math.isnan(tolerance):  # which the library would take for none
        raise ValueError(f"{caller}: expected the tolerance to be a number, got NaN")
    options = bool(upper), triangle_of(caller, uplo), tolerance
    return run(PIVOTED_CHOLESKY, (a,), *options, device=device, check=check, ex=ex)


def pivoted_cholesky(
    a: Array,
    *,
    upper: bool = False,
    UPLO: str | None = None,
    tolerance: float | None = None,
    device: object = None,
    check: bool = True,
) -> PivotedCholeskyResult:
    """a[P][:, P] = L @ Lᴴ for a semidefinite matrix. L is square, and its columns from the rank on are zero.

    It stops when no pivot exceeds `tolerance` times the largest entry, by default (n + 8)·ε. Derivatives are taken at a
    fixed P and rank. The rest is as for `cholesky`.

    >>> factor, order, rank = verla.pivoted_cholesky([[1, 2], [2, 4]])
    >>> factor[:, :rank].T, order
    (array([[2., 1.]]), array([1, 0]))
    """
    return PivotedCholeskyResult(*pivot(a, upper, UPLO, tolerance, device, check, ex=False))


def pivoted_cholesky_ex(
    a: Array,
    *,
    upper: bool = False,
    UPLO: str | None = None,
    tolerance: float | None = None,
    device: object = None,
    check: bool = True,
) -> PivotedCholeskyExResult:
    """`pivoted_cholesky` with a report, as `eigh_ex` has. The rank of a failed matrix is −1."""
    return PivotedCholeskyExResult(*pivot(a, upper, UPLO, tolerance, device, check, ex=True))


def check_cholesky(
    a: Array,
    factor: Array,
    *,
    upper: bool = False,
    UPLO: str | None = None,
    device: object = None,
    seed: int = DEFAULT_SEED,
) -> Report:
    """Judges a factor from any library, as `check_eigh` does. Its other triangle must be zero.

    >>> a = numpy.array([[4.0, 2], [2, 10]])
    >>> bool(verla.check_cholesky(a, numpy.linalg.cholesky(a)).succeeded)
    True
    """
    options = bool(upper), triangle_of("check_cholesky", UPLO), signed(seed)
    report: Report = run(CHECK_CHOLESKY, (a, factor), *options, device=device)[0]
    return report
