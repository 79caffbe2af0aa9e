"""Takes the frameworks' sparse matrices apart."""

from typing import NamedTuple

import numpy as np

from ._errors import choose
from ._frameworks import NUMPY, framework_of, is_torch
from ._types import Array, Shape

FORMATS = {"csr": "csr", "csc": "csc", "coo": "coo"}


class Parts(NamedTuple):
    """A sparse matrix as the library stores it. A vector has the format "vector", and no inner indices."""

    format: str
    shape: Shape
    values: Array
    inner: Array
    outer: Array


def vector(shape: Shape, values: Array, indices: Array) -> Parts:
    return Parts("vector", shape, values, indices[:0], indices)


def from_scipy(a: Array) -> Parts:
    """CuPy's matrices are alike."""
    if len(a.shape) == 1:
        a = a.tocoo()
        return vector(a.shape, a.data, a.coords[0])
    if a.format == "coo":
        return Parts("coo", a.shape, a.data, a.col, a.row)
    if a.format != "csc":
        a = a.tocsr()
    return Parts(a.format, a.shape, a.data[: a.nnz], a.indices[: a.nnz], a.indptr)


def from_torch(routine: str, a: Array) -> Parts:
    import torch

    from ._frameworks.for_torch import expect_constant

    if a.layout == torch.strided or a.dense_dim() > 0:
        raise TypeError(f"{routine}: expected a tensor that is sparse in every dimension, got a dense one")
    expect_constant(routine, a)
    shape = tuple(a.shape)
    if a.layout == torch.sparse_csr:
        return Parts("csr", shape, a.values(), a.col_indices(), a.crow_indices())
    if a.layout == torch.sparse_csc:
        return Parts("csc", shape, a.values(), a.row_indices(), a.ccol_indices())
    a = a.to_sparse_coo()
    values, indices = a._values(), a._indices()  # which, unlike values(), need no coalescing
    return vector(shape, values, indices[0]) if a.ndim == 1 else Parts("coo", shape, values, indices[1], indices[0])


def from_arrays(routine: str, arrays: tuple[Array, ...], shape: Shape | None, format: str) -> Parts:
    if len(arrays) != 3:
        raise TypeError(f"{routine}: expected the three arrays (values, indices, offsets), got {len(arrays)}")
    values, inner, outer = (np.asarray(x) if framework_of(x) is NUMPY else x for x in arrays)
    if any(x.ndim != 1 for x in (values, inner, outer)):
        raise ValueError(
            f"{routine}: expected arrays of one dimension, got {values.ndim}, {inner.ndim} and {outer.ndim}"
        )
    if shape is None:

        def reach(indices: Array) -> int:
            return int(indices.max()) + 1 if len(indices) else 0

        shape = reach(outer) if format == "coo" else len(outer) - 1, reach(inner)
        shape = shape[::-1] if format == "csc" else shape
    if len(shape) != 2:
        raise ValueError(f"{routine}: expected a shape of two dimensions, got {tuple(shape)}")
    return Parts(format, tuple(map(int, shape)), values, inner, outer)


def take_apart(routine: str, a: Array, shape: Shape | None, format: str | None) -> Parts:
    if isinstance(a, tuple):
        return from_arrays(routine, a, shape, choose(routine, "format", format or "csr", FORMATS))
    if not is_torch(a) and not hasattr(a, "tocsr"):
        expected = "a SciPy, CuPy or PyTorch sparse matrix, or (values, indices, offsets)"
        raise TypeError(f"{routine}: expected {expected}, got {type(a).__name__}")
    if shape is not None or format is not None:
        raise TypeError(f"{routine}: expected shape and format only with raw arrays, got them with a matrix")
    if len(a.shape) not in (1, 2):
        raise ValueError(f"{routine}: expected one or two dimensions, got shape {tuple(a.shape)}")
    return from_torch(routine, a) if is_torch(a) else from_scipy(a)
