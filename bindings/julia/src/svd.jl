# The singular value decomposition, and what follows from it.

using LinearAlgebra: SVD, opnorm

"A `verla_rank_options`."
struct RankOptions
    size::Csize_t
    reports::Ptr{Cvoid}
    skip_check::Int64
    rtol::Ptr{Float64}
    atol::Float64
    ranks::Ptr{Int64}
end

"""
    svd!(U, S, Vt, A; device=nothing, check=true)

Writes the factors of `A` into arrays of yours, strided or [`RawArray`](@ref). `U` and `Vt` are both thin, both square or
both `nothing`.
"""
function svd!(U::Union{Operand,Nothing}, S::Operand, Vt::Union{Operand,Nothing}, A::Operand;
              device::Device=nothing, check::Bool=true)
    @verla svd(queue_of(device, A, U, S, Vt)::Ptr{Cvoid}, viewed(A)::Ptr{View}, viewed(U)::Ptr{View}, viewed(S)::Ptr{View},
               viewed(Vt)::Ptr{View}, Options(check)::Ref{Options})
    return U, S, Vt
end

factorable(x::AbstractVector) = factorable(reshape(x, :, 1))
room_for_values(a::AbstractMatrix)::AbstractVector = room(a, real(eltype(a)), min(size(a)...))

"""
    svd(A; full=false, device=nothing, check=true) -> LinearAlgebra.SVD

The values descend, and `U` and `Vt` are orthonormal whatever the rank. With `full` they are square.
"""
function svd(A::AbstractVecOrMat; full::Bool=false, options...)::SVD
    a = factorable(A)
    (m, n), k, T = size(a), min(size(a)...), eltype(a)
    U, Vt = room(a, T, m, full ? m : k), room(a, T, full ? n : k, n)
    return SVD(svd!(U, room_for_values(a), Vt, a; options...)...)
end

"The same as [`svd`](@ref), for the values alone."
function svdvals(A::AbstractVecOrMat; options...)::AbstractVector
    a = factorable(A)
    return svd!(nothing, room_for_values(a), nothing, a; options...)[2]
end

"""
    truncated_svd(A; k=nothing, cutoff=nothing, device=nothing, check=true) -> (; factors, discarded)

An `SVD` of the largest values, and the discarded weight: the sum of the squares of the others, over that of all. It keeps
at most `k`, and no more than it takes for that weight to stay within `cutoff`, which leaves at least one.
"""
function truncated_svd(A::AbstractVecOrMat; k::Union{Integer,Nothing}=nothing, cutoff::Union{Real,Nothing}=nothing,
                       options...)::NamedTuple
    something(k, 0) >= 0 || throw(ArgumentError("k must be at least 0, got $k"))
    0 <= something(cutoff, 0) < 1 || throw(ArgumentError("cutoff must be from 0 to below 1, got $cutoff"))
    (; U, S, Vt) = svd(A; full=false, options...)
    values = Array(S)
    tails = reverse(cumsum([0.0; [s == 0 ? 0.0 : (s / Float64(values[1]))^2 for s in reverse(values)]]))
    weights = tails ./ max(tails[1], 1)  # entry j + 1 is for j values kept
    needed = cutoff === nothing ? length(S) : max(Base.count(>(cutoff), weights), min(length(S), 1))
    kept = min(needed, something(k, needed))
    return (factors=SVD(U[:, 1:kept], S[1:kept], Vt[1:kept, :]), discarded=weights[kept+1])
end

"""
    polar(A; side=:right, device=nothing, check=true) -> (; U, P)

`A = U * P`, or with `side=:left` `A = P * U`. `U` has orthonormal columns or rows, and `P` is `Hermitian` and semidefinite.
"""
function polar(A::AbstractVecOrMat; side::Symbol=:right, device::Device=nothing, check::Bool=true)::NamedTuple
    axis = findfirst(==(side), (:left, :right))
    axis === nothing && throw(ArgumentError("side must be :left or :right, got $(repr(side))"))
    a = factorable(A)
    U, P = room(a, eltype(a), size(a)...), room(a, eltype(a), size(a, axis), size(a, axis))
    @verla polar(queue_of(device, a)::Ptr{Cvoid}, (axis - 1)::Int32, viewed(a)::Ptr{View}, viewed(U)::Ptr{View},
                 viewed(P)::Ptr{View}, Options(check)::Ref{Options})
    return (; U, P=Hermitian(P))
end

"As in LinearAlgebra, an `atol` takes the place of the relative cut-off."
default_rtol(A::AbstractVecOrMat, atol::Real)::Real =
    atol > 0 ? 0 : max(size(A, 1), size(A, 2)) * eps(real(working_type(eltype(A))))

function inverse_and_rank(A::AbstractVecOrMat; atol::Real=0, rtol::Real=default_rtol(A, atol), device::Device=nothing,
                          check::Bool=true)
    a, share, ranks = factorable(A), Float64[rtol], Int64[0]
    X = room(a, eltype(a), reverse(size(a))...)
    options = RankOptions(sizeof(RankOptions), C_NULL, !check, pointer(share), atol, pointer(ranks))
    GC.@preserve share ranks @verla pinv(queue_of(device, a)::Ptr{Cvoid}, viewed(a)::Ptr{View}, viewed(X)::Ptr{View},
                                         options::Ref{RankOptions})
    return X, ranks[1]
end

"""
    pinv(A; atol=0, rtol=atol > 0 ? 0 : maximum(size(A)) * eps, device=nothing, check=true)

The pseudo-inverse. A singular value counts as zero unless it exceeds both `atol`, and `rtol` times the largest.
"""
pinv(A::AbstractVecOrMat; options...)::AbstractMatrix = first(inverse_and_rank(A; options...))

"The number of singular values that [`pinv`](@ref) keeps, with the same keywords."
function rank(A::AbstractVecOrMat; atol::Real=0, rtol::Real=default_rtol(A, atol), options...)::Int
    atol >= 0 && rtol >= 0 || throw(ArgumentError("atol and rtol must be at least 0, got $atol and $rtol"))
    S = Array(svdvals(A; options...))
    return Base.count(s -> s > max(eltype(S)(atol), eltype(S)(rtol) * S[1]), S)
end

"""
    cond(A, p=2; device=nothing, check=true)

The condition number in the norm `p`, which is 2 or, for a square matrix, 1 or `Inf`. It is `Inf` if a singular value is zero.
"""
function cond(A::AbstractMatrix, p::Real=2; options...)::Real
    p in (1, 2, Inf) || throw(ArgumentError("p must be 1, 2 or Inf, got $p"))
    isempty(A) && throw(ArgumentError("a matrix without entries has no condition number"))
    p == 2 || checksquare(A)
    S = Array(svdvals(A; options...))
    ratio = S[end] == 0 ? oftype(S[1], Inf) : S[1] / S[end]
    (p == 2 || isinf(ratio)) && return ratio
    a = factorable(A) ./ S[1]  # or the inverse could overflow where the condition does not
    X, kept = inverse_and_rank(a; rtol=0, options...)
    return kept < length(S) ? oftype(ratio, Inf) : opnorm(Array(a), p) * opnorm(Array(X), p)
end
