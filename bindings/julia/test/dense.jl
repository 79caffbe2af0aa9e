@testset "eigen in $T" for T in (Float32, Float64, ComplexF32, ComplexF64)
    A = Hermitian(randn(T, 12, 12), :L)
    parent(A)[1, 2] = NaN
    F, theirs = Verla.eigen(A; device), eigen(A)
    @test typeof(F) == typeof(theirs)
    @test eigen_error(A, F) < 50
    @test Verla.eigvals(A; device) ≈ F.values ≈ theirs.values
end

@testset "parts of the spectrum, and other kinds of matrix" begin
    A = SymTridiagonal(fill(2, 9), fill(-1, 8))
    exact = 2 .- 2 .* cospi.((1:9) ./ 10)
    for (subset, kept) in (((3:5,), 3:5), ((0.5, 2.1), 3:5), ((5, 6), 1:0), ((1:0,), 1:0))
        F = Verla.eigen(A, subset...; device)
        @test F.values ≈ exact[kept] ≈ Verla.eigvals(A, subset...; device)
        @test size(F.vectors) == (9, length(kept))
        @test A * F.vectors ≈ F.vectors * Diagonal(F.values)
    end
    @test Verla.eigvals(Symmetric(view(Matrix(1.0A), 9:-2:1, 9:-2:1)); device) == fill(2, 5)
    @test Verla.eigvals(zeros(0, 0); device) == []
end

@testset "qr in $T" for T in (Float32, ComplexF64)
    for shape in ((50, 40), (3, 7), (4, 1)), pivot in (NoPivot(), ColumnNorm())
        A = randn(T, shape)
        F, theirs = Verla.qr(A, pivot; device), qr(A, pivot)
        @test typeof(F) == typeof(theirs)
        @test F.R ≈ theirs.R
        @test Matrix(F.Q) ≈ Matrix(theirs.Q)
        @test pivot isa NoPivot || F.p == theirs.p
    end
    @test Verla.qr(T[3, 4]; device).R ≈ [-5;;]
    @test Verla.qr(T[1 0; 1 1; 1 2]; device) \ T[1, 3, 5] ≈ [1, 2]
end

@testset "rotations in $T" for (T, s) in ((Float16, 3), (ComplexF16, 3 - im), (ComplexF64, 3 - im))
    for (ours, theirs) in ((Verla.rotate!, rotate!), (Verla.reflect!, reflect!))
        A, B = T[1 2 3; 4 5 6], T[1 2 3; 4 5 6]
        ours(view(A, 1, :), view(A, 2, 3:-1:1), 2, s; device)
        theirs(view(B, 1, :), view(B, 2, 3:-1:1), 2, s)
        @test A == B
    end
end

@testset "raw pointers" begin
    A, w, R = [2.0 -1; -1 2], zeros(2), zeros(2, 2)
    raw(x) = Verla.RawArray(pointer(x), size(x)...)
    queue = Verla.Queue(device)
    GC.@preserve A w R begin
        Verla.qr!(nothing, raw(R), raw(A); device=queue)
        @test Verla.eigen!(raw(w), raw(A), raw(A); device=queue) == 2
    end
    @test abs.(R) ≈ [5 4; 0 3] / √5
    @test w ≈ [1, 3]
    @test abs.(A) ≈ fill(√0.5, 2, 2)
end

@testset "errors" begin
    @test_throws r"NumericalError.*non_finite_input" Verla.eigvals(Symmetric([NaN 0.1; 0.1 1]); device)
    @test_throws r"NumericalError.*not_hermitian" Verla.eigen([1 2; 3 4], 1:2; device)
    @test_throws Verla.NumericalError Verla.qr([1 Inf]; device)
    @test_throws r"DeviceError.*cuda:99" Verla.qr([1 2]; device="cuda:99")
    @test_throws ArgumentError Verla.Queue("cpu", C_NULL)
    @test_throws ArgumentError Verla.eigen([1 0; 0 1], 2:3; device)
    @test_throws r"BigFloat" Verla.eigen(big.([1 0; 0 1]); device)
    @test_throws DimensionMismatch Verla.eigen(ones(2, 3); device)
    @test_throws DimensionMismatch Verla.rotate!(ones(2), ones(3), 1, 0; device)
    @test Verla.version() == pkgversion(Verla)
end
