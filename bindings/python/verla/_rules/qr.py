"""The derivatives of A = Q·R. For A = [X Y] and R = [U W] with U square, X = Q·U, and then W = Qᴴ·Y.

They divide by U, and are refused unless the columns of X are independent by far more than their errors.
"""

from .. import _algebra as xp
from .._algebra import COLUMN, MATRIX, adjoint, as_read, nonzero, norm
from .._rule import Derivatives, Point, Precision, Rule
from .._types import Array
from .refusal import Doubt, vouch

DEPENDENT = (
    "no trustworthy derivative, since a column depends on those before it, or too nearly for this precision. "
    "Leave that column out, or use a wider type"
)
PROBES = 2
"""How many vectors start the power method. They are sin(k²), which shares no pattern with any likely matrix."""


def factors_of(point: Point) -> tuple[Array, Array, Array]:
    """Q, R and U."""
    q, r = point.outputs[:2]
    if q.shape[-1] != min(q.shape[-2], r.shape[-1]):
        raise RuntimeError(f'{point.routine}: mode "complete" has no derivative here; use mode="reduced"')
    q, r = xp.by_rows(q), xp.by_rows(r)
    return q, r, xp.narrow(r, -1, 0, q.shape[-1])


def doubt_of(precision: Precision, a: Array, q: Array, square: Array) -> Doubt:
    """Measures X·U⁻¹ − Q and U⁻¹ along the directions that U⁻¹ stretches most, which a step of the power method finds.

    Each column is taken on its own scale: a short one is not a dependent one.
    """
    order, (eps, tiny, _) = q.shape[-1], precision
    lengths = norm(square, COLUMN) + tiny
    x, square = xp.narrow(xp.detach(a), -1, 0, order) / lengths, xp.detach(square) / lengths
    steps = xp.cast(xp.arange(PROBES * order, q) + 1, lengths)
    probes = xp.cast(xp.module_of(q).sin(steps * steps), q).reshape(order, PROBES)
    directions = xp.solve_triangular(adjoint(square), probes, upper=False)
    stretch = norm(directions, MATRIX)
    directions = directions / stretch
    solved = xp.solve_triangular(square, directions, upper=True)
    growth = norm(solved, MATRIX)
    error = norm(x @ solved - xp.detach(q) @ directions, MATRIX) + eps * growth
    return Doubt(error, growth, stretch / norm(probes, MATRIX))


def tangents(point: Point, tangent: Array) -> Derivatives:
    q, r, square = factors_of(point)
    tangent = tangent * vouch(point, doubt_of(point.precision, point.inputs[0], q, square), DEPENDENT)
    solved = xp.solve_triangular(square, xp.narrow(tangent, -1, 0, q.shape[-1]), upper=True, left=False)
    c = adjoint(q) @ solved
    lower = xp.tril(c, -1) + xp.diagonal_matrix(xp.diagonal(c) / 2)
    turn = lower - adjoint(lower)  # Qᴴ·dQ, which keeps dR triangular and its diagonal real
    return solved + q @ (turn - c), xp.triu(adjoint(q) @ tangent - turn @ r)


def gradients(point: Point, of_q: Array | None, of_r: Array | None) -> Derivatives:
    q, r, square = factors_of(point)
    doubt, order = doubt_of(point.precision, point.inputs[0], q, square), q.shape[-1]
    size = nonzero(xp.amax(abs(xp.detach(r)), MATRIX))  # R times its gradient could leave the range
    r, of_q, of_r = r / size, xp.or_zeros(of_q, q) / size, xp.triu(xp.or_zeros(of_r, r))
    square, of_square = (xp.narrow(x, -1, 0, order) for x in (r, of_r))
    rest, of_rest = (xp.narrow(x, -1, order, r.shape[-1] - order) for x in (r, of_r))
    from_square, from_rest = of_square @ adjoint(square), of_rest @ adjoint(rest)
    of_q = of_q + q @ adjoint(from_rest)
    hermitian = as_read(from_square - adjoint(q) @ of_q, "U")
    leading = xp.solve_triangular(adjoint(square), of_q + q @ hermitian, upper=False, left=False)
    gradient = xp.concatenate([leading, q @ of_rest], -1)

    # What R's gradient adds is divided by U's diagonal. A sum that vanishes is judged on the scale of that gradient.
    pivots = abs(xp.diagonal(xp.detach(square)))
    terms = xp.triu(xp.detach(from_square + from_rest), 1) / xp.minimum(pivots[..., None], pivots[..., None, :])
    cancellation = norm(terms, MATRIX) / nonzero(xp.maximum(norm(gradient, MATRIX), norm(of_r, MATRIX)))
    return [gradient * vouch(point, doubt._replace(cancellation=cancellation), DEPENDENT)]


def with_pivots(rule: Rule) -> Rule:
    """For the same routine on A[:, P], whose last output is P. A small change of A leaves P as it is."""

    def permuted(point: Point) -> tuple[Point, Array]:
        pivots = point.outputs[-1][..., None, :]
        pivots = xp.clip(pivots, 0, max(pivots.shape[-1] - 1, 0))  # those of a failed matrix may be anything
        return point._replace(inputs=[xp.take(point.inputs[0], pivots, -1)], outputs=point.outputs[:-1]), pivots

    def forward(point: Point, tangent: Array) -> Derivatives:
        inner, pivots = permuted(point)
        return rule.derive(inner, [xp.take(tangent, pivots, -1)], reverse=False)

    def backward(point: Point, *known: Array | None) -> Derivatives:
        inner, pivots = permuted(point)
        return [xp.take(rule.derive(inner, known[:-1], reverse=True)[0], pivots.argsort(-1), -1)]

    return Rule(forward, backward)


RULE = Rule(tangents, gradients, lambda _: [(1, 0, 1)])
