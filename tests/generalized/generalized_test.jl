@testset "generalized eigenproblems in $T" for T in (Float32, ComplexF64)
    G = randn(real(T), 40, 120)
    A, B = Hermitian(randn(T, 40, 40), :L), Symmetric(G * G')
    theirs = eigen(A, Hermitian(T.(B)))
    F = Verla.eigen(A, B; device)
    @test typeof(F) == typeof(theirs)
    @test F.values ≈ theirs.values
    @test F.vectors' * B * F.vectors ≈ I
    @test Verla.eigvals(A, B, 2:5; factor=cholesky(B), device) ≈ theirs.values[2:5]
    @test Verla.eigvals(A, B, 0, Inf; type=2, device) ≈ filter(>(0), real(eigvals(Matrix(A) * B)))
end

@testset "a B that is not positive definite" begin
    @test_throws PosDefException(2) Verla.eigen([1 0; 0 1], [1 2; 2 1]; device)
    @test Verla.eigvals([1 1; 1 1], [2 2; 2 2]; rtol=1e-9, device) ≈ [0.5]
end
