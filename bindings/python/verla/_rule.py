"""What a derivative is, for PyTorch and JAX alike.

A routine supplies its first derivative in each mode, written over `_algebra`. Higher derivatives are those of the rule.
Gradients follow PyTorch's convention for complex numbers: the loss changes by Re Σ conj(gradient)·tangent.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _algebra as xp
from ._frameworks import is_jax
from ._reports import is_success
from ._types import Array

Derivatives = Sequence[Array | None]


class Precision(NamedTuple):
    eps: float
    """That of the routine's type."""
    tiny: float
    """The size below which rounding errors shrink no further."""
    loss_eps: float
    """That of the caller's own products, through which derivatives pass. Autocast and TF32 make it larger."""


class Point(NamedTuple):
    """The call at which a derivative is taken. All arrays have the same batch."""

    routine: str
    inputs: Sequence[Array]
    options: Sequence[Any]
    outputs: Sequence[Array]
    precision: Precision
    waits: bool
    """Whether the routine may wait for the device, and so raise an error that depends on the data."""
    wanted: Sequence[bool]
    """For each input, whether it is differentiated. The gradient of any other may be left None."""


class Rule(NamedTuple):
    """Each formula takes a `Point` and the derivatives that are known, and returns the others.

    It may omit the last Nones, and is not called if nothing is known or if the first input and all outputs are empty.
    """

    tangents: Callable[..., Derivatives]
    """From a tangent for each input, or None where it is constant, to those of the outputs."""
    gradients: Callable[..., Derivatives]
    """From a gradient for each output, or None where the loss does not use it, to those of the inputs."""
    degrees: Callable[[Point], Sequence[Sequence[int]]] | None = None
    """The ways to scale the problem. Each gives the power of s by which every input and then every output grows, when
    the first input with power 1 is multiplied by s. XLA flushes subnormal numbers, so a tiny problem is scaled up."""

    def derive(self, point: Point, known: Derivatives, *, reverse: bool, words: Array | None = None) -> Derivatives:
        """A derivative or None for each input in reverse mode, or else for each output.

        `words` are the reports of a routine that does not raise. The derivatives of a member that failed are NaN.
        """
        targets, count = point.inputs if reverse else point.outputs, len(point.inputs)

        def formula(arrays: Sequence[Array], given: Derivatives) -> Derivatives:
            at = point._replace(inputs=arrays[:count], outputs=arrays[count:])
            found = (self.gradients if reverse else self.tangents)(at, *given)
            if words is None:
                return found
            factor = xp.where(is_success(words[..., 0]), 1.0, math.nan)
            return [x if x is None else x * xp.cast(xp.for_members(factor, x), x.real) for x in found]

        found: Derivatives
        if all(x is None for x in known):
            found = []
        elif all(xp.is_empty(x) for x in (point.inputs[0], *point.outputs) if xp.is_inexact(x)):
            found = [xp.zeros_like(x) if xp.is_inexact(x) else None for x in targets]
        elif self.degrees is not None and is_jax(targets[0]):
            from ._jax.lifting import lifted

            found = lifted(formula, self.degrees(point), point.inputs, point.outputs, known, reverse=reverse)
        else:
            found = formula([*point.inputs, *point.outputs], known)
        return [*found, *[None] * (len(targets) - len(found))]


def refuse(point: Point, *_known: Array | None) -> Derivatives:
    raise NotImplementedError(f"{point.routine} has no derivative")


NO_DERIVATIVE = Rule(refuse, refuse)
