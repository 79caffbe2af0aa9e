"""On a GPU: graphs, contexts, allocators, the environment and the exit of somebody else's process."""

import gc

import pytest
import verla
from support import HAS_GPU, assert_eigensystem, hermitian, run_script

if not HAS_GPU:
    pytest.skip("needs a GPU", allow_module_level=True)

import cupy
import torch

DRIVER = """
        import ctypes
        cuda = ctypes.CDLL("libcuda.so.1")
        def current():
            context = ctypes.c_void_p()
            assert cuda.cuCtxGetCurrent(ctypes.byref(context)) == 0
            return context.value
        def solves(a, **options):
            return abs(float(verla.eigh(a, **options).eigenvalues.sum()) - float(a.trace())) < 1e-6
        a = np.minimum.outer(*2 * [np.arange(100.0)])
"""


def test_two_graphs_replay_side_by_side():
    depth, work = 2**16, []
    for entry in (1, 2):
        a, graph = torch.full((64, depth), float(entry), device="cuda"), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            work.append((graph, torch.cuda.Stream(), a, verla.blas.gemm(a, a.T), depth * entry**2))
    for _ in range(30):
        torch.cuda.synchronize()
        for graph, stream, *_ in work:
            with torch.cuda.stream(stream):
                graph.replay()
        torch.cuda.synchronize()
        assert all((product == expected).all() for *_, product, expected in work)


@pytest.mark.parametrize("dtype", ["float64", "int32"])
def test_a_cupy_graph_overwrites_no_later_array(dtype):
    a, pool = (9 * hermitian((100, 100))).astype(dtype), cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc), cupy.cuda.Stream(non_blocking=True) as stream:
        source = cupy.asarray(a)
        verla.eigh_ex(source)
        stream.synchronize()
        stream.begin_capture()
        w, v = verla.eigh_ex(source)[:2]
        graph = stream.end_capture()
        others = [cupy.full(size, 7, "int32") for size in (20000, 1000, 3) for _ in range(130)]
        graph.launch(stream)
        assert all((other == 7).all() for other in others)
        assert_eigensystem(a, w.get(), v.get())


@pytest.mark.parametrize(
    "environment",
    [
        {"NVIDIA_TF32_OVERRIDE": "1"},
        {
            "CUBLAS_EMULATE_SINGLE_PRECISION": "1",
            "CUBLAS_EMULATE_DOUBLE_PRECISION": "1",
            "CUBLAS_EMULATION_STRATEGY": "eager",
            "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT": "24",
        },
    ],
    ids=["tf32", "emulation"],
)
def test_the_environment_coarsens_no_product(environment):
    source = """
        x = np.random.default_rng(0).standard_normal((2, 1024, 1024))
        for dtype in ("float32", "float64", "complex64", "complex128"):
            a = (x[0] + 1j * x[1] if "complex" in dtype else x[0]).astype(dtype)
            exact = a.astype("complex128") @ a.astype("complex128")
            error = np.linalg.norm(verla.blas.gemm(a, a, device="cuda") - exact) / np.linalg.norm(exact)
            assert error < 30 * np.finfo(dtype).eps, (dtype, error)
            print(verla.Status(verla.eigh_ex(a + a.conj().T, device="cuda").report.status).name)
    """
    assert run_script(source, **environment).split() == 4 * ["ok"]


@pytest.mark.parametrize("framework", ["torch", "cupy"])
def test_a_script_ends_soon_after_calls_that_do_not_wait(framework):
    source = f"""
        import os
        class Last:  # goes while Python is exiting
            def __del__(self, keeper=verla._keeper.keeper, write=os.write):
                write(1, b"alive" if keeper.thread and keeper.thread.is_alive() else b"ended")
        last = Last()
        import cupy, {framework}
        for _ in range(20):
            verla.eigh_ex({framework}.from_dlpack(cupy.eye(500) + 1))
    """
    assert run_script(source) == "ended"


def test_the_first_call_is_captured_under_torchs_asynchronous_allocator():
    source = """
        import torch
        a, graph = torch.eye(100, device="cuda"), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            w, v, report = verla.eigh_ex(a + a)
        for scale in (3, 5):
            a.diagonal().fill_(scale)
            graph.replay()
            print(w.round(decimals=3).unique().tolist(), report.succeeded.item())
    """
    printed = run_script(source, PYTORCH_CUDA_ALLOC_CONF="backend:cudaMallocAsync")
    assert printed.splitlines() == ["[6.0] True", "[10.0] True"]


def test_calls_in_flight_keep_no_memory_of_torch():
    a = torch.tensor(hermitian((4, 30, 30)), device="cuda")
    verla.eigh_ex(a + 1)
    gc.collect()
    torch.cuda.synchronize()
    before = torch.cuda.memory_stats()["active_bytes.all.current"]
    torch.cuda._sleep(400_000_000)
    for _ in range(40):
        verla.eigh_ex(a + 1)
    assert torch.cuda.memory_stats()["active_bytes.all.current"] <= before


def test_calls_in_flight_keep_no_memory_of_cupy():
    a, pool = cupy.asarray(hermitian((300, 300))), cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        for _ in range(40):
            verla.eigh_ex(a)
            assert pool.used_bytes() == 0
    cupy.cuda.Device().synchronize()


def test_a_torch_input_from_another_stream_is_not_reused_too_soon():
    a = hermitian((8, 8))
    source = torch.tensor(a, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        verla.eigh_ex(source)
        torch.cuda._sleep(400_000_000)
        w, v, _ = verla.eigh_ex(source)
    del source
    others = [torch.full((8, 8), torch.nan, dtype=torch.float64, device="cuda") for _ in range(100)]
    torch.cuda.synchronize()
    assert all(other.isnan().all() for other in others)
    assert_eigensystem(a, w.cpu().numpy(), v.cpu().numpy())


def test_the_callers_own_context_is_left_alone():
    source = """
        assert cuda.cuInit(0) == 0
        own = ctypes.c_void_p()
        assert cuda.cuCtxCreate_v2(ctypes.byref(own), 0, 0) == 0
        for _ in range(2):
            assert solves(a, device="cuda") and current() == own.value
        assert cuda.cuCtxPopCurrent_v2(ctypes.byref(ctypes.c_void_p())) == 0
        assert solves(a, device="cuda") and cuda.cuCtxPushCurrent_v2(own) == 0
        print(solves(a, device="cuda") and current() == own.value)
    """
    assert run_script(DRIVER + source) == "True"


def test_no_context_is_made_or_left_behind():
    source = """
        verla.backends()
        flags, active = ctypes.c_uint(), ctypes.c_int()
        assert solves(a) and cuda.cuDevicePrimaryCtxGetState(0, ctypes.byref(flags), ctypes.byref(active)) == 0
        print(active.value, solves(a, device="cuda"), current())
    """
    assert run_script(DRIVER + source) == "0 True None"


def test_a_sparse_matrix_outlives_the_stream_that_it_was_made_on():
    source = """
        import cupy
        dense = cupy.ones((300, 300))
        cupy.cuda.Device().synchronize()
        for _ in range(5):
            handle = cupy.cuda.runtime.streamCreate()
            with cupy.cuda.ExternalStream(handle):
                a = verla.sparse.Matrix.from_dense(dense).convert("csc")
            cupy.cuda.runtime.streamDestroy(handle)
            total = a.reduce("sum").item()
        del a
        print(total)
    """
    assert run_script(source) == "90000.0"


def test_a_signal_stops_a_long_call_and_the_next_one_works():
    source = """
        import cupy, signal
        a, heard = cupy.minimum(*cupy.ogrid[1.0:9001, 1.0:9001]), []
        def hear(number, frame):
            if frame.f_code.co_filename.endswith(("_call.py", "_direct.py")):
                heard.append((frame, frame.f_lasti))
            if heard and heard[-2:] == 2 * heard[-1:]:
                raise KeyboardInterrupt
            signal.setitimer(signal.ITIMER_REAL, 0.02)
        expected = verla.eigvalsh(a[:200, :200])
        signal.signal(signal.SIGALRM, hear)
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        try:
            for _ in range(20):
                verla.eigh(a)
        except KeyboardInterrupt:
            print((verla.eigvalsh(a[:200, :200]) == expected).all())
    """
    assert run_script(source) == "True"


def test_calls_in_flight_keep_no_memory_of_jax():
    source = """
        import jax
        a = jax.numpy.eye(500) + 1
        jax.block_until_ready(verla.eigh_ex(a))
        for _ in range(200):
            last = verla.eigh_ex(a)
        print(last.report.succeeded, a.device.memory_stats()["peak_bytes_in_use"] < 100 * a.nbytes + 2**27)
    """
    assert run_script(source) == "True True"


def test_least_squares_is_captured_by_torch_and_refused_by_cupy():
    a, graph = torch.eye(3, device="cuda"), torch.cuda.CUDAGraph()
    b = torch.ones(3, device="cuda")
    verla.lstsq_ex(a, b)
    with torch.cuda.graph(graph):
        fit = verla.lstsq_ex(a, b)
    a.mul_(2)
    graph.replay()
    assert (fit.solution.tolist(), fit.report.succeeded.item()) == (pytest.approx([0.5] * 3), True)
    a = cupy.eye(3)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        with pytest.raises(ValueError, match="cannot be captured"):
            verla.lstsq_ex(a, a)
        stream.end_capture()
