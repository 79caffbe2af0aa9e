@testset "the SVD's family in $T" for T in (Float32, Float64, ComplexF32, ComplexF64)
    for (m, n) in ((50, 40), (3, 7))
        A, b = randn(T, m, n), randn(T, m)
        for full in (false, true)
            F, theirs = Verla.svd(A; full, device), svd(A; full)
            @test (typeof(F), size(F.U), size(F.Vt)) == (typeof(theirs), size(theirs.U), size(theirs.Vt))
            @test F.S ≈ theirs.S ≈ Verla.svdvals(A; device)
            @test F.U[:, 1:min(m, n)] * (F.S .* F.Vt[1:min(m, n), :]) ≈ A
            @test F.U' * F.U ≈ I && F.Vt * F.Vt' ≈ I
        end
        U, P = Verla.polar(A; device)
        @test U * parent(P) ≈ A
        U, P = Verla.polar(A; side=:left, device)
        @test parent(P) * U ≈ A
        @test Verla.pinv(A; device) ≈ pinv(A)
        @test Verla.rank(A; device) == min(m, n)
        @test Verla.cond(A; device) ≈ cond(A)
        @test Verla.lstsq(A, b; device).x ≈ Verla.lstsq(A, b; rcond=1e-5, device).x ≈ pinv(A) * b
    end
end

@testset "cut-offs" begin
    A = Diagonal([1.0, 4, 2, 2])
    for (limits, kept, weight) in (((;), 4, 0), ((; k=1), 1, 0.36), ((; k=0), 0, 1), ((; cutoff=0.25), 2, 0.2),
                                   ((; k=9, cutoff=0.1), 3, 0.04), ((; k=2, cutoff=0.1), 2, 0.2), ((; cutoff=0.99), 1, 0.36))
        (; factors, discarded) = Verla.truncated_svd(A; device, limits...)
        @test factors.S == [4, 2, 2, 1][1:kept]
        @test discarded ≈ weight ≈ sum(abs2, A - Matrix(factors)) / 25
    end
    @test Verla.truncated_svd(zeros(3, 2); cutoff=0, device).factors.S == [0]
    @test Verla.rank(A; atol=1.5, device) == Verla.rank(A; rtol=0.25, device) == 3
    @test Verla.pinv(A; atol=3, device) == Verla.pinv(A; rtol=0.5, device) == Diagonal([0, 0.25, 0, 0])
    t = 0:11
    (; x, rank) = Verla.lstsq([ones(12) sin.(pi * t)], 3 .- cospi.(t); rcond=1e-2, device)
    @test x ≈ [3, 0] && rank == 1
end

@testset "the SVD's known faults" begin
    @test Verla.svd(ones(Int, 3, 5); device).S ≈ [sqrt(15), 0, 0]
    for A in (Diagonal([1, 2, 0]), zeros(3, 3))
        F = Verla.svd(A; device)
        @test F.S == sort(diag(A); rev=true) && F.U' * F.U ≈ I && F.Vt * F.Vt' ≈ I
    end
    @test Verla.polar([3 4; 0 0]; device).P ≈ [9 12; 12 16] / 5
    @test Verla.rank(1e-9 * I(3); device) == 3
    for p in (1, 2, Inf)
        @test Verla.cond([1 1; 0 0], p; device) == Inf
        @test Verla.cond(2.0^-1023 * [4 1 0; 3 1 0; 9 0 1], p; device) ≈ cond([4 1 0; 3 1 0; 9 0 1], p)
    end
    @test size(Verla.svd(zeros(3, 0); full=true, device).U) == (3, 3)
    @test Verla.svdvals([3, 4]; device) ≈ [5]
end

@testset "what has no SVD, and bad keywords" begin
    @test_throws Verla.NumericalError Verla.svd([1 NaN]; device)
    @test_throws DimensionMismatch Verla.cond(ones(2, 3), 1; device)
    @test_throws ArgumentError Verla.pinv(ones(2, 2); rtol=NaN, device)
    @test_throws ArgumentError Verla.rank(ones(2, 2); atol=-1, device)
    @test_throws ArgumentError Verla.polar(ones(2, 2); side=:up, device)
    @test_throws ArgumentError Verla.truncated_svd(ones(2, 2); cutoff=1, device)
    @test_throws ArgumentError Verla.lstsq(ones(2, 2), ones(2); rcond=NaN, device)
end
