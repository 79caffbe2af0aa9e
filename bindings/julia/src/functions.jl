# Functions of Hermitian matrices.

"A `verla_function_options`."
struct FunctionOptions
    size::Csize_t
    reports::Ptr{Cvoid}
    skip_check::Int64
    shift::Float64
    rtol::Ptr{Float64}
    atol::Ptr{Float64}
    ranks::Ptr{Int64}
    triangle::Int32
    reserved::Int32
end

"The result that `call(queue, a, x, options)` writes."
function with_function_options(call, A::AbstractMatrix; shift::Real=0, rtol::Union{Real,Nothing}=nothing,
                               atol::Union{Real,Nothing}=nothing, device::Device=nothing, check::Bool=true)::Hermitian
    n = checksquare(A)
    a, uplo = stored_triangle(A)
    x = room(a, eltype(a), n, n)
    relative, absolute = (cut === nothing ? Float64[] : Float64[cut] for cut in (rtol, atol))
    options = FunctionOptions(sizeof(FunctionOptions), C_NULL, !check, shift, optional(relative), optional(absolute),
                              C_NULL, findfirst(==(uplo), (nothing, :L, :U)) - 1, 0)
    GC.@preserve relative absolute call(queue_of(device, a), viewed(a), viewed(x), options)
    return Hermitian(x)
end

hermitian_function(code::Integer, p::Real, A::AbstractMatrix; options...) =
    with_function_options(A; options...) do queue, a, x, given
        @verla hermitian_function(queue::Ptr{Cvoid}, code::Int32, p::Float64, a::Ptr{View}, x::Ptr{View},
                                  given::Ref{FunctionOptions})
    end

"""
    powmh(A, p; shift=0, rtol=nothing, atol=nothing, device=nothing, check=true) -> Hermitian

`(A + shift * I)^p`, with a zero for each eigenvalue whose size is at most `atol`, or `rtol` times the largest. A negative
power of a singular matrix needs one of the three. The triangles are read as by [`eigen`](@ref).
"""
powmh(A::AbstractMatrix, p::Real; options...)::Hermitian = hermitian_function(0, p, A; options...)

"The semidefinite square root. It takes the keywords of [`powmh`](@ref)."
sqrtmh(A::AbstractMatrix; options...)::Hermitian = powmh(A, 0.5; options...)

"The logarithm. It takes the keywords of [`powmh`](@ref)."
logmh(A::AbstractMatrix; options...)::Hermitian = hermitian_function(1, 1, A; options...)

"The exponential of a Hermitian matrix."
expmh(A::AbstractMatrix; options...)::Hermitian = hermitian_function(2, 1, A; options...)

"The pseudo-inverse: [`powmh`](@ref) with `p = -1`, and by default `rtol = max(n, 4√n) * eps`."
pinvh(A::AbstractMatrix; options...)::Hermitian = hermitian_function(3, 1, A; options...)

"An exception must not pass through the library, so it waits here."
mutable struct Callback
    f::Any
    thrown::Any
end

function call_back(value::Float64, context::Ptr{Cvoid})::Float64
    callback = unsafe_pointer_to_objref(context)::Callback
    try
        return callback.f(value)
    catch cause
        callback.thrown = cause
        return NaN
    end
end

"""
    funmh(A, f; device=nothing, check=true) -> Hermitian

The real function `f` of a Hermitian matrix. Where `f` fails at an eigenvalue that is negative only by rounding, `f(0)` is
taken.
"""
function funmh(A::AbstractMatrix, f; device::Device=nothing, check::Bool=true)::Hermitian
    callback = Callback(f, nothing)
    trampoline = @cfunction(call_back, Float64, (Float64, Ptr{Cvoid}))
    try
        return with_function_options(A; device, check) do queue, a, x, given
            GC.@preserve callback @verla funmh(queue::Ptr{Cvoid}, trampoline::Ptr{Cvoid},
                                               pointer_from_objref(callback)::Ptr{Cvoid}, a::Ptr{View}, x::Ptr{View},
                                               given::Ref{FunctionOptions})
        end
    catch cause
        cause isa NumericalError && callback.thrown !== nothing ? throw(callback.thrown) : rethrow()
    end
end
