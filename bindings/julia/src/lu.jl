# The LU factorization in LinearAlgebra's own form, and linear systems, inverses and determinants.

using LinearAlgebra: AdjointFactorization, LU, LowerTriangular, SingularException, TransposeFactorization
using LinearAlgebra: UpperTriangular

"A `verla_lu_options`."
struct LuOptions
    size::Csize_t
    reports::Ptr{Int32}
    skip_check::Int64
    indices::Ptr{Int64}
    rconds::Ptr{Float64}
    rcond::Ptr{Float64}
    assume::Int32
    triangle::Int32
end

"The exceptions that LinearAlgebra has for a `verla_verdict`."
const PIVOT_EXCEPTIONS = Dict(9 => PosDefException, 10 => SingularException)

"Runs `call(options)`, and returns the place of the first pivot that is zero, or 0."
function with_lu_options(call; check::Bool, rcond::Union{Real,Nothing}=nothing, assume::Symbol=:general, uplo=nothing)
    report, index, least = zeros(Int32, 3), Int64[-1], Float64[something(rcond, 0)]
    structure = findfirst(==(assume), (:general, :positive_definite, :lower, :upper)) - 1
    triangle = findfirst(==(uplo), (nothing, :L, :U)) - 1
    try
        GC.@preserve report index least call(LuOptions(sizeof(LuOptions), pointer(report), !check, pointer(index), C_NULL,
                                                       rcond === nothing ? C_NULL : pointer(least), structure, triangle))
    catch
        haskey(PIVOT_EXCEPTIONS, report[1]) ? throw(PIVOT_EXCEPTIONS[report[1]](index[1] + 1)) : rethrow()
    end
    return index[1] + 1
end

"""
    lu(A; allowsingular=false, device=nothing, check=true) -> LinearAlgebra.LU

`A` may have any shape. A pivot of zero throws `SingularException`, whatever `check` is, unless `allowsingular`.
"""
function lu(A::AbstractMatrix; allowsingular::Bool=false, device::Device=nothing, check::Bool=true)::LU
    factors, pivots = copy_beside(A, working_type(eltype(A)), A), zeros(Int64, min(size(A)...))
    info = with_lu_options(; check) do options
        @verla lu_factor(queue_of(device, A)::Ptr{Cvoid}, viewed(factors)::Ptr{View}, viewed(factors)::Ptr{View},
                         viewed(pivots)::Ptr{View}, options::Ref{LuOptions})
    end
    info == 0 || allowsingular || throw(SingularException(info))
    return LU(factors, copy_beside(A, pivot_type(factors), pivots .+ 1), info)
end

"A copy of `B` for the solution to overwrite."
function right_sides(A, B::AbstractVecOrMat)::AbstractArray
    n = checksquare(A)
    size(B, 1) == n || throw(DimensionMismatch("B must have $n rows, got $(size(B, 1))"))
    return copy_beside(A, working_type(promote_type(eltype(A), eltype(B))), B)
end

"What Verla may assume of a matrix of this type, and the array that holds it."
structure_of(A::AbstractMatrix) = :general, A
structure_of(A::LowerTriangular) = :lower, parent(A)
structure_of(A::UpperTriangular) = :upper, parent(A)

"""
    solve(A, B; positive_definite=false, rcond=nothing, device=nothing, check=true)
    solve(F, B; rcond=nothing, device=nothing, check=true)

`A \\ B` for a square `A`, or `F \\ B` for an `LU`, its transpose or its adjoint. Throws `SingularException` if the
reciprocal condition, once rows and columns are scaled, is below `rcond`, by default ε. Its `info` is the place of a
pivot that is zero, or else 0. With `positive_definite` the triangles are read as by [`cholesky`](@ref).
"""
function solve(A::AbstractMatrix, B::AbstractVecOrMat; positive_definite::Bool=false,
               rcond::Union{Real,Nothing}=nothing, device::Device=nothing, check::Bool=true)::AbstractArray
    X = right_sides(A, B)
    (assume, stored), uplo = structure_of(A), nothing
    if positive_definite
        assume, (stored, uplo) = :positive_definite, stored_triangle(A)
    end
    a = beside(X, eltype(X), stored)
    with_lu_options(; check, rcond, assume, uplo) do options
        @verla solve(queue_of(device, X)::Ptr{Cvoid}, viewed(a)::Ptr{View}, viewed(X)::Ptr{View}, viewed(X)::Ptr{View},
                     options::Ref{LuOptions})
    end
    return X
end

"The factors, and their `verla_form`."
form_of(F::LU) = F, 0
form_of(F::TransposeFactorization) = parent(F), 1
form_of(F::AdjointFactorization) = parent(F), 3

const DenseLU = LU{<:Any,<:StridedMatrix}

function solve(F::Union{DenseLU,TransposeFactorization{<:Any,<:DenseLU},AdjointFactorization{<:Any,<:DenseLU}},
               B::AbstractVecOrMat; rcond::Union{Real,Nothing}=nothing, device::Device=nothing, check::Bool=true)::AbstractArray
    plain, form = form_of(F)
    X = right_sides(plain.factors, B)
    factors, pivots = beside(X, eltype(X), plain.factors), Int64.(Array(plain.ipiv)) .- 1
    with_lu_options(; check, rcond) do options
        @verla lu_solve(queue_of(device, X)::Ptr{Cvoid}, form::Int32, viewed(factors)::Ptr{View}, viewed(pivots)::Ptr{View},
                        viewed(X)::Ptr{View}, viewed(X)::Ptr{View}, options::Ref{LuOptions})
    end
    return X
end

"""
    inv(A; rcond=nothing, device=nothing, check=true) -> Matrix

Throws `SingularException` as [`solve`](@ref) does.
"""
function inv(A::AbstractMatrix; rcond::Union{Real,Nothing}=nothing, device::Device=nothing, check::Bool=true)::AbstractMatrix
    n, a = checksquare(A), factorable(A)
    X = room(a, eltype(a), n, n)
    with_lu_options(; check, rcond) do options
        @verla inv(queue_of(device, a)::Ptr{Cvoid}, viewed(a)::Ptr{View}, viewed(X)::Ptr{View}, options::Ref{LuOptions})
    end
    return X
end

"""
    det(A; device=nothing, check=true)

Throws `NumericalError` if it overflows, or underflows to zero. [`logabsdet`](@ref) never does.
"""
function det(A::AbstractMatrix; device::Device=nothing, check::Bool=true)::Number
    checksquare(A)
    a = factorable(A)
    value = zeros(eltype(a), 1)
    @verla det(queue_of(device, a)::Ptr{Cvoid}, viewed(a)::Ptr{View}, viewed(value)::Ptr{View}, Options(check)::Ref{Options})
    return value[1]
end

"""
    logabsdet(A; device=nothing, check=true) -> (logarithm, sign)

For a determinant of zero they are `-Inf` and 0.
"""
function logabsdet(A::AbstractMatrix; device::Device=nothing, check::Bool=true)::Tuple
    checksquare(A)
    a = factorable(A)
    sign, logarithm = zeros(eltype(a), 1), zeros(real(eltype(a)), 1)
    @verla slogdet(queue_of(device, a)::Ptr{Cvoid}, viewed(a)::Ptr{View}, viewed(sign)::Ptr{View},
                   viewed(logarithm)::Ptr{View}, Options(check)::Ref{Options})
    return logarithm[1], sign[1]
end
