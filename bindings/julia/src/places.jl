# Where arrays lie. An extension defines the first three functions for its package's arrays on a GPU.

is_on_device(::Any)::Bool = false

"The queue that follows this task's work on the array."
function queue_for end

"The integers that the package's own solvers expect as the pivots of an `LU`."
pivot_type(::Any)::Type = Int

"A queue over a package's stream, which lasts as long as this task."
queue_over(device::String, handle::Ptr, stream)::Queue =
    get!(() -> Queue(device, handle; owner=stream), task_local_storage(), (Queue, device, handle))

"The array under any views and wrappers."
root(A) = A isa AbstractArray && parent(A) !== A ? root(parent(A)) : A

"The queue for a call. Ask for it last, so that it follows the copies that were made for the call."
function queue_of(device::Device, operands...)::Queue
    queues = [queue_for(root(A)) for A in operands if is_on_device(root(A))]
    isempty(queues) && return queue_of(device)
    device === nothing || throw(ArgumentError("an array on a GPU is worked on where it lies: leave out `device`"))
    return first(queues)
end

"A new array where `A` lies."
room(A::AbstractArray, T::Type, dims::Integer...)::AbstractArray =
    is_on_device(root(A)) ? similar(root(A), T, Int.(dims)) : Array{T}(undef, dims)

"A dense copy of `B`, where `A` lies."
function copy_beside(A::AbstractArray, T::Type, B::AbstractArray)::AbstractArray
    dense = is_on_device(root(B)) ? (room(B, T, size(B)...) .= B) : Array{T}(B)
    return is_on_device(root(A)) == is_on_device(dense) ? dense : copyto!(room(A, T, size(B)...), dense)
end

"The same, or `B` itself if it will do for reading."
function beside(A::AbstractArray, T::Type, B::AbstractArray)::AbstractArray
    return B isa StridedArray{T} && is_on_device(root(A)) == is_on_device(root(B)) ? B : copy_beside(A, T, B)
end
