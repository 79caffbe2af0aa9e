"""The operations of the standard Hermitian eigenproblem, and its subsets."""

from collections.abc import Sequence

from . import _algebra as xp
from ._errors import choose
from ._frameworks import is_dask, is_jax, is_torch
from ._operation import TRIANGLES, Choices, Formula, Operation, Options, Sizes
from ._route import adopt, apply, is_followed, run
from ._rules.eigh import SUBSET, WHOLE
from ._rules.phases import with_fixed_phases
from ._subset import Subset
from ._types import Array, Shape


def whole(size: Sizes, uplo: str | None = None, vectors: bool = True) -> Choices:
    return {"j": size["n"], "c": size["n"] if vectors else 0, "triangle": TRIANGLES[uplo]}


def values(size: Sizes, uplo: str | None = None, vectors: bool = False) -> Choices:
    return whole(size, uplo, vectors)


def by_index(_size: Sizes, uplo: str | None, vectors: bool, first: int, last: int) -> Choices:
    return whole({"n": last + 1 - first}, uplo, vectors) | {"first": first}


def by_value(size: Sizes, uplo: str | None, vectors: bool, low: float, high: float) -> Choices:
    """All the eigenvalues, but only the vectors of those in the interval."""
    return whole(size, uplo, vectors) | {"low": low, "high": high}


def with_vectors(uplo: str | None, vectors: bool) -> Options | None:
    return None if vectors else (uplo, True)


def fix_phases(_inputs: Sequence[Array], outputs: list[Array], _may_look: bool) -> tuple[list[Array], None]:
    """In the frameworks that differentiate."""
    w, v = outputs
    return [w, with_fixed_phases(v)] if is_torch(v) or is_jax(v) else outputs, None


def cut(arrays: Sequence[Array], uplo: str | None) -> list[Array]:
    """Some of the eigenpairs of a matrix. Unlike a slice, it tells their derivative that the others are not used."""
    *_, w, v, positions = arrays
    return [xp.take(w, positions, -1), xp.take(v.swapaxes(-1, -2), positions[..., None], -2).swapaxes(-1, -2)]


EIGH = Operation("eigh", "heevd", whole, WHOLE, fuller=with_vectors, finish=fix_phases)
EIGVALSH = Operation("eigvalsh", "heevd", values, WHOLE, fuller=with_vectors, finish=fix_phases)
BY_INDEX = Operation("_eigh_by_index", "heevd", by_index, finish=fix_phases)
BY_VALUE = Operation("_eigh_by_value", "heevd", by_value, finish=fix_phases)
CUT = Formula("_eigh_subset", cut, 4, 2, SUBSET, waits=True)


def triangle_of(routine: str, uplo: str | None) -> str | None:
    return None if uplo is None else choose(routine, "UPLO", uplo, {"L": "L", "U": "U", "l": "L", "u": "U"})


def expect_subset(caller: str, subset: Subset, a: Array, shape: Shape) -> None:
    subset.expect_of(caller, shape)
    if subset.by_value is not None and is_dask(a):
        raise ValueError(f"{caller}: a Dask array needs the shape of its result beforehand; use subset_by_index")


def positions_in(w: Array, subset: Subset) -> Array:
    if subset.by_index is not None:
        positions = xp.arange(w.shape[-1], w)[subset.by_index[0] : subset.by_index[1] + 1]
    else:
        positions = xp.indices_between(w.reshape(-1), *subset.ends)
    return xp.broadcast_to(positions, (*w.shape[:-1], positions.shape[0]))


def solve_subset(
    caller: str, given: Array, uplo: str | None, vectors: bool, subset: Subset, device: object, check: bool
) -> list[Array]:
    (a,) = adopt(caller, given)
    EIGH.measure(caller, [a.shape])
    expect_subset(caller, subset, a, a.shape)
    if is_followed(a):  # the derivative of one vector, or of one value, needs all the vectors
        w, v = run(EIGH, (a,), uplo, True, device=device, check=check, caller=caller)
        a = xp.copy_as(a, v)
    elif subset.by_index is not None:
        return run(BY_INDEX, (a,), uplo, vectors, *subset.ends, device=device, check=check, caller=caller)
    else:
        w, v = run(BY_VALUE, (a,), uplo, vectors, *subset.ends, device=device, check=check, caller=caller)

    positions = positions_in(w, subset)
    if not vectors and not is_followed(a):
        return [xp.take(w, positions, -1)]
    return apply(CUT, [a, w, v, positions], uplo)
