"""QR in LAPACK's packed form: R on and above the diagonal, and below it the reflectors whose product is Q.

Each routine is checked, leaves its input alone and raises `verla.LinAlgError` for a matrix that failed. `device` and
`check` are as for `verla.eigh`. An `_ex` form adds a `verla.Report` to the results, and neither waits nor raises.
"""

import operator

from ._errors import choose, error_class, expect_matrices
from ._operation import FORMS, SIDES, Choices, Operation, Sizes
from ._reports import Report
from ._route import adopt, run
from ._rules.qr import with_pivots
from ._rules.reflectors import APPLYING, FORMING, PACKING
from ._types import Array

__all__ = ["geqp3", "geqp3_ex", "geqrf", "geqrf_ex", "ungqr", "ungqr_ex", "unmqr", "unmqr_ex"]


def _width(size: Sizes, columns: int | None = None) -> Choices:
    if columns is not None and not size["r"] <= columns <= size["m"]:
        raise ValueError(f"ungqr: expected {size['r']} to {size['m']} columns, got {columns}")
    return {"j": size["r"] if columns is None else columns}


def _way(_size: Sizes, side: str = "left", form: str = "plain") -> Choices:
    return {"side": SIDES[side], "form": FORMS[form]}


_GEQRF = Operation("geqrf", "geqrf", rule=PACKING)
_GEQP3 = Operation("geqp3", "geqp3", rule=with_pivots(PACKING))
_UNGQR = Operation("ungqr", "ungqr", _width, FORMING)
_UNMQR = Operation("unmqr", "unmqr", _way, APPLYING)


def geqrf(a: Array, *, device: object = None, check: bool = True) -> tuple[Array, Array]:
    """The packed form of matrices of shape (..., m, n), and tau.

    >>> packed, tau = verla.lapack.geqrf([[3], [4]])
    >>> verla.lapack.ungqr(packed, tau)
    array([[-0.6],
           [-0.8]])
    """
    packed, tau = run(_GEQRF, (a,), device=device, check=check)
    return packed, tau


def geqrf_ex(a: Array, *, device: object = None, check: bool = True) -> tuple[Array, Array, Report]:
    """`geqrf` with a report."""
    packed, tau, report = run(_GEQRF, (a,), device=device, check=check, ex=True)
    return packed, tau, report


def geqp3(a: Array, *, device: object = None, check: bool = True) -> tuple[Array, Array, Array]:
    """The packed form of a[:, pivots], tau, and the pivots, which count from 0."""
    packed, tau, pivots = run(_GEQP3, (a,), device=device, check=check)
    return packed, tau, pivots


def geqp3_ex(a: Array, *, device: object = None, check: bool = True) -> tuple[Array, Array, Array, Report]:
    """`geqp3` with a report."""
    packed, tau, pivots, report = run(_GEQP3, (a,), device=device, check=check, ex=True)
    return packed, tau, pivots, report


def _reflectors(caller: str, *operands: Array) -> list[Array]:
    """The operands, with the packed form cut to the columns that hold reflectors."""
    packed, tau, *others = adopt(caller, *operands)
    expect_matrices(caller, "packed", packed.shape)
    if tau.ndim == 0 or tau.shape[-1] > min(packed.shape[-2:]):
        got = f"shapes {tuple(packed.shape)} and {tuple(tau.shape)}"
        raise error_class(packed)(f"{caller}: expected tau to have at most min(m, n) entries, got {got}")
    return [packed[..., : tau.shape[-1]], tau, *others]


def _form(packed: Array, tau: Array, columns: int | None, device: object, check: bool, ex: bool) -> list[Array]:
    operands = _reflectors("ungqr_ex" if ex else "ungqr", packed, tau)
    width = None if columns is None else operator.index(columns)
    return run(_UNGQR, operands, width, device=device, check=check, ex=ex)


def ungqr(packed: Array, tau: Array, columns: int | None = None, *, device: object = None, check: bool = True) -> Array:
    """The leading columns of Q: as many as there are reflectors, or more, up to m."""
    return _form(packed, tau, columns, device, check, ex=False)[0]


def ungqr_ex(
    packed: Array, tau: Array, columns: int | None = None, *, device: object = None, check: bool = True
) -> tuple[Array, Report]:
    """`ungqr` with a report."""
    q, report = _form(packed, tau, columns, device, check, ex=True)
    return q, report


def _apply(operands: tuple[Array, ...], side: str, form: str, device: object, check: bool, ex: bool) -> list[Array]:
    caller = "unmqr_ex" if ex else "unmqr"
    choose(caller, "side", side, SIDES)
    choose(caller, "form", form, FORMS)
    return run(_UNMQR, _reflectors(caller, *operands), side, form, device=device, check=check, ex=ex)


def unmqr(
    packed: Array,
    tau: Array,
    c: Array,
    *,
    side: str = "left",
    form: str = "plain",
    device: object = None,
    check: bool = True,
) -> Array:
    """Q @ c, or on the "right" side c @ Q, for the m×m Q in "plain", "transposed", "conjugated" or "adjoint" form."""
    return _apply((packed, tau, c), side, form, device, check, ex=False)[0]


def unmqr_ex(
    packed: Array,
    tau: Array,
    c: Array,
    *,
    side: str = "left",
    form: str = "plain",
    device: object = None,
    check: bool = True,
) -> tuple[Array, Report]:
    """`unmqr` with a report."""
    product, report = _apply((packed, tau, c), side, form, device, check, ex=True)
    return product, report
