@testset "the exponential in $T" for T in (Float32, ComplexF64)
    A = randn(T, 40, 40) / 2
    @test Verla.expm(A; device) ≈ exp(A)
    @test Verla.expm(transpose(A); device, check=false) ≈ transpose(exp(A))
end

@testset "exponentials of integers, and those that are refused" begin
    @test Verla.expm([0 3; 0 0]; device) == [1 3; 0 1]
    @test_throws Verla.NumericalError Verla.expm(Float32[1 1; 1 200]; device)
    @test_throws DimensionMismatch Verla.expm(ones(2, 3); device)
end
