# VERLA_TEST_DEVICE names the device; by default it is the CPU.
using LinearAlgebra, Random, SparseArrays, Test, Verla

const device = get(ENV, "VERLA_TEST_DEVICE", "cpu")
Random.seed!(1)
BLAS.set_num_threads(1)  # its idle threads would spin on the cores that Verla uses

"The larger of the residual and the loss of orthogonality, in units of n·ε."
function eigen_error(A, F)
    a, v = ComplexF64.(Matrix(A)), ComplexF64.(F.vectors)
    worst = max(opnorm(a * v - v * Diagonal(Float64.(F.values)), 1) / opnorm(a, 1), opnorm(v' * v - I, 1))
    return worst / (size(A, 1) * eps(eltype(F.values)))
end

@testset "Verla" begin
    include("faults.jl")
    include("dense.jl")
    include("sparse.jl")
    include("device_arrays.jl")
    @testset "the first snippet of the docs runs" begin
        page = read(joinpath(@__DIR__, "../../../docs/julia.md"), String)
        snippet = replace(match(r"```julia\n(.*?)```"s, page)[1], r"using Pkg.*" => "")
        @test include_string(Module(), snippet) == reshape([1 + 2im, 3 + 4im], 2, 1)
    end
    for folder in readdir(joinpath(@__DIR__, "../../../tests"); join=true)  # a family keeps its own beside the rest
        file = joinpath(folder, basename(folder) * "_test.jl")
        isdir(folder) && isfile(file) && include(file)
    end
end
