"""The derivatives of P = α·f(A)·g(B) + β·C, and of the X of f(A)·X = α·B or X·f(A) = α·B.

A form, such as f, is its own inverse and its own adjoint, so a gradient passes through it as a tangent does.
"""

from .. import _algebra as xp
from .._algebra import adjoint
from .._rule import Derivatives, Point, Rule
from .._types import Array


def in_form(x: Array, form: str) -> Array:
    x = x.mT if form in ("transposed", "adjoint") else x
    return x.conj() if form in ("conjugated", "adjoint") else x


def times(real: float, imag: float, x: Array) -> Array:
    if imag != 0:
        return x * complex(real, imag)
    return x if real == 1 else x * real


def product_tangents(point: Point, of_a: Array | None, of_b: Array | None, of_c: Array | None) -> Derivatives:
    """As in BLAS, a term whose coefficient is 0 is not read."""
    (a, b, _), (form_a, form_b, alpha_real, alpha_imag, beta_real, beta_imag) = point.inputs, point.options
    terms = [
        times(alpha_real, alpha_imag, in_form(left, form_a) @ in_form(right, form_b))
        for left, right in ((of_a, b), (a, of_b))
        if left is not None and right is not None and (alpha_real or alpha_imag)
    ]
    if of_c is not None and (beta_real or beta_imag):
        terms.append(times(beta_real, beta_imag, of_c))
    return [sum(terms[1:], terms[0]) if terms else xp.zeros_like(point.outputs[0])]


def product_gradients(point: Point, known: Array) -> Derivatives:
    (a, b, c), (form_a, form_b, alpha_real, alpha_imag, beta_real, beta_imag) = point.inputs, point.options
    of_c = times(beta_real, -beta_imag, known) if beta_real or beta_imag else xp.zeros_like(c)
    if not (alpha_real or alpha_imag):
        return xp.zeros_like(a), xp.zeros_like(b), of_c
    of_a = in_form(known @ adjoint(in_form(b, form_b)), form_a) if point.wanted[0] else None
    of_b = in_form(adjoint(in_form(a, form_a)) @ known, form_b) if point.wanted[1] else None
    return *(
        None if x is None else times(alpha_real, alpha_imag if form in ("conjugated", "adjoint") else -alpha_imag, x)
        for x, form in ((of_a, form_a), (of_b, form_b))
    ), of_c


def part_read(point: Point, a: Array) -> Array:
    uplo, _, _, unit, *_ = point.options
    return xp.triu(a, int(unit)) if uplo == "U" else xp.tril(a, -int(unit))


def solve(point: Point, y: Array, is_adjoint: bool) -> Array:
    """With f(A), or its adjoint, on the side of the call."""
    uplo, side, form, unit, *_ = point.options
    a, upper = in_form(part_read(point, point.inputs[0]), form), (uplo == "U") != (form in ("transposed", "adjoint"))
    return xp.solve_triangular(
        adjoint(a) if is_adjoint else a, y, upper=upper != is_adjoint, left=side == "left", unit=unit
    )


def solve_tangents(point: Point, of_a: Array | None, of_b: Array | None) -> Derivatives:
    (x,), (_, side, form, _, alpha_real, alpha_imag) = point.outputs, point.options
    moved = times(alpha_real, alpha_imag, xp.or_zeros(of_b, x))
    if of_a is not None:
        change = in_form(part_read(point, of_a), form)
        moved = moved - (change @ x if side == "left" else x @ change)
    return [solve(point, moved, is_adjoint=False)]


def solve_gradients(point: Point, known: Array) -> Derivatives:
    (x,), (_, side, form, _, alpha_real, alpha_imag) = point.outputs, point.options
    z, of_a = solve(point, known, is_adjoint=True), None
    if point.wanted[0]:
        of_a = -part_read(point, in_form(z @ adjoint(x) if side == "left" else adjoint(x) @ z, form))
    return of_a, times(alpha_real, -alpha_imag, z)


def solve_degrees(point: Point) -> list[tuple[int, ...]]:
    """A unit diagonal does not grow with A."""
    return [(0, 1, 1)] if point.options[3] else [(1, 0, -1), (0, 1, 1)]


PRODUCT = Rule(product_tangents, product_gradients, lambda _: [(1, 0, 1, 1), (0, 1, 1, 1)])
SOLVE = Rule(solve_tangents, solve_gradients, solve_degrees)
