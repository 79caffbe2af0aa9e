# General eigenproblems, and the Hessenberg and Schur forms.

using LinearAlgebra: Schur, UpperHessenberg

"A `verla_eig_options`."
struct EigOptions
    size::Csize_t
    reports::Ptr{Cvoid}
    skip_check::Int64
    rconds::Ptr{Float64}
    left_vectors::Ptr{View}
    conditions::Ptr{View}
    skip_balance::Int32
    allow_defective::Int32
end

by_parts(λ::Number) = (real(λ), imag(λ))

"As in LinearAlgebra, a real matrix whose eigenvalues are all real has real results."
narrowing(a::AbstractMatrix, values::Vector)::Function = eltype(a) <: Real && all(isreal, values) ? real : identity

function solve_general(A::AbstractMatrix, right::Bool; left::Bool=false, conditions::Bool=false, sortby=by_parts,
                       balance::Bool=true, allow_defective::Bool=false, device::Device=nothing, check::Bool=true)
    n, a = checksquare(A), factorable(A)
    C = complex(eltype(a))
    values, X, Y, κ = Vector{C}(undef, n), (wanted ? Matrix{C}(undef, n, n) : nothing for wanted in (right, left))...,
                      conditions ? Vector{real(C)}(undef, n) : nothing
    of_Y, of_κ = (x === nothing ? View[] : [View(x)] for x in (Y, κ))
    options = EigOptions(sizeof(EigOptions), C_NULL, !check, C_NULL, optional(of_Y), optional(of_κ), !balance, allow_defective)
    GC.@preserve Y κ of_Y of_κ @verla eig(queue_of(device, a)::Ptr{Cvoid}, viewed(a)::Ptr{View}, viewed(values)::Ptr{View},
                                          viewed(X)::Ptr{View}, options::Ref{EigOptions})
    order, narrowed = sortby === nothing ? (1:n) : sortperm(values; by=sortby), narrowing(a, values)
    arranged(::Nothing) = nothing
    arranged(x::Array) = (y = narrowed(x isa Vector ? x[order] : x[:, order]); beside(a, eltype(y), y))
    return map(arranged, (; values, vectors=X, left_vectors=Y, conditions=κ))
end

"""
    eig(A; left=false, conditions=false, sortby, balance=true, allow_defective=false, device=nothing, check=true)

`(; values, vectors, left_vectors, conditions)` of any square matrix, with `nothing` for what is not asked for. The condition
of an eigenvalue is `1 / abs(y' * x)`. A defective matrix throws, unless it is allowed.
"""
eig(A::AbstractMatrix; options...)::NamedTuple = solve_general(A, true; options...)

"The values and the vectors, by the Hermitian solver if that takes the matrix."
function solve_square(A::AbstractMatrix, with_vectors::Bool; sortby=by_parts, balance::Bool=true,
                      allow_defective::Bool=false, device::Device=nothing, check::Bool=true)
    try
        values, vectors = solve_hermitian(A, with_vectors; device, check)
        sortby in (by_parts, nothing) && return values, vectors
        order = sortperm(Array(values); by=sortby)
        return beside(A, eltype(values), Array(values)[order]),
               with_vectors ? beside(A, eltype(vectors), Array(vectors)[:, order]) : nothing
    catch cause
        cause isa NumericalError && occursin("not_hermitian", cause.msg) || rethrow()
    end
    (; values, vectors) = solve_general(A, with_vectors; sortby, balance, allow_defective, device, check)
    return values, vectors
end

"""
    eigen(A; sortby, balance=true, allow_defective=false, device=nothing, check=true) -> LinearAlgebra.Eigen

The eigenvalues and eigenvectors of any square matrix, by default in the order of their real and then imaginary parts. A
Hermitian one gets real values and orthonormal vectors. A defective one throws, unless it is allowed.
"""
eigen(A::AbstractMatrix; options...)::Eigen = Eigen(solve_square(A, true; options...)...)

eigvals(A::AbstractMatrix; options...)::AbstractVector = first(solve_square(A, false; options...))

"""
    hessenberg(A; device=nothing, check=true) -> (; Q, H)

`A = Q * H * Q'`, with an `UpperHessenberg` `H` and a unitary matrix `Q`.
"""
function hessenberg(A::AbstractMatrix; device::Device=nothing, check::Bool=true)::NamedTuple
    n, a = checksquare(A), factorable(A)
    H, Q = room(a, eltype(a), n, n), room(a, eltype(a), n, n)
    @verla hessenberg(queue_of(device, a)::Ptr{Cvoid}, viewed(a)::Ptr{View}, viewed(H)::Ptr{View}, viewed(Q)::Ptr{View},
                      Options(check)::Ref{Options})
    return (; Q, H=UpperHessenberg(H))
end

"The `Schur` whose T, Z and values `fill` writes."
function schur_from(fill::Function, a::AbstractMatrix)::Schur
    n = checksquare(a)
    T, Z, values = room(a, eltype(a), n, n), room(a, eltype(a), n, n), Vector{complex(eltype(a))}(undef, n)
    fill(viewed(T), viewed(Z), viewed(values))
    narrowed = narrowing(a, values)(values)
    return Schur(T, Z, beside(a, eltype(narrowed), narrowed))
end

"""
    schur(A; device=nothing, check=true) -> LinearAlgebra.Schur

`A = Z * T * Z'`. A real matrix has real factors, with a 2×2 block of `T` for each conjugate pair.
"""
function schur(A::AbstractMatrix; device::Device=nothing, check::Bool=true)::Schur
    a = factorable(A)
    return schur_from(a) do T, Z, values
        @verla schur(queue_of(device, a)::Ptr{Cvoid}, viewed(a)::Ptr{View}, T::Ptr{View}, Z::Ptr{View}, values::Ptr{View},
                     Options(check)::Ref{Options})
    end
end

"""
    ordschur(F, select; device=nothing, check=true) -> LinearAlgebra.Schur

The same matrix's Schur form with the selected eigenvalues first. A conjugate pair moves if either half is selected.
"""
function ordschur(F::Schur, select::AbstractVector{Bool}; device::Device=nothing, check::Bool=true)::Schur
    length(select) == size(F.T, 1) || throw(DimensionMismatch("expected $(size(F.T, 1)) choices, got $(length(select))"))
    t, q, selected = factorable(F.T), factorable(F.Z), Int64.(Array(select))
    return schur_from(t) do S, Z, values
        @verla reorder_schur(queue_of(device, t)::Ptr{Cvoid}, viewed(t)::Ptr{View}, viewed(q)::Ptr{View},
                             viewed(selected)::Ptr{View}, S::Ptr{View}, Z::Ptr{View}, values::Ptr{View},
                             Options(check)::Ref{Options})
    end
end
