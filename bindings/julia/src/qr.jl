# QR, in LinearAlgebra's own forms.

"""
    qr!(Q, R, A; device=nothing, check=true)

Writes the factors of `A` into arrays of yours, strided or [`RawArray`](@ref). `Q` is thin, square or `nothing`.
"""
function qr!(Q::Union{Operand,Nothing}, R::Operand, A::Operand; device::Device=nothing, check::Bool=true)
    @verla qr(queue_of(device, A, Q, R)::Ptr{Cvoid}, viewed(A)::Ptr{View}, viewed(Q)::Ptr{View}, viewed(R)::Ptr{View},
              Options(check)::Ref{Options})
    return Q, R
end

function packed_qr(A::AbstractVecOrMat, pivots::Union{Vector{Int64},Nothing}; device::Device=nothing, check::Bool=true)
    factors = reshape(copy_beside(A, working_type(eltype(A)), A), size(A, 1), size(A, 2))
    tau = similar(factors, min(size(factors)...))
    @verla geqrf(queue_of(device, A)::Ptr{Cvoid}, viewed(factors)::Ptr{View}, viewed(tau)::Ptr{View},
                 viewed(pivots)::Ptr{View}, Options(check)::Ref{Options})
    return factors, tau
end

"The triangles with which `QRCompactWY` applies `width` reflectors at a time, side by side."
function block_triangles(factors::Matrix{T}, tau::Vector{T}, width::Int)::Matrix{T} where {T}
    triangles = zeros(T, min(width, length(tau)), length(tau))
    for block in Iterators.partition(eachindex(tau), width)
        V = tril!(factors[first(block):end, block])
        V[diagind(V)] .= 1
        overlaps = V' * V
        for (k, j) in enumerate(block)
            triangles[1:k-1, j] = -tau[j] * (triangles[1:k-1, first(block):j-1] * overlaps[1:k-1, k])
            triangles[k, j] = tau[j]
        end
    end
    return triangles
end

"""
    qr(A, pivot=NoPivot(); device=nothing, check=true)

A `LinearAlgebra.QRCompactWY`, on a GPU a `LinearAlgebra.QR`, or with `ColumnNorm()` a `LinearAlgebra.QRPivoted`.
"""
function qr(A::AbstractVecOrMat, ::NoPivot=NoPivot(); options...)::Union{QRCompactWY,QR}
    factors, tau = packed_qr(A, nothing; options...)
    return is_on_device(factors) ? QR(factors, tau) : QRCompactWY(factors, block_triangles(factors, tau, 36))
end

function qr(A::AbstractVecOrMat, ::ColumnNorm; options...)::QRPivoted
    pivots = collect(Int64, 0:size(A, 2)-1)
    return QRPivoted(packed_qr(A, pivots; options...)..., pivots .+ 1)
end

"A `verla_lstsq_options`."
struct LstsqOptions
    size::Csize_t
    reports::Ptr{Cvoid}
    skip_check::Int64
    rcond::Ptr{Float64}
    ranks::Ptr{Int64}
end

"""
    lstsq(A, B; rcond=nothing, device=nothing, check=true) -> (; x, rank)

For each column `b` of `B`, the shortest `x` that minimises `norm(A * x - b)`. Singular values up to `rcond` times the
largest count as zero. By default, only what rounding errors can account for lowers the rank.
"""
function lstsq(A::AbstractMatrix, B::AbstractVecOrMat; rcond::Union{Real,Nothing}=nothing, device::Device=nothing,
               check::Bool=true)::NamedTuple
    T = working_type(promote_type(eltype(A), eltype(B)))
    a, b, x = beside(A, T, A), beside(A, T, B), room(A, T, size(A, 2), size(B)[2:end]...)
    share, ranks, queue = Float64[something(rcond, 0)], Int64[0], queue_of(device, A)
    options = LstsqOptions(sizeof(LstsqOptions), C_NULL, !check, rcond === nothing ? C_NULL : pointer(share), pointer(ranks))
    GC.@preserve share ranks @verla lstsq(queue::Ptr{Cvoid}, viewed(a)::Ptr{View}, viewed(b)::Ptr{View},
                                          viewed(x)::Ptr{View}, options::Ref{LstsqOptions})
    return (; x, rank=ranks[1])
end
