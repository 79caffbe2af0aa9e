@testset "matrix functions in $T" for T in (Float32, ComplexF64)
    G = randn(T, 40, 120) / 10
    A = Hermitian(G * G', :L)
    parent(A)[1, 2] = NaN
    @test Verla.powmh(A, -0.5; shift=1, device) ≈ inv(sqrt(Hermitian(Matrix(A) + I)))
    @test Verla.sqrtmh(A; device) ≈ sqrt(A)
    @test Verla.logmh(A; device) ≈ log(A)
    @test Verla.expmh(A; device) ≈ exp(A)
    @test Verla.pinvh(A; device) ≈ inv(A)
    @test Verla.funmh(A, cos; device) ≈ cos(A)
end

@testset "functions at the edge of their domain" begin
    @test_throws Verla.NumericalError Verla.powmh(ones(2, 2), -0.5; device)
    @test Verla.powmh(ones(2, 2), -0.5; rtol=1e-9, device) ≈ ones(2, 2) / √8
    @test Verla.funmh(Diagonal([-1e-17, 4]), sqrt; device) ≈ Diagonal([0, 2])
    @test_throws DomainError Verla.funmh(Diagonal([-1, 4]), sqrt; device)
end
