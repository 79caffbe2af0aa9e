# Reductions of sparse matrices, which give what the dense matrix would.

"A `verla_sparse_view`."
struct SparseView
    format::Int32
    base::Int32
    index_type::Int32
    value_type::Int32
    rows::Int64
    cols::Int64
    entries::Int64
    outer::Ptr{Cvoid}
    inner::Ptr{Cvoid}
    values::Ptr{Cvoid}
end

# In the order of `verla_operation` and `verla_map`.
const OPERATIONS = (:sum, :prod, :minimum, :maximum, :mean, :norm1, :norm2, :norminf, :count)
const MAPS = (identity, abs, abs2, real, imag, conj, exp)

"A `SparseMatrixCSC` in types that Verla stores, and whether it holds the transpose."
storage(A::Transpose{<:Any,<:SparseMatrixCSC}) = first(storage(parent(A))), true
storage(A::SparseVector) = storage(SparseMatrixCSC(A))
storage(A::AbstractMatrix) = storage(sparse(A))
function storage(A::SparseMatrixCSC{T,I}) where {T,I}
    value_type = T <: Union{Bool,Int8,Int16,UInt8,UInt16} ? Int32 : T
    return convert(SparseMatrixCSC{value_type,I == Int32 ? Int32 : Int64}, A), false
end

"The `verla_axis` for `dims`, and the size of the result."
function axis_and_size(A::AbstractVecOrMat, dims)
    dims === (:) && return -1, ()
    if isempty(dims) || !issubset(dims, 1:ndims(A))
        throw(ArgumentError("dims must be : or among 1:$(ndims(A)), got $dims"))
    end
    return (1 in dims && 2 in dims ? -1 : first(dims) - 1), ntuple(d -> d in dims ? 1 : size(A, d), ndims(A))
end

function fold(name::Symbol, f::Function, A::AbstractVecOrMat; dims=:, device::Device="cpu")
    f in MAPS || throw(ArgumentError("the function must be one of $(join(MAPS, ", ")), got $f"))
    operation, map = findfirst(==(name), OPERATIONS) - 1, findfirst(==(f), MAPS) - 1
    axis, shape = axis_and_size(A, dims)
    stored, transposed = storage(A)
    offsets, indices, values = stored.colptr, rowvals(stored), nonzeros(stored)
    arrays = SparseView(transposed ? 0 : 1, 1, type_code(eltype(offsets)), type_code(eltype(values)), size(A, 1),
                        size(A, 2), nnz(stored), pointer(offsets), pointer(indices), pointer(values))
    code = Ref{Int32}()
    @verla sparse_result_type(arrays.value_type::Int32, operation::Int32, map::Int32, code::Ref{Int32})
    result = Array{TYPES[code[]]}(undef, shape)

    queue, matrix = queue_of(device), Ref(C_NULL)
    GC.@preserve stored @verla sparse_create(queue::Ptr{Cvoid}, arrays::Ref{SparseView}, matrix::Ref{Ptr{Cvoid}})
    try
        @verla sparse_reduce(queue::Ptr{Cvoid}, matrix[]::Ptr{Cvoid}, operation::Int32, map::Int32, axis::Int32,
                             viewed(vec(result))::Ptr{View})
    finally
        @ccall $(entry(:verla_sparse_destroy))(matrix[]::Ptr{Cvoid})::Cvoid
    end
    typed = name in (:minimum, :maximum) ? convert(Array{typeof(f(zero(eltype(A))))}, result) : result
    return dims === (:) ? typed[] : typed
end

for name in (:sum, :prod, :minimum, :maximum, :mean)
    text = """
        $name([f,] A; dims=:, device="cpu")

    What `$name` gives for the dense matrix, from a sparse one. `f` is `abs`, `abs2`, `real`, `imag`, `conj` or `exp`.
    """
    @eval begin
        @doc $text $name(f::Function, A::AbstractVecOrMat; options...) = fold($(QuoteNode(name)), f, A; options...)
        $name(A::AbstractVecOrMat; options...) = $name(identity, A; options...)
    end
end

"""
    count([!iszero,] A; dims=:, device="cpu")

The number of elements that are not zero, or that are true.
"""
count(::typeof(!iszero), A::AbstractVecOrMat; options...) = fold(:count, identity, A; options...)
count(A::AbstractVecOrMat{Bool}; options...) = count(!iszero, A; options...)

"""
    norm(A, p=2; dims=:, device="cpu")

The 1-, 2- or `Inf`-norm of the elements as one vector, or of each column or row.
"""
function norm(A::AbstractVecOrMat, p::Real=2; options...)
    p in (1, 2, Inf) || throw(ArgumentError("p must be 1, 2 or Inf, got $p"))
    return fold(p == 1 ? :norm1 : p == 2 ? :norm2 : :norminf, identity, A; options...)
end
