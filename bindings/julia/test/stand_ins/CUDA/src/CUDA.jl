"The names of CUDA.jl that the extension uses. The test adds ../../array.jl."
module CUDA

abstract type CuArray{T,N} <: DenseArray{T,N} end
const GPUArray = CuArray

function device end
deviceid(device::Int) = device
stream() = Stream(C_NULL)

end
