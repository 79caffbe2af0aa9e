"A `CuArray` is worked on where it lies, on the stream of the task that calls."
module VerlaCUDAExt

import CUDA, Verla

Verla.is_on_device(::CUDA.CuArray) = true
Verla.pivot_type(::CUDA.CuArray) = Int32

# Taking an array's pointer makes CUDA.jl wait for any other stream that has used it.
function Verla.queue_for(a::CUDA.CuArray)::Verla.Queue
    device, stream = CUDA.device(), CUDA.stream()
    CUDA.device(a) == device || throw(ArgumentError("expected an array on the current $device, got one on $(CUDA.device(a))"))
    return Verla.queue_over("cuda:$(CUDA.deviceid(device))", Ptr{Cvoid}(stream.handle), stream)
end

end
