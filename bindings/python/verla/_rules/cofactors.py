"""The matrix of cofactors, which is the derivative of the determinant.

It is det A·A⁻ᵀ where that can be trusted. Elsewhere A = U·Σ·Vᴴ gives it as det(U·Vᴴ) times the conjugate of U·Γ·Vᴴ,
where γᵢ is the product of all singular values but σᵢ.
"""

import sys
from collections.abc import Sequence

from .. import _algebra as xp
from .._algebra import COLUMN, MATRIX, ZERO_EXPONENT
from .._frameworks import framework_of, is_jax
from .._operation import operation_named
from .._route import is_followed, run
from .._svd import svd_ex
from .._types import Array, epsilon_of
from ..blas import gemm
from .refusal import TOLERANCES


def determinant_of(a: Array) -> Array:
    return run(operation_named("det"), (a,), ex=True)[0][..., None, None]


def by_inverse(a: Array) -> tuple[Array, Array]:
    """The cofactors, and whether they are right: the inverse has digits, and no factor is near the subnormal range."""
    (x, report), determinant = run(operation_named("inv"), (a,), 0.0, ex=True), determinant_of(a)
    eps, tiny = epsilon_of(xp.type_of(a)), float(xp.finfo(a).tiny)
    regular = (report.succeeded & (report.rcond >= eps / TOLERANCES[eps]))[..., None, None]
    return determinant * x.mT, regular & (abs(determinant) >= tiny / eps) & (xp.amax(abs(a), MATRIX) <= eps / tiny)


def by_svd(a: Array) -> Array:
    """Rows and columns are scaled first, and every power of two is kept apart until the end."""
    sizes = xp.exponents(a)
    rows = xp.amax(sizes, (-1,))
    columns = xp.amax(xp.where(sizes == ZERO_EXPONENT, sizes, sizes - rows), COLUMN)
    u, s, vh, _ = svd_ex(xp.scaled(a, -rows - columns))

    s = s[..., None, :]
    shares = xp.where(s == s[..., -1:], 1, s[..., -1:] / s)  # γᵢ over the largest, which is the product of `others`
    others, module = s[..., :-1], xp.module_of(a)
    powers = xp.exponents(others)
    rest = module.log2(xp.where(others > 0, xp.scaled(others, -powers), 1)).sum(-1, keepdims=True)
    whole = module.floor(rest)
    total = sum([x.sum(MATRIX, keepdims=True) for x in (rows, columns, powers)], xp.cast(whole, powers))
    factor = determinant_of(u) * determinant_of(vh) * module.exp2(rest - whole)
    return xp.scaled(factor * gemm(u * shares, vh).conj(), total - rows - columns)


def cofactors(arrays: Sequence[Array], waits: bool) -> list[Array]:
    """The SVD is left out if no matrix needs it, unless finding that out would mean a wait that is not allowed."""
    (a,) = arrays
    found, right = by_inverse(a)

    def mended() -> Array:
        return xp.where(right, found, by_svd(a))

    if is_jax(a):
        return [sys.modules["jax"].lax.cond(right.all(), lambda: found, mended)]
    may_look = not is_followed(right) and (a.is_cpu or (waits and not framework_of(a).is_capturing(a)))
    return [xp.by_rows(found if may_look and right.all() else mended())]
