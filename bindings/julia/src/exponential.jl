# The exponential of any square matrix.

"""
    expm(A; device=nothing, check=true)

The matrix exponential, as `exp(A)` is in Julia. Throws `NumericalError` if it overflows, or if rounding may have left no
digit of it.
"""
function expm(A::AbstractMatrix; device::Device=nothing, check::Bool=true)::AbstractMatrix
    n, a = checksquare(A), factorable(A)
    X = room(a, eltype(a), n, n)
    @verla expm(queue_of(device, a)::Ptr{Cvoid}, viewed(a)::Ptr{View}, viewed(X)::Ptr{View}, Options(check)::Ref{Options})
    return X
end
