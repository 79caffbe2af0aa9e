# Generalized Hermitian eigenproblems.

using LinearAlgebra: GeneralizedEigen, PosDefException

"A `verla_generalized_options`."
struct GeneralizedOptions
    size::Csize_t
    reports::Ptr{Cvoid}
    skip_check::Int64
    indices::Ptr{Int64}
    rconds::Ptr{Float64}
    triangle::Int32
    type::Int32
    first::Int64
    rtol::Ptr{Float64}
    ranks::Ptr{Int64}
    factor::Ptr{View}
end

selected(values) = eachindex(values)
selected(values, range::AbstractUnitRange{<:Integer}) = range
selected(values, low::Real, high::Real) =
    low < high ? (Base.count(<=(low), values) + 1:Base.count(<=(high), values)) :
    throw(ArgumentError("expected vl < vu, got $low and $high"))

function solve_pencil(A::AbstractMatrix, B::AbstractMatrix, with_vectors::Bool, subset...; type::Integer=1,
                      rtol::Union{Real,Nothing}=nothing, factor=nothing, device::Device=nothing, check::Bool=true)
    type in 1:3 || throw(ArgumentError("type must be 1, 2 or 3, got $type"))
    n, T = checksquare(A), working_type(promote_type(eltype(A), eltype(B)))
    values, vectors = Vector{real(T)}(undef, n), with_vectors ? room(A, T, n, n) : nothing
    a, b = beside(A, T, A), beside(A, T, B)
    index, cut, rank = Int64[-1], rtol === nothing ? Float64[] : Float64[rtol], Int64[n]
    lower = factor === nothing ? nothing : copy_beside(A, T, factor.L)
    views = lower === nothing ? View[] : [View(lower)]
    options = GeneralizedOptions(sizeof(GeneralizedOptions), C_NULL, !check, pointer(index), C_NULL, 0, type, 0,
                                 optional(cut), isempty(cut) ? C_NULL : pointer(rank), optional(views))
    try
        GC.@preserve index cut rank lower views @verla eigh_generalized(
            queue_of(device, A)::Ptr{Cvoid}, viewed(a)::Ptr{View}, viewed(b)::Ptr{View},
            viewed(values)::Ptr{View}, viewed(vectors)::Ptr{View}, options::Ref{GeneralizedOptions})
    catch cause
        cause isa NumericalError && index[1] >= 0 ? throw(PosDefException(index[1] + 1)) : rethrow()
    end
    chosen = selected(resize!(values, rank[1]), subset...)
    return beside(A, real(T), values[chosen]), with_vectors ? vectors[:, chosen] : nothing
end

"""
    eigen(A, B, [irange | vl, vu]; type=1, rtol=nothing, factor=nothing, device=nothing, check=true)

The `LinearAlgebra.GeneralizedEigen` of `A * v = λ * B * v`, for a Hermitian `A` and a positive definite `B`. Type 2 is
`A * B * v = λ * v`, and type 3 `B * A * v = λ * v`. With `rtol`, the directions in which `B` is at most that share of its
largest eigenvalue are dropped, and there are so many fewer pairs. `factor` is `cholesky(B)`, if you have it.
"""
eigen(A::AbstractMatrix, B::AbstractMatrix, subset...; options...)::GeneralizedEigen =
    GeneralizedEigen(solve_pencil(A, B, true, subset...; options...)...)

eigvals(A::AbstractMatrix, B::AbstractMatrix, subset...; options...)::AbstractVector =
    first(solve_pencil(A, B, false, subset...; options...))
