"""The derivatives of the determinant and of its logarithm.

With C for the cofactors, d det A = Σ Cᵢⱼ·dAᵢⱼ at any matrix. The others need the inverse X, and are refused without it:
d log det A = tr(X·dA), and dC = tr(X·dA)·C − C·dAᵀ·Xᵀ.
"""

from .. import _algebra as xp
from .._algebra import MATRIX, adjoint
from .._operation import Formula
from .._route import apply
from .._rule import Derivatives, Point, Rule
from .._types import Array
from .cofactors import cofactors
from .systems import inverse_of


def cofactor_tangents(point: Point, tangent: Array) -> Derivatives:
    (c,), turned = point.outputs, inverse_of(point, point.inputs[0]).mT
    return [(turned * tangent).sum(MATRIX, keepdims=True) * c - c @ (tangent.mT @ turned)]


def cofactor_gradients(point: Point, known: Array) -> Derivatives:
    """The second derivative is symmetric."""
    return [x if x is None else x.conj() for x in cofactor_tangents(point, known.conj())]


COFACTOR_RULE = Rule(cofactor_tangents, cofactor_gradients)
COFACTORS = Formula("_det", cofactors, 1, 1, COFACTOR_RULE, waits=True)
COFACTORS_EX = Formula("_det_ex", cofactors, 1, 1, COFACTOR_RULE)


def cofactors_at(point: Point) -> Array:
    (a,) = point.inputs
    return a if xp.is_empty(a) else apply(COFACTORS if point.waits else COFACTORS_EX, [a], point.waits)[0]


def determinant_tangents(point: Point, tangent: Array) -> Derivatives:
    return [(cofactors_at(point) * tangent).sum(MATRIX)]


def determinant_gradients(point: Point, known: Array) -> Derivatives:
    return [cofactors_at(point).conj() * known[..., None, None]]


def inverse_at(point: Point) -> Array:
    (a,) = point.inputs
    return a if xp.is_empty(a) else inverse_of(point, a)


def logarithm_tangents(point: Point, tangent: Array) -> Derivatives:
    (sign, _), trace = point.outputs, (inverse_at(point).mT * tangent).sum(MATRIX)
    return 1j * trace.imag * sign if xp.is_complex(sign) else xp.zeros_like(sign), trace.real


def logarithm_gradients(point: Point, of_sign: Array | None, of_logarithm: Array | None) -> Derivatives:
    sign, logarithm = point.outputs
    weight = xp.or_zeros(of_logarithm, logarithm)
    if of_sign is not None and xp.is_complex(sign):
        weight = weight + 1j * (of_sign * sign.conj()).imag
    return [adjoint(inverse_at(point)) * weight[..., None, None]]


DETERMINANT = Rule(determinant_tangents, determinant_gradients)
LOGARITHM = Rule(logarithm_tangents, logarithm_gradients, lambda _: [(1, 0, 0)])
