"A `oneArray` is worked on where it lies, on the SYCL queue that oneAPI.jl keeps for the task that calls."
module VerlaOneAPIExt

import oneAPI, Verla

Verla.is_on_device(::oneAPI.oneArray) = true

function Verla.queue_for(a::oneAPI.oneArray)::Verla.Queue
    device = oneAPI.device()
    oneAPI.device(a) == device || throw(ArgumentError("expected an array on the current $device, got one on $(oneAPI.device(a))"))
    oneAPI.synchronize()  # its own kernels go to Level Zero, past the SYCL queue
    queue = oneAPI.sycl_queue(oneAPI.global_queue(oneAPI.context(a), device))
    # The handle is the address of a struct whose one member is the sycl::queue.
    return Verla.queue_over("sycl", Ptr{Cvoid}(queue.handle), queue)
end

end
