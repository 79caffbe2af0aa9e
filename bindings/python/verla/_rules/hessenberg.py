"""The turn that keeps a matrix in Hessenberg form, with a real subdiagonal and the same first vector.

Column j of K + H·Ω − Ω·H has to vanish below the subdiagonal. That gives column j + 1 of Ω from the ones before it.
"""

from typing import NamedTuple

from .. import _algebra as xp
from .._algebra import adjoint
from .._types import Array
from .similarity import rule_for, skew

REDUCIBLE = (
    "no trustworthy derivative, since entries of the subdiagonal are zero, or too small for this precision. "
    "Use a wider type"
)


class HessenbergForm(NamedTuple):
    h: Array
    q: Array

    def pattern(self) -> Array:
        indices = xp.arange(self.h.shape[-1], self.h)
        return indices[:, None] <= indices + 1

    def steps(self) -> range:
        return range(self.h.shape[-1] - (1 if xp.is_complex(self.h) else 2))

    def quotient(self, column: Array, j: int) -> Array:
        """The part of a column that step j decides, over its subdiagonal entry. A map that is its own adjoint."""
        rows = xp.arange(self.h.shape[-1], self.h)[:, None]
        on_diagonal = xp.where(rows == j + 1, 1j * column.imag, 0) if xp.is_complex(column) else 0
        return xp.divide(xp.where(rows > j + 1, column, on_diagonal), self.h[..., j + 1, j].real[..., None, None])

    def is_column(self, j: int) -> Array:
        return xp.arange(self.h.shape[-1], self.h) == j

    def turn(self, k: Array) -> Array:
        h, lower = self.h, xp.zeros_like(k)
        for j in self.steps():
            column = xp.narrow(k, -1, j, 1) + h @ xp.narrow(lower, -1, j, 1) - lower @ xp.narrow(h, -1, j, 1)
            lower = xp.where(self.is_column(j + 1), self.quotient(column, j), lower)
        return lower - adjoint(xp.tril(lower, -1))

    def turn_adjoint(self, of_turn: Array) -> Array:
        h, of_k = self.h, xp.zeros_like(of_turn)
        of_lower = xp.tril(skew(of_turn), -1) + xp.diagonal_matrix(xp.diagonal(of_turn))
        for j in reversed(self.steps()):
            column = self.quotient(xp.narrow(of_lower, -1, j + 1, 1), j)
            of_k = xp.where(self.is_column(j), column, of_k)
            of_lower = of_lower - column * adjoint(xp.narrow(h, -1, j, 1))
            of_lower = of_lower + xp.where(self.is_column(j), adjoint(h) @ column, 0)
        return of_k


REDUCTION = rule_for(HessenbergForm, REDUCIBLE, (1, 1, 0))
