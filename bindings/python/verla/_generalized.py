"""The operations of the generalized Hermitian eigenproblem, and its subsets."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _algebra as xp
from ._cholesky import CHOLESKY
from ._frameworks import is_jax
from ._operation import Choices, Formula, Operation, Options, Sizes
from ._route import adopt, apply, is_followed, run
from ._rules.generalized import FACTORED, SUBSET, WHOLE
from ._scalars import share
from ._standard import cut, expect_subset, fix_phases, positions_in, whole
from ._subset import Subset
from ._types import Array


class Pencil(NamedTuple):
    """What a caller has said about the second matrix."""

    b: Array
    kind: int
    rtol: float | None
    factor: Array | None
    careful: bool = False

    def validated(self, caller: str) -> "Pencil":
        if self.b is None and (self.kind != 1 or self.rtol is not None or self.factor is not None or self.careful):
            raise ValueError(f"{caller}: type, rtol, factor and careful are for a generalized problem, and need b")
        if self.kind not in (1, 2, 3):
            raise ValueError(f"{caller}: expected type to be 1, 2 or 3, got {self.kind!r}")
        if self.rtol is not None and self.factor is not None:
            raise ValueError(f"{caller}: expected rtol or factor, got both")
        return self._replace(kind=int(self.kind), rtol=share(caller, "rtol", self.rtol))


def spectrum(size: Sizes, uplo: str | None, kind: int, vectors: bool, first: int, length: int | None) -> Choices:
    return whole(size if length is None else {"n": length}, uplo, vectors) | {"type": kind, "first": first}


def definite(
    size: Sizes, uplo: str | None, kind: int, vectors: bool, first: int, length: int | None, careful: bool
) -> Choices:
    return spectrum(size, uplo, kind, vectors, first, length) | {"careful": careful}


def truncated(
    size: Sizes, uplo: str | None, kind: int, vectors: bool, first: int, length: int | None, rtol: float
) -> Choices:
    return spectrum(size, uplo, kind, vectors, first, length) | {"rtol": rtol}


def with_vectors(uplo: str | None, kind: int, vectors: bool, *others: object) -> Options | None:
    return None if vectors else (uplo, kind, True, *others)


def cut_pencil(arrays: Sequence[Array], uplo: str | None, kind: int) -> list[Array]:
    return cut(arrays, uplo)


DEFINITE = Operation("_eigh_generalized", "hegvd", definite, WHOLE, fuller=with_vectors, finish=fix_phases)
WITH_FACTOR = Operation("_eigh_factored", "hegvd_factored", definite, FACTORED, fuller=with_vectors, finish=fix_phases)
TRUNCATED = Operation("_eigh_truncated", "hegvd_truncated", truncated)
CUT = Formula("_eigh_generalized_subset", cut_pencil, 5, 2, SUBSET, waits=True)


def shared_factor(caller: str, a: Array, b: Array, uplo: str | None, **how: Any) -> Array | None:
    """JAX would give each of several A a copy of B to factor. None unless B is shared, and precise enough."""
    a, b = adopt(caller, a, b)
    batch, _ = DEFINITE.measure(caller, [a.shape, b.shape])
    if math.prod(b.shape[:-2]) >= math.prod(batch) or not (xp.is_inexact(a) and xp.is_inexact(b)):
        return None
    if xp.finfo(b).eps > xp.finfo(a).eps:
        return None
    return run(CHOLESKY, (xp.detach(b),), False, uplo, caller=caller, **how)[0]


def solve_pencil(
    caller: str,
    a: Array,
    pencil: Pencil,
    uplo: str | None,
    vectors: bool,
    subset: Subset | None,
    **how: Any,
) -> list[Any]:
    """The values and the vectors; then the ranks if there is a cut-off, and the report if `how` has `ex`."""
    if is_jax(a) and pencil.factor is None and pencil.rtol is None and not how["ex"]:
        pencil = pencil._replace(factor=shared_factor(caller, a, pencil.b, uplo, **how))
    operands = [a, pencil.b, *([] if pencil.factor is None else [pencil.factor])]
    operation = TRUNCATED if pencil.rtol is not None else DEFINITE if pencil.factor is None else WITH_FACTOR

    def solve(with_v: bool, first: int = 0, length: int | None = None) -> list[Any]:
        last = bool(pencil.careful) if pencil.rtol is None else pencil.rtol
        return run(operation, operands, uplo, pencil.kind, with_v, first, length, last, caller=caller, **how)

    if subset is None:
        return solve(vectors)
    operands = adopt(caller, *operands)
    batch, sizes = operation.measure(caller, [x.shape for x in operands])
    expect_subset(caller, subset, operands[0], (*batch, sizes["n"], sizes["n"]))
    followed = pencil.rtol is None and any(is_followed(x) for x in operands)
    if subset.by_index is not None and not followed:
        return solve(vectors, subset.by_index[0], subset.by_index[1] + 1 - subset.by_index[0])
    w, v, *ranks = solve(True)
    positions = positions_in(w, subset)
    if ranks:  # what was dropped is in no interval
        positions = positions[..., : int((xp.take(w, positions, -1) < math.inf).sum())]
    if not followed:
        return [*cut([w, v, positions], uplo), *ranks]
    matrices = [xp.broadcast_to(xp.copy_as(x, v), v.shape) for x in operands[:2]]
    return apply(CUT, [*matrices, w, v, positions], uplo, pencil.kind)
