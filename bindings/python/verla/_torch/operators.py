"""The operators verla::eigh, eigh_ex, qr and qr_ex, on tensors of the four scalar types.

Each returns two factors and the words of the reports. Those that wait and raise leave the reports empty.
"""

import torch
from torch import Tensor

from .. import _direct
from .._reports import WORDS
from . import eigh_rule, qr_rule
from .differentiable import Operator, define
from .phases import fix_phases

Outputs = tuple[Tensor, Tensor, Tensor]


def by_columns(like: Tensor, shape: tuple[int, ...]) -> Tensor:
    return like.new_empty((*shape[:-2], shape[-1], shape[-2])).mT.detach()


def report_words(a: Tensor, wait: bool) -> Tensor:
    return a.new_empty((*a.shape[:-2], 0 if wait else WORDS), dtype=torch.int32)


def define_eigh(name: str, wait: bool) -> Operator:
    def run(a: Tensor, uplo: str | None = None, vectors: bool = True, check: bool = True) -> Outputs:
        w, *others = _direct.eigh(name if vectors or not wait else "eigvalsh", a, uplo, vectors, check, wait, None)
        v = others[0] if vectors else by_columns(a, (*a.shape[:-1], 0))
        fix_phases(v)
        return w, v, report_words(a, wait) if wait else others[-1]

    def fake(a: Tensor, uplo: str | None = None, vectors: bool = True, check: bool = True) -> Outputs:
        w = a.new_empty(a.shape[:-1], dtype=a.dtype.to_real())
        return w, by_columns(a, (*a.shape[:-1], a.shape[-1] if vectors else 0)), report_words(a, wait)

    return define(name, run, fake, eigh_rule.WHOLE, waits=wait)


def define_qr(name: str, wait: bool) -> Operator:
    def run(a: Tensor, mode: str = "reduced", check: bool = True) -> Outputs:
        q, r, *words = _direct.qr(name, a, mode, check, wait, None)
        return q, r, report_words(a, wait) if wait else words[0]

    def fake(a: Tensor, mode: str = "reduced", check: bool = True) -> Outputs:
        q, r = _direct.factor_shapes(a.shape, mode)
        return by_columns(a, q), by_columns(a, r), report_words(a, wait)

    return define(name, run, fake, qr_rule.RULE, waits=wait)


def cut(a: Tensor, w: Tensor, v: Tensor, positions: Tensor, uplo: str | None) -> tuple[Tensor, Tensor]:
    """Some of the eigenpairs of `a`. Unlike a slice, it tells their derivative that the others are not used."""
    return w.gather(-1, positions), v.mT.gather(
        -2, positions[..., None].expand(*positions.shape, w.shape[-1])
    ).mT.detach()


eigh_subset = define("_eigh_subset", cut, cut, eigh_rule.SUBSET, waits=True)
eigh, eigh_ex = define_eigh("eigh", wait=True), define_eigh("eigh_ex", wait=False)
qr, qr_ex = define_qr("qr", wait=True), define_qr("qr_ex", wait=False)
