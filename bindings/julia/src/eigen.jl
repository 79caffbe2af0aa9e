# Hermitian eigenproblems.

"A `verla_eigh_options`."
struct EighOptions
    size::Csize_t
    reports::Ptr{Cvoid}
    skip_check::Int64
    triangle::Int32
    subset::Int32
    first::Int64
    low::Float64
    high::Float64
    found::Ptr{Int64}
end

"The members `subset` to `high` of the options."
subset_options() = (0, 0, 0.0, 0.0)
subset_options(range::AbstractUnitRange{<:Integer}) = (1, first(range) - 1, 0.0, 0.0)
subset_options(low::Real, high::Real) = (2, 0, low, high)

"""
    eigen!(values, vectors, A, [irange | vl, vu]; uplo=nothing, device=nothing, check=true)

Solves into arrays of yours, strided or [`RawArray`](@ref), and returns the number of eigenvalues found. `vectors` may
be `nothing`, or `A` itself. `uplo` is `:L` or `:U` to read one triangle alone.
"""
function eigen!(values::Operand, vectors::Union{Operand,Nothing}, A::Operand, subset...;
                uplo::Union{Symbol,Nothing}=nothing, device::Device=nothing, check::Bool=true)::Int
    triangle = findfirst(==(uplo), (nothing, :L, :U))
    triangle === nothing && throw(ArgumentError("uplo must be :L, :U or nothing, got $(repr(uplo))"))
    if subset isa Tuple{AbstractRange} && length(subset[1]) != View(values).rows
        throw(DimensionMismatch("the range $(subset[1]) needs $(length(subset[1])) values"))
    end
    found, queue = [0], queue_of(device, A, values, vectors)
    options = EighOptions(sizeof(EighOptions), C_NULL, !check, triangle - 1, subset_options(subset...)..., pointer(found))
    GC.@preserve found @verla eigh(queue::Ptr{Cvoid}, viewed(A)::Ptr{View}, viewed(values)::Ptr{View},
                                   viewed(vectors)::Ptr{View}, options::Ref{EighOptions})
    return found[1]
end

stored_triangle(A::Union{Hermitian,Symmetric{<:Real}}) = factorable(parent(A)), Symbol(A.uplo)
stored_triangle(A::AbstractMatrix) = factorable(A), nothing

function solve_hermitian(A::AbstractMatrix, with_vectors::Bool, subset...; device::Device=nothing, check::Bool=true)
    n = checksquare(A)
    a, uplo = stored_triangle(A)
    most = subset isa Tuple{AbstractRange} ? length(subset[1]) : n
    values = room(a, real(eltype(a)), most)
    vectors = with_vectors ? room(a, eltype(a), n, most) : nothing
    found = most == 0 ? 0 : eigen!(values, vectors, a, subset...; uplo, device, check)
    return found == most ? (values, vectors) : (values[1:found], with_vectors ? vectors[:, 1:found] : nothing)
end

"""
    eigen(A, irange | vl, vu; device=nothing, check=true) -> LinearAlgebra.Eigen

The eigenvalues, ascending, and the eigenvectors of a Hermitian matrix: those numbered `irange`, or those in
`(vl, vu]`. Of `Hermitian(A)` or a real `Symmetric(A)` one triangle is read. Any other matrix must be Hermitian.
"""
eigen(A::AbstractMatrix, subset...; options...)::Eigen = Eigen(solve_hermitian(A, true, subset...; options...)...)

"The same as [`eigen`](@ref), for the eigenvalues alone."
eigvals(A::AbstractMatrix, subset...; options...)::AbstractVector = first(solve_hermitian(A, false, subset...; options...))
