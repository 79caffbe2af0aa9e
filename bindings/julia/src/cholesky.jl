# The Cholesky factorization, in LinearAlgebra's own forms.

using LinearAlgebra: Cholesky, CholeskyPivoted, PosDefException, RowMaximum

"A `verla_cholesky_options`."
struct CholeskyOptions
    size::Csize_t
    reports::Ptr{Cvoid}
    skip_check::Int64
    indices::Ptr{Int64}
    triangle::Int32
    upper::Int32
    tolerance::Ptr{Float64}
    ranks::Ptr{Int64}
end

"Returns `call(options)`. A pivot that is not positive becomes the exception that LinearAlgebra throws for it."
function with_cholesky_options(call; check::Bool, upper::Bool, uplo=nothing, tolerance=Float64[], ranks=Int64[])
    index = Int64[-1]
    triangle = findfirst(==(uplo), (nothing, :L, :U)) - 1
    try
        return GC.@preserve index tolerance ranks call(CholeskyOptions(
            sizeof(CholeskyOptions), C_NULL, !check, pointer(index), triangle, upper, optional(tolerance), optional(ranks)))
    catch cause
        cause isa NumericalError && index[1] >= 0 ? throw(PosDefException(index[1] + 1)) : rethrow()
    end
end

"The factor, and the letter of its triangle, which is the one that is stored of `A` or else the upper."
function cholesky_factor(A::AbstractMatrix, pivots; device::Device=nothing, check::Bool=true, pivoting...)
    n = checksquare(A)
    a, uplo = stored_triangle(A)
    factor = room(a, eltype(a), n, n)
    with_cholesky_options(; check, upper=uplo != :L, uplo, pivoting...) do options
        @verla cholesky(queue_of(device, a)::Ptr{Cvoid}, viewed(a)::Ptr{View}, viewed(factor)::Ptr{View},
                        viewed(pivots)::Ptr{View}, options::Ref{CholeskyOptions})
    end
    return factor, uplo == :L ? 'L' : 'U'
end

"""
    cholesky(A, pivot=NoPivot(); device=nothing, check=true)
    cholesky(A, RowMaximum(); tolerance=nothing, device=nothing, check=true)

A `LinearAlgebra.Cholesky`, or for a semidefinite `A` a `LinearAlgebra.CholeskyPivoted`, which stops when no pivot
exceeds `tolerance` times the largest entry. The triangles are read as by [`eigen`](@ref). Throws `PosDefException` for
any other matrix, whatever `check` is.
"""
function cholesky(A::AbstractMatrix, ::NoPivot=NoPivot(); device::Device=nothing, check::Bool=true)::Cholesky
    return Cholesky(cholesky_factor(A, nothing; device, check)..., 0)
end

function cholesky(A::AbstractMatrix, ::RowMaximum; tolerance::Union{Real,Nothing}=nothing, device::Device=nothing,
                  check::Bool=true)::CholeskyPivoted
    n = size(A, 1)
    pivots, ranks = zeros(Int64, n), Int64[0]
    given = tolerance === nothing ? Float64[] : Float64[tolerance]
    factor, uplo = cholesky_factor(A, pivots; device, check, tolerance=given, ranks)
    largest = n == 0 ? 0 : abs2(only(Array(factor[1:1, 1:1])))
    cut = something(tolerance, (n + 8) * eps(real(eltype(factor)))) * largest
    return CholeskyPivoted(factor, uplo, pivots .+ 1, ranks[1], cut, Int(ranks[1] < n))
end

"""
    cho_solve(F::Cholesky, B; device=nothing, check=true)

`F \\ B`, with the backward error of each column checked.
"""
function cho_solve(F::Cholesky, B::AbstractVecOrMat; device::Device=nothing, check::Bool=true)::AbstractArray
    T = working_type(promote_type(eltype(F), eltype(B)))
    factor, X = beside(F.factors, T, F.factors), copy_beside(F.factors, T, B)
    with_cholesky_options(; check, upper=F.uplo == 'U') do options
        @verla cho_solve(queue_of(device, X)::Ptr{Cvoid}, viewed(factor)::Ptr{View}, viewed(X)::Ptr{View},
                         viewed(X)::Ptr{View}, options::Ref{CholeskyOptions})
    end
    return X
end
