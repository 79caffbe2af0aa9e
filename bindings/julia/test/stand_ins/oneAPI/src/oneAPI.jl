"The names of oneAPI.jl that the extension uses. The test adds ../../array.jl."
module oneAPI

abstract type oneArray{T,N} <: DenseArray{T,N} end
const GPUArray = oneArray

function device end
context(::oneArray) = nothing
synchronize() = nothing
global_queue(context, device::Int) = nothing
sycl_queue(queue) = Stream(C_NULL)

end
