"""The derivatives of the X of A·X = B, and of A⁻¹: dX = A⁻¹·(dB − dA·X).

They solve with the library again, so they are as safe from bad scales and growth as X is. Their relative error is ε
over the reciprocal condition that it reports.
"""

from collections.abc import Sequence

from .. import _algebra as xp
from .._algebra import COLUMN, MATRIX, adjoint, as_read, gradient_as_read, norm
from .._core import Status
from .._operation import operation_named
from .._reports import Report
from .._route import run
from .._rule import Derivatives, Point, Rule
from .._types import Array
from .refusal import Doubt, vouch

NEARLY_SINGULAR = (
    "no trustworthy derivative, since the matrix is singular, or too nearly so or too small for this precision. "
    "Use a wider type"
)
NON_FINITE = int(Status.non_finite_input)
ADJOINTS = {"lower": "upper", "upper": "lower"}


def doubt_of(point: Point, a: Array, report: Report) -> Doubt:
    """From the report of a system with `a`. A NaN in a known derivative is passed on, and is no cause for an error."""
    eps, tiny, _ = point.precision
    rcond = xp.where(report.succeeded, report.rcond, xp.cast(report.status == NON_FINITE, report.rcond))
    least_column = -xp.amax(-xp.amax(abs(xp.detach(a)), COLUMN), MATRIX)
    condition = 1 / xp.cast(rcond, least_column)[..., None, None]
    return Doubt(eps * condition * (1 + tiny / least_column), condition, xp.ones_like(condition))


def stretching(doubt: Doubt, a: Array, given: Array, found: Array, times: int) -> Doubt:
    """A⁻¹ stretches the errors of the loss that many times, which matters as far as it does not stretch the result."""
    stretch = norm(found, MATRIX) / norm(given, MATRIX) * (norm(a, MATRIX) * a.shape[-1] ** 0.5) ** times
    return doubt._replace(cancellation=xp.where(stretch > 0, doubt.growth**times / xp.clip(stretch, 1), 0))


def vouch_at(point: Point, a: Array, doubt: Doubt) -> Array:
    """Only a change of `a` makes a higher order more doubtful."""
    return vouch(point._replace(outputs=[a]), doubt, NEARLY_SINGULAR)


def divided(point: Point, a: Array, y: Array, name: str, matrix: Sequence[Array], *options: object) -> Array:
    """What the named solver gives for its operands `matrix` and y. `a` has the matrix's scale.

    It fails for a column that underflows, as a derivative may. So such a column is scaled up.
    """
    info = xp.finfo(y)
    least = xp.binary_sizes(a, MATRIX) * float(info.tiny / info.eps**2)
    lift = xp.clip(least / xp.binary_sizes(y, COLUMN), 1, 1 / float(info.tiny))
    z, report = run(operation_named(name), (*matrix, y * lift), *options, 0.0, ex=True)
    z = z / lift
    return z * vouch_at(point, a, stretching(doubt_of(point, a, report), a, y, z, 1))


def inverse_of(point: Point, a: Array) -> Array:
    x, report = run(operation_named("inv"), (a,), 0.0, ex=True)
    return x * vouch_at(point, a, doubt_of(point, a, report))


def part_read(point: Point, a: Array) -> Array:
    assume, uplo, _ = point.options
    if assume == "definite":
        return as_read(a, uplo)
    return xp.tril(a) if assume == "lower" else xp.triu(a) if assume == "upper" else a


def solution_tangents(point: Point, of_a: Array | None, of_b: Array | None) -> Derivatives:
    (a, _), (x,), (assume, uplo, _) = point.inputs, point.outputs, point.options
    moved = of_b if of_a is None else xp.or_zeros(of_b, x) - part_read(point, of_a) @ x
    return [divided(point, part_read(point, a), moved, "solve", [a], assume, uplo)]


def solution_gradients(point: Point, known: Array) -> Derivatives:
    (a, _), (x,), (assume, uplo, _) = point.inputs, point.outputs, point.options
    turned = a if assume == "definite" else adjoint(a)
    of_b = divided(point, part_read(point, a), known, "solve", [turned], ADJOINTS.get(assume, assume), uplo)
    if not point.wanted[0]:
        return None, of_b
    of_a = -of_b @ adjoint(x)
    return gradient_as_read(as_read(of_a, None), uplo) if assume == "definite" else part_read(point, of_a), of_b


def between_inverses(point: Point, x: Array, known: Array) -> Derivatives:
    """−x·known·x. A system with no right side gives the condition."""
    (a,), found = point.inputs, -(x @ known) @ x
    constant = xp.detach(a)
    _, report = run(operation_named("solve"), (constant, constant[..., :0]), "general", None, 0.0, ex=True)
    return [found * vouch_at(point, a, stretching(doubt_of(point, a, report), a, known, found, 2))]


def inverse_tangents(point: Point, tangent: Array) -> Derivatives:
    return between_inverses(point, point.outputs[0], tangent)


def inverse_gradients(point: Point, known: Array) -> Derivatives:
    return between_inverses(point, adjoint(point.outputs[0]), known)


SOLUTION = Rule(solution_tangents, solution_gradients, lambda _: [(1, 0, -1), (0, 1, 1)])
INVERSE = Rule(inverse_tangents, inverse_gradients, lambda _: [(1, -1)])
