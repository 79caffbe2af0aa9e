@testset "cholesky in $T" for T in (Float32, Float64, ComplexF32, ComplexF64)
    G, B = randn(T, 40, 60), randn(T, 40, 3)
    for uplo in (:L, :U)
        A = Hermitian(G * G', uplo)
        theirs = cholesky(A)
        parent(A)[(uplo == :L ? (1, 2) : (2, 1))...] = NaN
        F = Verla.cholesky(A; device)
        @test (typeof(F), F.uplo) == (typeof(theirs), theirs.uplo)
        @test F.L ≈ theirs.L
        @test Verla.cho_solve(F, B; device) ≈ theirs \ B
        @test Verla.cho_solve(theirs, B[:, 1]; device) ≈ theirs \ B[:, 1]
    end
end

@testset "matrices that are not positive definite" begin
    @test_throws PosDefException(2) Verla.cholesky(Diagonal([2, 0]); device)
    @test_throws PosDefException(1) Verla.cholesky([0 1; 1 0], RowMaximum(); device)
    @test_throws PosDefException(2) Verla.cho_solve(Cholesky([1.0 0; 0 0], 'U', 0), [1, 1]; device)
    @test_throws Verla.NumericalError Verla.cholesky(fill(NaN, 2, 2); device)
    @test_throws Verla.NumericalError Verla.cholesky([2 1; 0 2]; device)
    G = [k^power for k in 1:8, power in 0:2]
    F = Verla.cholesky(G * G', RowMaximum(); device)
    @test rank(F) == 3
    @test F.L * F.U ≈ (G * G')[F.p, F.p]
    @test rank(Verla.cholesky(G * G', RowMaximum(); tolerance=0.5, device)) == 1
end
