"""Refuses a derivative that rounding errors would swamp, at whichever order they begin to.

A rule estimates its error as a `Doubt`, and multiplies its result by the factor that `vouch` gives: 1, or NaN, unless
an error is raised. That factor's own derivative is 0 times the factor for the next order. So a derivative of any order
and nesting holds the factor for that order, and a NaN in it cannot be differentiated away.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from .._errors import MOST_NAMED
from .differentiable import Derivatives, Operator, Point, Rule, define
from .errors import TensorError


class NoDerivativeError(TensorError):
    """A derivative does not exist, or cannot be computed in this precision."""


class Doubt(NamedTuple):
    """Each is of shape (..., 1, 1) for whole matrices, or (..., 1, k) for their columns."""

    error: Tensor
    """The relative error of a first derivative that comes from the error of the routine's outputs."""
    growth: Tensor
    """The factor by which each further order multiplies the error."""
    cancellation: Tensor
    """The size of the terms over that of their sum, which multiplies the rounding errors of the loss."""


TOLERANCES = {2.0**-52: 1e-6, 2.0**-23: 1e-2, 2.0**-10: 0.1, 2.0**-7: 0.2}
"""For each ε, the largest estimate of a relative error that is accepted: about a third of the digits are left."""

MORE_TERMS = 4
"""About how many times as many terms cancel at each further order, as measured up to the third."""


def vouch(point: Point, doubt: Doubt, reason: str | None) -> Tensor:
    """1 where the derivative is right. Elsewhere NaN, or if there is a reason and the routine waits, an error."""
    eps, _, loss_eps = point.precision
    excess = torch.maximum(doubt.error / TOLERANCES[eps], doubt.cancellation * (loss_eps / TOLERANCES[loss_eps]))
    # Inductor would fold a product with the integer 0, and lose the NaN.
    nothing = (0.0 * point.outputs[0].real).sum(tuple(range(excess.ndim - 2, point.outputs[0].ndim)))
    anchor, growth = nothing[..., None, None].expand(excess.shape), MORE_TERMS * doubt.growth.clamp(min=1)
    if reason is None or not point.waits:
        return gate_ex(anchor, excess, growth, "")
    return gate(anchor, excess, growth, f"{point.routine.lstrip('_')}: {reason}")


def define_gate(name: str, waits: bool) -> Operator:
    """The factor as a function of `anchor`, a zero that depends on the routine's input. An excess over 1 is refused."""

    def run(anchor: Tensor, excess: Tensor, growth: Tensor, message: str) -> Tensor:
        accepted = excess <= 1
        if waits and not (excess.is_cuda and torch.cuda.is_current_stream_capturing()) and not accepted.all():
            indices = [tuple(i) for i in (~accepted).flatten(-2).any(-1).nonzero()[:MOST_NAMED].tolist()]
            raise NoDerivativeError(message + (f" (at batch index {str(indices)[1:-1]})" if indices[0] else ""))
        return anchor.new_ones(anchor.shape).masked_fill_(~accepted, torch.nan)

    def fake(anchor: Tensor, excess: Tensor, growth: Tensor, message: str) -> Tensor:
        return anchor.new_empty(anchor.shape)

    def derivative(point: Point, known: Tensor | None, *_constants: Tensor | None) -> Derivatives:
        anchor, excess, growth, message = point.inputs
        return [None if known is None else known * operator(anchor, excess * growth, growth, message)]

    operator = define(name, run, fake, Rule(derivative, derivative), waits=waits)
    return operator


gate, gate_ex = define_gate("_gate", waits=True), define_gate("_gate_ex", waits=False)
