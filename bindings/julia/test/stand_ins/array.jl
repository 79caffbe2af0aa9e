# As much of a GPU package's array as Verla uses, in the memory of the device under test. No entry can be read alone.

const Verla = Main.Verla
const Adjoint, Hermitian, LowerTriangular = Main.Adjoint, Main.Hermitian, Main.LowerTriangular

primitive type DevicePtr 64 end

own_queue() = Verla.queue_of(get(ENV, "VERLA_TEST_DEVICE", "cpu"))

"Its memory is never freed."
struct DeviceArray{T,N} <: GPUArray{T,N}
    memory::Ptr{T}
    dims::Dims{N}
end

function DeviceArray{T}(::UndefInitializer, dims::Dims) where {T}
    memory = Ref(C_NULL)
    Verla.demand(ccall(Verla.entry(:verla_allocate), Cint, (Ptr{Cvoid}, Int64, Ref{Ptr{Cvoid}}), own_queue(),
                       sizeof(T) * prod(dims), memory))
    return DeviceArray(Ptr{T}(memory[]), dims)
end

DeviceArray(a::AbstractArray{T}) where {T} = copyto!(DeviceArray{T}(undef, size(a)), Array(a))

Base.size(a::DeviceArray) = a.dims
Base.similar(::DeviceArray, ::Type{T}, dims::Dims) where {T} = DeviceArray{T}(undef, dims)
Base.reshape(a::DeviceArray, dims::Dims) = DeviceArray(a.memory, dims)
Base.pointer(a::DeviceArray) = reinterpret(DevicePtr, a.memory)
Base.pointer(a::SubArray{T,2,<:DeviceArray}) where {T} =
    reinterpret(DevicePtr, parent(a).memory + sizeof(T) * (Base.first_index(a) - 1))

function move(from::Ptr{T}, to::Ptr{T}, count::Int) where {T}
    source, target = (Ref(Verla.View(Verla.RawArray(address, count))) for address in (from, to))
    Verla.demand(ccall(Verla.entry(:verla_copy), Cint, (Ptr{Cvoid}, Ref{Verla.View}, Ref{Verla.View}), own_queue(),
                       source, target))
end

Base.copyto!(to::DeviceArray{T}, from::Array{T}) where {T} = (GC.@preserve from move(pointer(from), to.memory, length(to)); to)
Base.copyto!(to::Array{T}, from::DeviceArray{T}) where {T} = (GC.@preserve to move(from.memory, pointer(to), length(to)); to)
Base.Array(a::DeviceArray{T}) where {T} = copyto!(Array{T}(undef, size(a)), a)

Base.getindex(::DeviceArray, ::Int...) = error("an entry of an array on a device was read")
Base.getindex(a::DeviceArray, ranges::Union{AbstractUnitRange,Colon}...) = DeviceArray(Array(a)[ranges...])

# A GPU package has kernels for these.
on_host(a::DeviceArray) = Array(a)
on_host(a::Adjoint) = on_host(parent(a))'
on_host(a::Hermitian) = Hermitian(on_host(parent(a)), Symbol(a.uplo))
on_host(a::LowerTriangular) = LowerTriangular(on_host(parent(a)))
on_host(a::SubArray) = view(on_host(parent(a)), parentindices(a)...)
Base.Broadcast.materialize!(to::DeviceArray{T}, copied::Base.Broadcast.Broadcasted) where {T} =
    copyto!(to, Array{T}(on_host(only(copied.args))))
Base.Broadcast.broadcasted(::typeof(/), a::DeviceArray, divisor::Number) = DeviceArray(Array(a) ./ divisor)

"It has no stream behind it, so the queue over it is Verla's own."
struct Stream
    handle::Ptr{Int}
end

const asked_for = String[]
Verla.queue_over(device::String, ::Ptr, ::Stream) = (push!(asked_for, device); own_queue())

const current_device = Ref(0)
device() = current_device[]
device(::DeviceArray) = 0
