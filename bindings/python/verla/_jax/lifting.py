"""Scales a tiny problem up by powers of two, so that its derivative meets no subnormal number for XLA to flush.

Any other is multiplied by 1. A derivative is linear in the ones that are known, so those are scaled likewise.
"""

import functools
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp

from .._types import Array
from .subnormal import ZERO_EXPONENT, exponent, scaled

Arrays = Sequence[Array | None]


def shortfall(largest: Array, like: Array) -> Array:
    """The shift that leaves twice the precision between the largest entry and the subnormal numbers."""
    info = jnp.finfo(like.dtype)
    return jnp.where(largest < ZERO_EXPONENT // 2, 0, jnp.maximum(info.minexp + 2 * info.nmant - largest, 0))


@functools.partial(jax.jit, static_argnames=("degrees", "reverse"))
def shifts_for(
    inputs: Arrays, outputs: Arrays, known: Arrays, degrees: tuple[tuple[int, ...], ...], reverse: bool
) -> tuple[list[Array], list[Array], list[Array]]:
    """For the inputs and outputs, for the known derivatives, and for those that are found."""
    arrays, first = [*inputs, *outputs], inputs[0]
    assert first is not None
    batch_axes = first.ndim - 2
    none = 0 * exponent(first, batch_axes)
    shifts = [none] * len(arrays)
    for powers in degrees:
        if 1 in powers:
            lift = shortfall(exponent(arrays[powers.index(1)], batch_axes), first)
            shifts = [shift + power * lift for shift, power in zip(shifts, powers, strict=True)]

    # A tangent grows as its array does, and a gradient shrinks.
    of_inputs, of_outputs = shifts[: len(inputs)], shifts[len(inputs) :]
    given, found = ([-s for s in of_outputs], [-s for s in of_inputs]) if reverse else (of_inputs, of_outputs)
    sizes = [exponent(x, batch_axes) + shift for x, shift in zip(known, given, strict=True) if x is not None]
    lift = shortfall(functools.reduce(jnp.maximum, sizes), first)

    def spread(own: Sequence[Array], over: Arrays) -> list[Array]:
        return [s if x is None else s[(..., *[None] * (x.ndim - s.ndim))] for s, x in zip(own, over, strict=True)]

    targets = inputs if reverse else outputs
    return spread(shifts, arrays), spread([s + lift for s in given], known), spread([-s - lift for s in found], targets)


def lifted(
    formula: Callable[[Arrays, Arrays], Arrays],
    degrees: Sequence[Sequence[int]],
    inputs: Arrays,
    outputs: Arrays,
    known: Arrays,
    *,
    reverse: bool,
) -> Arrays:
    """formula(inputs and outputs, known). `degrees` are those of a `Rule`, whose first input holds matrices."""
    constants = jax.lax.stop_gradient((list(inputs), list(outputs), list(known)))
    of_arrays, of_known, of_found = shifts_for(*constants, tuple(map(tuple, degrees)), reverse)
    arrays = [
        scaled(x, shift) if any(powers) else x
        for x, shift, *powers in zip([*inputs, *outputs], of_arrays, *degrees, strict=True)
    ]
    found = formula(arrays, [x if x is None else scaled(x, shift) for x, shift in zip(known, of_known, strict=True)])
    return [x if x is None else scaled(x, shift) for x, shift in zip(found, of_found, strict=False)]
