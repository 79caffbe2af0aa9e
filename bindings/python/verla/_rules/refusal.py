"""Refuses a derivative that rounding errors would swamp, at whichever order they begin to.

A rule estimates its error as a `Doubt`, and multiplies its result by the factor that `vouch` gives: 1, or NaN, unless
an error is raised. That factor's own derivative is 0 times the factor for the next order. So a derivative of any order
and nesting holds the factor for that order, and a NaN in it cannot be differentiated away.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .. import _algebra as xp
from .._operation import Formula
from .._route import apply
from .._rule import Derivatives, Point, Rule
from .._types import Array


class Doubt(NamedTuple):
    """Each is of shape (..., 1, 1) for whole matrices, or (..., 1, k) for their columns."""

    error: Array
    """The relative error of a first derivative that comes from the error of the routine's outputs."""
    growth: Array
    """The factor by which each further order multiplies the error."""
    cancellation: Array
    """The size of the terms over that of their sum, which multiplies the rounding errors of the loss."""


TOLERANCES = {2.0**-52: 1e-6, 2.0**-23: 1e-2, 2.0**-10: 0.1, 2.0**-7: 0.2}
"""For each ε, the largest estimate of a relative error that is accepted: about a third of the digits are left."""

MORE_TERMS = 4
"""About how many times as many terms cancel at each further order, as measured up to the third."""


def vouch(point: Point, doubt: Doubt, reason: str | None) -> Array:
    """1 where the derivative is right. Elsewhere NaN, or if there is a reason and the routine waits, an error.

    A reason starts with "no derivative" or "no trustworthy derivative", by which JAX's front end knows it.
    """
    eps, _, loss_eps = point.precision
    excess = xp.maximum(doubt.error / TOLERANCES[eps], doubt.cancellation * (loss_eps / TOLERANCES[loss_eps]))
    excess, growth = xp.detach(excess), xp.detach(MORE_TERMS * xp.clip(doubt.growth, 1))
    # Inductor would fold a product with the integer 0, and lose the NaN.
    nothing = (0.0 * point.outputs[0].real).sum(tuple(range(excess.ndim - 2, point.outputs[0].ndim)))
    arrays = [xp.broadcast_to(nothing[..., None, None], excess.shape), excess, growth]
    if reason is None or not point.waits:
        return apply(GATE_EX, arrays, "")[0]
    return apply(GATE, arrays, f"{point.routine.lstrip('_')}: {reason}")[0]


def define_gate(name: str, raises: bool) -> Formula:
    """The factor as a function of an anchor, a zero that depends on the input. An excess over 1 is refused."""

    def factor(arrays: Sequence[Array], message: str) -> list[Array]:
        _, excess, _ = arrays
        return [xp.by_rows(xp.where(excess <= 1, xp.ones_like(excess), math.nan))]

    def derivative(point: Point, known: Array | None, *_constants: Array | None) -> Derivatives:
        anchor, excess, growth = point.inputs
        return [None if known is None else known * apply(gate, [anchor, excess * growth, growth], *point.options)[0]]

    gate = Formula(name, factor, 3, 1, Rule(derivative, derivative), raises=raises)
    return gate


GATE, GATE_EX = define_gate("_gate", raises=True), define_gate("_gate_ex", raises=False)
