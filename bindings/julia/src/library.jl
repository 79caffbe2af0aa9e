# libverla, its errors and its queues.

"A matrix has no trustworthy answer: it is not finite or not Hermitian, or its result failed the check."
struct NumericalError <: Exception
    msg::String
end

"A device is missing, has too little memory, or its driver failed."
struct DeviceError <: Exception
    msg::String
end

Base.showerror(io::IO, e::Union{NumericalError,DeviceError}) = print(io, typeof(e), ": ", e.msg)

const handle = Ref(C_NULL)

function entry(name::Symbol)::Ptr{Cvoid}
    if handle[] == C_NULL
        try
            handle[] = Libdl.dlopen(get(ENV, "VERLA_LIBRARY", "libverla"))
        catch cause
            error("set VERLA_LIBRARY to the path of libverla.so: ", sprint(showerror, cause))
        end
    end
    return Libdl.dlsym(handle[], name)
end

"The exception for each `verla_status` from 1 on."
const EXCEPTIONS = (ArgumentError, NumericalError, DeviceError, DeviceError, ErrorException)

"`@verla name(argument::Type, ...)` calls `verla_name`, and throws unless it succeeds."
macro verla(call::Expr)
    name = QuoteNode(Symbol(:verla_, call.args[1]))
    pointer = Expr(:$, :(entry($name)))
    return esc(:(demand(@ccall $pointer($(call.args[2:end]...))::Cint)))
end

function demand(status::Cint)::Nothing
    status == 0 && return nothing
    throw(EXCEPTIONS[status](unsafe_string(@ccall $(entry(:verla_message))()::Cstring)))
end

"A `verla_options`."
struct Options
    size::Csize_t
    reports::Ptr{Cvoid}
    skip_check::Int64
end

Options(check::Bool) = Options(sizeof(Options), C_NULL, !check)

"The version of libverla."
version()::VersionNumber = VersionNumber(unsafe_string(@ccall $(entry(:verla_version))()::Cstring))

# What each queue keeps alive. As a member, it could be finalized before the queue. A finalizer may take a spin lock.
const owners = Dict{Ptr{Cvoid},Any}()
const owners_lock = Threads.SpinLock()

"""
    Queue(device)
    Queue(device, stream::Ptr; owner=nothing)

Runs calls on one device. With a `stream`, such as a `cudaStream_t`, they follow the work that is already in it. The
stream must outlive the queue, which keeps `owner` alive to that end.
"""
mutable struct Queue
    handle::Ptr{Cvoid}

    function Queue(device::Union{AbstractString,Symbol}, stream::Union{Ptr,Nothing}=nothing; owner=nothing)
        made = Ref(C_NULL)
        if stream === nothing
            @verla queue_create(device::Cstring, C_NULL::Ptr{Cvoid}, made::Ref{Ptr{Cvoid}})
        else
            @verla queue_wrap(device::Cstring, stream::Ptr{Cvoid}, made::Ref{Ptr{Cvoid}})
        end
        destroy = entry(:verla_queue_destroy)
        lock(() -> owners[made[]] = owner, owners_lock)
        return finalizer(new(made[])) do queue
            kept = lock(() -> pop!(owners, queue.handle), owners_lock)
            GC.@preserve kept @ccall $destroy(queue.handle::Ptr{Cvoid})::Cvoid
        end
    end
end

Base.unsafe_convert(::Type{Ptr{Cvoid}}, queue::Queue) = queue.handle

const Device = Union{AbstractString,Symbol,Queue,Nothing}

const queues = Dict{String,Queue}()
const queues_lock = ReentrantLock()

queue_of(queue::Queue)::Queue = queue
queue_of(::Nothing)::Queue = queue_of("cpu")
queue_of(name::Union{AbstractString,Symbol})::Queue = lock(() -> get!(() -> Queue(name), queues, String(name)), queues_lock)
