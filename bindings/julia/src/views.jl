# Arrays as the C API sees them.

"The element types, by their `verla_type`. The second is bfloat16, which Julia's standard library lacks."
const TYPES = (Float16, Nothing, ComplexF16, Float32, Float64, ComplexF32, ComplexF64, Int32, Int64)

function type_code(T::Type)::Int32
    code = findfirst(==(T), TYPES)
    return code === nothing ? throw(ArgumentError("Verla does not compute in $T")) : code
end

"""
    RawArray(pointer::Ptr{T}, dims...)

A packed, column-major vector or matrix at an address of yours, on the device or on the host. Keep its memory alive
during the call.
"""
struct RawArray{T,N}
    pointer::Ptr{T}
    dims::NTuple{N,Int}
end

RawArray(pointer::Ptr, dims::Integer...) = RawArray(pointer, Int.(dims))

const Operand = Union{StridedVecOrMat,RawArray{<:Any,1},RawArray{<:Any,2}}

"A `verla_view`."
struct View
    data::Ptr{Cvoid}
    type::Int32
    rows::Int64
    cols::Int64
    row_stride::Int64
    col_stride::Int64
    count::Int64
    batch_stride::Int64
end

"A GPU's pointers have types of their own."
address(a::StridedArray)::Ptr{Cvoid} = reinterpret(Ptr{Cvoid}, pointer(a))

View(a::StridedVecOrMat{T}) where {T} =
    View(address(a), type_code(T), size(a, 1), size(a, 2), stride(a, 1), ndims(a) == 1 ? 0 : stride(a, 2), 1, 0)
View(a::RawArray{T}) where {T} = View(a.pointer, type_code(T), a.dims[1], get(a.dims, 2, 1), 1, a.dims[1], 1, 0)

# An argument of type `Ptr{View}` keeps its array alive for the call. `nothing` is a null pointer.
struct Viewed
    array::Any
    view::Base.RefValue{View}
end

viewed(a::Operand)::Viewed = Viewed(a, Ref(View(a)))
viewed(::Nothing)::Ptr{View} = C_NULL
Base.cconvert(::Type{Ptr{View}}, a::Viewed) = a
Base.unsafe_convert(::Type{Ptr{View}}, a::Viewed) = Base.unsafe_convert(Ptr{View}, a.view)

"A pointer to the one entry of an array, or null if it has none."
optional(a::Vector) = isempty(a) ? C_NULL : pointer(a)

"The type that a matrix of `T` is factored in."
working_type(T::Type)::Type = promote_type(Float32, typeof(zero(T) / sqrt(abs2(one(T)))))

"`A` itself if Verla can factor it as it lies, or else a copy."
factorable(A::AbstractMatrix{T}) where {T} = beside(A, working_type(T), A)
