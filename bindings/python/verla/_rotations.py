"""Plane rotations and reflections."""

from typing import NamedTuple

from . import _core
from ._call import ENTRIES, Call, update
from ._frameworks import untraced
from ._scalars import number
from ._types import Array, real_part, widened


class Rotation(NamedTuple):
    c: Array
    s: Array
    r: Array


@untraced
def turn(routine: str, x: Array, y: Array, c: complex, s: complex, *, reflection: bool) -> tuple[Array, Array]:
    cosine, sine = number(routine, c), number(routine, s)
    if cosine.imag != 0:
        raise ValueError(f"{routine}: expected a real c, got {cosine}")
    update(
        routine, (x, y), lambda queue, first, second: _core.turn(queue, first, second, cosine.real, sine, reflection)
    )
    return x, y


def rotate(x: Array, y: Array, c: float, s: complex) -> tuple[Array, Array]:
    """In place, x, y = c·x + s·y, c·y − conj(s)·x. Returns x and y themselves.

    They have one shape and one floating-point type, which may have 16 bits. An array that would have to be copied is
    refused. c and s need not satisfy c² + |s|² = 1.

    >>> a = numpy.array([[3.0, 1], [4, 2]])
    >>> _ = verla.rotate(a[0], a[1], 0.6, 0.8)
    >>> a[0]
    array([5. , 2.2])
    """
    return turn("rotate", x, y, c, s, reflection=False)


def reflect(x: Array, y: Array, c: float, s: complex) -> tuple[Array, Array]:
    """In place, x, y = c·x + s·y, conj(s)·x − c·y. Otherwise as `rotate`.

    >>> verla.reflect(numpy.ones(1), numpy.ones(1), 1, 2)
    (array([3.]), array([1.]))
    """
    return turn("reflect", x, y, c, s, reflection=True)


@untraced
def givens(a: Array, b: Array, *, device: object = None) -> Rotation:
    """The c ≥ 0 and s with which `rotate` takes (a, b) to (r, 0), for numbers or for each entry of arrays.

    Nothing overflows or underflows unless its true value does.

    >>> c, s, r = verla.givens(3, 4)
    >>> print(c, s, r)
    0.6 0.8 5.0
    """
    call = Call("givens", (a, b), device)
    shape, dtype = call.common_batch(*(array.shape for array in call.arrays)), call.stored_type()
    first, second = (call.input(array, dtype, ENTRIES, shape) for array in call.arrays)
    c, s, r = (call.output(shape, own, ENTRIES) for own in (real_part(widened(dtype)), widened(dtype), dtype))
    return Rotation(*call.results(_core.rotg(call.queue, first, second, c, s, r)))
