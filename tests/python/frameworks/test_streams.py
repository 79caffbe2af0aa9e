"""On a GPU: the caller's current stream, the lifetime of inputs, and CUDA graphs."""

import gc
import time

import numpy as np
import pytest
import verla
from support import HAS_GPU, assert_close, assert_eigensystem, assert_factors, hermitian

if not HAS_GPU:
    pytest.skip("needs a GPU", allow_module_level=True)

import cupy
import jax
import torch

SLOW_CYCLES = 400_000_000  # a fifth of a second

ROUTINES = [(verla.eigh, assert_eigensystem), (verla.qr, assert_factors)]
QUEUED = [(verla.eigh_ex, assert_eigensystem), (verla.qr_ex, assert_factors)]

spin = cupy.RawKernel(
    'extern "C" __global__ void spin(long long cycles) { for (auto end = clock64() + cycles; clock64() < end;) {} }',
    "spin",
)


@pytest.fixture(params=[8, 100])
def a(request):
    return hermitian((3, request.param, request.param), "complex64")


@pytest.mark.parametrize(("routine", "assert_right"), ROUTINES + QUEUED)
def test_torch_input_that_a_slow_kernel_is_still_writing(a, routine, assert_right):
    source = torch.tensor(a, device="cuda")
    late = torch.full_like(source, np.nan)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        routine(source)  # the driver may wait while it starts a queue or loads a kernel
        torch.cuda._sleep(SLOW_CYCLES)
        late.copy_(source)
        written = torch.cuda.current_stream().record_event()
        result = routine(late)  # it sets the phases of eigenvectors after its wait, so the stream may be busy again
        assert written.query() == ((routine, assert_right) in ROUTINES)
        assert_right(a, *(x.cpu().numpy() for x in result[:2]))


@pytest.mark.parametrize(("routine", "assert_right"), ROUTINES + QUEUED)
@pytest.mark.parametrize("per_thread", [False, True])
def test_cupy_input_that_a_slow_kernel_is_still_writing(a, routine, assert_right, per_thread):
    source = cupy.asarray(a)
    late = cupy.full_like(source, np.nan)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream.ptds if per_thread else cupy.cuda.Stream(non_blocking=True) as stream:
        routine(source)
        spin((1,), (1,), (SLOW_CYCLES,))
        late[...] = source
        result = routine(late)
        assert stream.done == ((routine, assert_right) in ROUTINES)
        assert_right(a, *(x.get() for x in result[:2]))


@pytest.mark.parametrize(("routine", "assert_right"), ROUTINES + QUEUED)
def test_jax_input_that_a_slow_computation_is_still_writing(a, routine, assert_right):
    @jax.jit
    def slowly(a, x):
        for _ in range(30):
            x = jax.numpy.sin(x @ x)
        return a * (x[0, 0] < 2)

    source, ballast = jax.numpy.asarray(a), jax.numpy.ones((8192, 8192), "float32")
    jax.block_until_ready(routine(slowly(-source, ballast)))
    late = slowly(source, ballast)
    assert not late.is_ready()
    result = routine(late)
    assert result[0].is_ready() <= ((routine, assert_right) in ROUTINES)
    assert_right(a, *map(np.asarray, result[:2]))


def test_rotations_and_sparse_sums_follow_the_current_stream():
    x, y = torch.zeros(2, 1000, device="cuda")
    raw = x, torch.arange(1000, device="cuda"), torch.tensor([0, 1000], device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for total in (2000, 4000):
            torch.cuda._sleep(SLOW_CYCLES)
            x.fill_(total / 2000), y.fill_(total / 2000)
            verla.rotate(x, y, 1, 1)
            assert verla.sparse.sum(raw, shape=(1, 1000)).item() == total


def test_an_input_lives_until_its_work_ends_and_no_longer(a):
    stream, pool = cupy.cuda.Stream(non_blocking=True), cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        source = cupy.asarray(a)
    cupy.cuda.Device().synchronize()
    with stream:
        verla.eigh_ex(source)
        spin((1,), (1,), (SLOW_CYCLES,))
        w, v, _ = verla.eigh_ex(source)
    del source
    gc.collect(0)  # a full collection can outlast the slow kernel
    assert pool.used_bytes() >= a.nbytes
    stream.synchronize()
    assert_eigensystem(a, w.get(), v.get())
    deadline = time.monotonic() + 10
    while pool.used_bytes() > 0 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert pool.used_bytes() == 0


@pytest.mark.parametrize(("routine", "assert_right"), QUEUED)
def test_a_graph_replays_on_new_input(a, routine, assert_right):
    static = torch.zeros(a.shape, dtype=torch.complex64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.Stream(priority=-1)):  # a stream that Verla has not met
        first, second, report = routine(static)
    for new in (a, a * np.nan, 2 * a.conj()):
        static.copy_(torch.from_numpy(new))
        graph.replay()
        assert report.succeeded.tolist() == np.isfinite(new[:, 0, 0]).tolist()
    assert_right(2 * a.conj(), first.cpu().numpy(), second.cpu().numpy())


def test_a_call_that_waits_refuses_a_capture():
    static = torch.eye(3, device="cuda")
    with pytest.raises(ValueError, match="captured in a CUDA graph"), torch.cuda.graph(torch.cuda.CUDAGraph()):
        verla.eigh(static)
    assert_close(verla.eigvalsh(static).cpu().numpy(), [1, 1, 1])


def test_cupys_reversed_and_misaligned_views():
    x = cupy.arange(4.0)
    verla.rotate(x[1::-1], x[2:], 0, 1)
    assert x.tolist() == [3, 2, -1, 0]
    a = hermitian((3, 3), "complex128")
    between = cupy.asarray(np.pad(a.view(float), ((0, 0), (0, 1))))[:, :6].view("complex128")
    assert_eigensystem(a, *(x.get() for x in verla.eigh(between)))
    with pytest.raises(TypeError, match="misaligned"):
        verla.rotate(between[0], between[1], 0, 1)


def test_a_gradient_crosses_to_the_gpu_and_back():
    a = torch.tensor(hermitian((4, 4)), requires_grad=True)
    verla.eigvalsh(a, device="cuda").sum().backward()
    assert_close(a.grad.numpy(), np.eye(4))


def test_arrays_of_different_kinds_or_devices_are_refused():
    with pytest.raises(TypeError, match="one kind"):
        verla.lstsq(torch.eye(2, device="cuda"), cupy.eye(2))
    with pytest.raises(ValueError, match="cuda:0 and cpu"):
        verla.lstsq(torch.eye(2, device="cuda"), torch.eye(2))
