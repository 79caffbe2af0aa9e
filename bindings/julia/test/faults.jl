# The five faults that Verla exists for, and others that every language must be free of.

@testset "1: a garbage LAPACK that was loaded first changes no bit" begin
    garbage = joinpath(dirname(ENV["VERLA_LIBRARY"]), "libverla-garbage-lapack.so")
    script = """
        using Libdl; dlopen(ARGS[1], RTLD_GLOBAL)
        using LinearAlgebra, Verla
        for n in (48, 128, 129)
            write(stdout, Verla.eigen(Hermitian(Matrix(1.0I, n, n)); device=ARGS[2])...)
        end
    """
    expected = IOBuffer()
    for n in (48, 128, 129)
        A = Hermitian(Matrix(1.0I, n, n))
        F = Verla.eigen(A; device)
        @test eigen_error(A, F) < 50
        write(expected, F...)
    end
    @test read(`$(Base.julia_cmd()) --project=$(Base.active_project()) -e $script $garbage $device`) == take!(expected)
end

@testset "2: a rotation has finished when it returns, in $T" for T in (ComplexF32, ComplexF64)
    @test all(Verla.rotate!(ones(T, 1), ones(T, 1), one(T), one(T); device) == ([2], [0]) for _ in 1:10_000)
end

@testset "3: a graded ComplexF32 matrix of order $n" for n in (8, 32, 48, 200)
    weights, G = 10 .^ range(0, -12.5, n), randn(ComplexF64, n, n)
    for d in (weights, reverse(weights)), uplo in (:L, :U)
        A = Hermitian(ComplexF32.(d .* (G + G') .* d'), uplo)
        @test eigen_error(A, Verla.eigen(A; device)) < 50
    end
end

@testset "4: QR is right every time, at order $n" for n in (256, 1024)
    A = Matrix(2.0f0I, n, n)
    first_time = Verla.qr(A; device)
    @test Matrix(first_time.Q) == I
    @test first_time.R == 2I
    @test all((F = Verla.qr(A; device); F.factors == A && iszero(F.T)) for _ in 1:100)
end

@testset "5: both parts of a ComplexF16 sum are exact" begin
    columns = [j <= k ? complex(j % 5 - 1, 2 - j % 3) : 0im for j in 1:100, k in (0, 1, 31, 32, 33, 100)]
    for exact in (columns, permutedims(columns)), flip in (identity, transpose), dims in (1, 2)
        sums = Verla.sum(flip(sparse(ComplexF16.(exact))); dims, device)
        @test sums isa Matrix{ComplexF16}
        @test real(sums) == sum(real, flip(exact); dims)
        @test imag(sums) == sum(imag, flip(exact); dims)
    end
end

@testset "one large entry hides nothing of the rest, in $T" for T in (Float32, Float64)
    @test Verla.eigvals(Matrix(Diagonal(T[1e20; 1:32])); device) == T[1:32; 1e20]
    skew = T[1e6 0 0; 0 0 1; 0 -1 0]
    @test_throws Verla.NumericalError Verla.eigen(skew, 1:3; device)
    @test sort(imag(Verla.eigen(skew; device).values)) ≈ [-1, 0, 1]
end
