@testset "lu in $T" for T in (Float32, ComplexF64)
    A, B = Matrix{T}(qr(randn(T, 40, 40)).Q), randn(T, 40, 3)
    F = Verla.lu(A; device)
    @test typeof(F) == typeof(lu(A))
    @test F.L * F.U ≈ A[F.p, :]
    @test F \ B ≈ A' * B
    @test Verla.solve(A, B[:, 1]; device) ≈ A' * B[:, 1]
    for form in (identity, transpose, adjoint)
        @test form(A) * Verla.solve(form(F), B; device) ≈ B
    end
    @test Verla.inv(A; device) ≈ A'
    @test Verla.det(2A; device) ≈ det(2A)
    @test all(Verla.logabsdet(2A; device) .≈ logabsdet(2A))
end

@testset "the structure of a system" begin
    @test Verla.solve(LowerTriangular([1 NaN; 1 1]), [1, 2]; device) == [1, 1]
    @test Verla.solve(UpperTriangular([1 1; NaN 1]), [2, im]; device) == [2 - im, im]
    @test Verla.solve(Symmetric([4 NaN; 2 10], :L), [8, 22]; positive_definite=true, device) ≈ [1, 2]
    @test_throws PosDefException(2) Verla.solve([1 2; 2 1], [1, 1]; positive_definite=true, device)
    @test_throws DimensionMismatch Verla.solve([1 2; 2 1], [1, 1, 1]; device)
    F = Verla.lu([1 2 3; 4 5 6]; device)
    @test F.L * F.U == [4 5 6; 1 2 3]
end

@testset "singular matrices and determinants out of range" begin
    @test_throws SingularException(2) Verla.lu([1 2; 2 4]; device)
    F = Verla.lu([1 2; 2 4]; allowsingular=true, device)
    @test (F.info, F.U) == (2, [2 4; 0 0])
    @test_throws SingularException(2) Verla.solve(F, [1, 1]; device)
    @test_throws SingularException Verla.inv([1 2 3; 4 5 6; 7 8 9]; device)
    near = [1 1; 1 1+eps()]
    @test_throws SingularException(0) Verla.solve(near, [1, 1]; device)
    @test Verla.solve(near, [1, 1]; rcond=0, device) == [1, 0]
    @test_throws Verla.NumericalError Verla.inv(fill(NaN, 2, 2); device)
    @test Verla.logabsdet([1 2; 2 4]; device) == (-Inf, 0)
    huge = 1.0f20 * [1 1; 2 1]
    @test_throws Verla.NumericalError Verla.det(huge; device)
    @test all(Verla.logabsdet(huge; device) .≈ (92.103404, -1))
end
