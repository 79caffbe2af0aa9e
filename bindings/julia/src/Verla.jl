"""
Checked linear algebra for GPUs and CPUs: every answer is right, or you are told that it is not.

Nothing is exported. `Verla.eigen`, `Verla.qr`, `Verla.sum` and the rest return what their namesakes in Julia's
standard library do, and take a `device`: `"cpu"`, `"cuda"`, `"cuda:N"`, `"sycl"`, `"auto"` or a [`Verla.Queue`](@ref).
By default a `CuArray` or a `oneArray` is worked on where it lies, and any other array on the CPU.
"""
module Verla

import Libdl
using LinearAlgebra: ColumnNorm, Eigen, Hermitian, NoPivot, QR, QRCompactWY, QRPivoted, Symmetric, Transpose
using LinearAlgebra: checksquare, diagind, tril!
using SparseArrays: SparseMatrixCSC, SparseVector, nnz, nonzeros, rowvals, sparse

include("library.jl")
include("places.jl")
include("views.jl")

# Each other file is a family of routines. A new one makes the precompiled package stale.
include_dependency(@__DIR__)
foreach(include, setdiff(filter(endswith(".jl"), readdir(@__DIR__)), ["Verla.jl", "library.jl", "places.jl", "views.jl"]))

end
