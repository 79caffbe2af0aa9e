"""The turn that keeps a matrix in Schur form.

With the eigenvectors V of T, Z = dV·V⁻¹ makes K + T·Z − Z·T commute with T, so that it has T's pattern. Ω is Z below
that pattern. What is left free is a phase for each complex vector, and a rotation within each real block of two.
"""

from .. import _algebra as xp
from .._algebra import adjoint
from .._operation import operation_named
from .._route import run
from .._rule import Derivatives, Point, Rule
from .._types import Array
from .eig import basis_of
from .phases import phase_change, phase_gradient
from .similarity import commutator, rule_for, skew

TIED = (
    "no trustworthy derivative, since eigenvalues are repeated, or too close or ill-conditioned for this precision, "
    'or since a real block of two is a multiple of a rotation. For that, pass output="complex"'
)


class SchurForm:
    def __init__(self, t: Array, q: Array) -> None:
        w, v, *_ = run(operation_named("eig"), (t,), True, False, False, False, True, ex=True)
        indices = xp.arange(t.shape[-1], t)
        self.t, self.q, self.basis = t, q, basis_of(w, v)
        self.pairs = (indices[:, None] == indices + 1) & (t != 0)
        self.below = (indices[:, None] > indices) & ~self.pairs

    def pattern(self) -> Array:
        return ~self.below

    def as_t(self, x: Array) -> Array:
        return x if xp.is_complex(self.t) else x.real

    def over_asymmetry(self, x: Array) -> Array:
        """To turn the block [a b; c a] by θ moves its diagonal entries 2·(b + c)·θ apart."""
        return xp.where(self.pairs, xp.divide(x, xp.where(self.pairs, 2 * (self.t + self.t.mT), 1)), 0)

    def turn(self, k: Array) -> Array:
        v, inverse = self.basis.v, self.basis.inverse
        z = v @ self.basis.over_gaps(inverse @ xp.cast(k, v) @ v) @ inverse
        turn = skew(xp.where(self.below, self.as_t(z), 0))
        if xp.is_complex(k):
            return turn - xp.diagonal_matrix(phase_change(self.q, self.q @ turn)[..., 0, :])
        diagonal = xp.diagonal(k + commutator(self.t, turn))
        return turn + skew(self.over_asymmetry(diagonal[..., None] - diagonal[..., None, :]))

    def turn_adjoint(self, of_turn: Array) -> Array:
        v, inverse, n = self.basis.v, self.basis.inverse, self.t.shape[-1]
        if xp.is_complex(of_turn):
            of_k = xp.zeros_like(of_turn)
            of_turn = of_turn + adjoint(self.q) @ phase_gradient(self.q, [(xp.eye(n, n, of_turn), of_turn)])
        else:
            of_angles = self.over_asymmetry(skew(of_turn))
            of_k = xp.diagonal_matrix(of_angles.sum(-1) - of_angles.sum(-2))
            of_turn = of_turn + commutator(self.t.mT, of_k)
        of_z = adjoint(v) @ xp.cast(xp.where(self.below, skew(of_turn), 0), v) @ adjoint(inverse)
        return of_k + self.as_t(adjoint(inverse) @ self.basis.over_gaps(of_z, conjugated=True) @ adjoint(v))


def turning_tangents(point: Point, of_q: Array | None, of_u: Array | None) -> Derivatives:
    q, u = point.inputs
    return [xp.or_zeros(of_q, q) @ u + q @ xp.or_zeros(of_u, u)]


def turning_gradients(point: Point, of_z: Array) -> Derivatives:
    q, u = point.inputs
    return of_z @ adjoint(u), adjoint(q) @ of_z


TURNING = Rule(turning_tangents, turning_gradients)
DECOMPOSITION, REORDERING = rule_for(SchurForm, TIED, (1, 1, 0, 1)), rule_for(SchurForm, TIED, (1, 0, 1, 0, 1))
