# The extensions, over stand-ins for CUDA.jl and oneAPI.jl whose arrays lie in the memory of the device under test.

pushfirst!(LOAD_PATH, joinpath(@__DIR__, "stand_ins"))
import CUDA, oneAPI
popfirst!(LOAD_PATH)
foreach(package -> Base.include(package, joinpath(@__DIR__, "stand_ins/array.jl")), (CUDA, oneAPI))

@testset "the extension for $package finds its queue" for (package, name, pivots) in ((CUDA, "cuda:0", Int32), (oneAPI, "sycl", Int))
    A = package.DeviceArray(Float32[1 3; 2 4])
    @test Verla.lu(A).ipiv isa package.DeviceArray{pivots}
    @test package.asked_for == [name]
    @test_throws "leave out `device`" Verla.lu(A; device)
    package.current_device[] = 1
    @test_throws "expected an array on the current" Verla.lu(A)
    package.current_device[] = 0
end

@testset "arrays on a device stay there, and get the bits of those on the host" begin
    moved, fetched = oneAPI.DeviceArray, oneAPI.on_host
    same(x::AbstractArray, y) = Verla.root(x) isa moved && fetched(x) == y
    same(x, y) = x == y
    same(x::Union{Factorization,NamedTuple}, y) = nameof(typeof(x)) == nameof(typeof(y)) &&
        all(same(getfield(x, name), getfield(y, name)) for name in fieldnames(typeof(x)))

    G, tall, b = randn(Float32, 4, 4), randn(Float32, 5, 4), randn(Float32, 4)
    H, B = G + G', G'G + I
    calls = [
        (on, device) -> Verla.eigen(Hermitian(on(G), :L); device),
        (on, device) -> Verla.eigen(on(H), 0, 100; device),
        (on, device) -> Verla.eigvals(view(on(H), 2:3, 2:3); device),
        (on, device) -> Verla.eigen(Hermitian(on(H)), B, 2:3; device),
        (on, device) -> Verla.eigen(on(G); device),
        (on, device) -> Verla.hessenberg(on(G); device).Q,
        (on, device) -> Verla.ordschur(Verla.schur(on(G); device), [false, false, false, true]; device),
        (on, device) -> Verla.sqrtmh(on(B); device),
        (on, device) -> Verla.cholesky(on(B); device),
        (on, device) -> Verla.cholesky(on(B), RowMaximum(); device).tol,
        (on, device) -> Verla.cho_solve(Verla.cholesky(on(B); device), b; device),
        (on, device) -> Verla.solve(Verla.lu(on(G); device)', on(b); device),
        (on, device) -> Verla.solve(LowerTriangular(on(B)), on(Int32[1, 2, 3, 4]); device),
        (on, device) -> Verla.inv(on(G)'; device),
        (on, device) -> Verla.logabsdet(on(G); device),
        (on, device) -> Verla.qr(on(tall); device).factors,
        (on, device) -> Verla.lstsq(on(tall)', on(b); device),
        (on, device) -> Verla.truncated_svd(on(tall); k=2, device),
        (on, device) -> Verla.polar(on(tall); device),
        (on, device) -> Verla.pinv(on(tall); device),
        (on, device) -> (Verla.rank(on(tall); device), Verla.cond(on(G), 1; device)),
        (on, device) -> first(Verla.rotate!(on(copy(b)), on(2b), 0.6, 0.8; device)),
    ]
    @testset "call $k" for (k, call) in enumerate(calls)
        @test same(call(moved, nothing), call(identity, device))
    end

    F = Verla.qr(moved(tall))
    @test F isa QR && F.τ isa moved
    on_host = QR(Array(F.factors), Array(F.τ))
    @test on_host.Q * on_host.R ≈ tall
    @test Verla.solve(G, moved(b); device)::Vector == Verla.solve(G, b; device)
    @test_throws Verla.NumericalError Verla.eigen(moved(G), 1:2)
end
