same(ours, theirs) = typeof(ours) == typeof(theirs) && size(ours) == size(theirs) && ours ≈ theirs

@testset "reductions in $T give the dense answer" for T in (Float64, Int32)
    dense = T[-1 0 2; -3 0 0; -2 0 5; -1 0 0]
    A = SparseMatrixCSC{T,Int32}(dense)
    for dims in (:, 1, 2)
        @test same(Verla.sum(A; dims, device), sum(dense; dims))
        @test same(Verla.prod(A; dims, device), prod(dense; dims))
        @test same(Verla.minimum(A; dims, device), minimum(dense; dims))
        @test same(Verla.maximum(A; dims, device), maximum(dense; dims))
        @test same(Verla.count(!iszero, A; dims, device), count(!iszero, dense; dims))
    end
    @test Verla.mean(A; dims=1, device) == [-1.75 0 1.75]
    @test Verla.sum(A; dims=(1, 2), device) == zeros(1, 1)
    @test Verla.sum(exp, A; device) ≈ sum(exp, dense)
    @test all(same(Verla.norm(A, p; device), norm(dense, p)) for p in (1, 2, Inf))
end

@testset "other kinds of sparse array" begin
    A = sparse(ComplexF16[3+4im 0; 0 2im; 1 0])
    @test Verla.sum(A'; dims=2, device) == [4-4im; -2im;;]
    @test Verla.maximum(abs, A; device) === Float16(5)
    @test Verla.sum(sparse(ones(Float16, 4096)); device) === Float16(4096)
    @test Verla.sum(sparsevec([2], [7], 3); dims=1, device) == [7]
    @test Verla.count(sparse([true false; true true]); dims=1, device) == [2 1]
    @test Verla.maximum(spzeros(Bool, 2, 2); device) === false
    @test Verla.sum(spzeros(0, 2); dims=1, device) == [0 0]
    @test_throws ArgumentError Verla.maximum(A; device)
    @test_throws ArgumentError Verla.sum(sin, A; device)
    @test_throws ArgumentError Verla.sum(A; dims=3, device)
end
