# Plane rotations.

function turn!(routine::Symbol, x::Operand, y::Operand, c::Number, s::Number, device::Device)
    isreal(c) || throw(ArgumentError("c must be real, got $c"))
    lengths = View(x).rows, View(y).rows
    allequal(lengths) || throw(DimensionMismatch("x has length $(lengths[1]), but y has length $(lengths[2])"))
    demand(@ccall $(entry(routine))(queue_of(device, x, y)::Ptr{Cvoid}, viewed(x)::Ptr{View}, viewed(y)::Ptr{View},
                                    real(c)::Cdouble, real(s)::Cdouble, imag(s)::Cdouble)::Cint)
    return x, y
end

"""
    rotate!(x, y, c, s; device=nothing)

Overwrites `x` with `c*x + s*y` and `y` with `-conj(s)*x + c*y`, and returns both.
"""
rotate!(x::Operand, y::Operand, c::Number, s::Number; device::Device=nothing) = turn!(:verla_rotate, x, y, c, s, device)

"""
    reflect!(x, y, c, s; device=nothing)

Overwrites `x` with `c*x + s*y` and `y` with `conj(s)*x - c*y`, and returns both.
"""
reflect!(x::Operand, y::Operand, c::Number, s::Number; device::Device=nothing) = turn!(:verla_reflect, x, y, c, s, device)
