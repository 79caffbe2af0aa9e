@testset "general eigenproblems in $T" for T in (Float32, ComplexF64)
    A = randn(T, 9, 9)
    F, theirs = Verla.eigen(A; device), eigen(A)
    @test typeof(F) == typeof(theirs)
    @test F.values ≈ theirs.values && F.values == Verla.eigvals(A; device)
    @test A * F.vectors ≈ F.vectors * Diagonal(F.values)
    (; values, vectors, left_vectors, conditions) = Verla.eig(A; left=true, conditions=true, sortby=abs, device)
    @test issorted(values; by=abs)
    @test left_vectors' * A ≈ Diagonal(values) * left_vectors'
    @test conditions ≈ 1 ./ abs.(diag(left_vectors' * vectors))

    Q, H = Verla.hessenberg(A; device)
    @test Q * parent(H) * Q' ≈ A && istriu(parent(H), -1)
    S = Verla.schur(A; device)
    @test typeof(S) == typeof(schur(A))
    stable = real(S.values) .< 0
    R = Verla.ordschur(S, stable; device)
    @test S.Z * S.T * S.Z' ≈ A ≈ R.Z * R.T * R.Z'
    @test (real(R.values) .< 0) == sort(stable; rev=true) != stable
end

@testset "real eigenvalues, and matrices that have no eigenvectors" begin
    @test Verla.eigvals([3 1; 0 1]; device)::Vector{Float64} == [1, 3]
    @test Verla.eigen([3 1; 0 1]; device).vectors isa Matrix{Float64}
    @test Verla.eigen([2 1; 1 2]; sortby=-, device).values ≈ [3, 1]
    jordan = [1 1 1; 0 1 0; 0 0 1]
    @test_throws r"NumericalError.*defective" Verla.eigen(jordan; device)
    @test Verla.eigvals(jordan; device) == Verla.eigen(jordan; allow_defective=true, device).values == [1, 1, 1]
    @test_throws r"NumericalError.*non_finite_input" Verla.schur([1 NaN; 0 1]; device)
    @test_throws DimensionMismatch Verla.ordschur(Verla.schur(jordan; device), [true]; device)
end
