"""JAX's defaults and transformations."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import verla
from support import Kind, assert_close, hermitian, run_script
from torch_support import DEVICES
from verla import blas

every_device = pytest.mark.parametrize("kind", [Kind("jax", device) for device in DEVICES], ids=str)


@pytest.mark.parametrize("transform", [jax.jit, jax.vmap, jax.jacfwd])
def test_tracing_a_routine_that_is_no_primitive_gets_a_clear_message(transform):
    with pytest.raises(TypeError, match=r"nrm2: .* cannot be traced by jit"):
        transform(blas.nrm2)(jnp.ones((2, 2, 2)))


def test_the_callback_that_the_message_names_works_under_jit():
    a = jnp.asarray(hermitian((4, 4), "float32"))
    shape = jax.ShapeDtypeStruct((4,), a.dtype)
    assert_close(jax.jit(lambda a: jax.pure_callback(blas.nrm2, shape, a))(a), jnp.linalg.norm(a, axis=-1))
    assert_close(jax.jit(lambda a: jax.pure_callback(verla.eigvalsh, shape, a))(a), jnp.linalg.eigvalsh(a))


@every_device
def test_jit_has_the_bits_of_an_eager_call_and_no_callback(kind):
    a = kind.make(hermitian((2, 70, 70), "float32"))
    for got, expected in zip(jax.jit(verla.eigh)(a), verla.eigh(a), strict=True):
        np.testing.assert_array_equal(got, expected)
    text = jax.jit(jax.grad(lambda a: abs(verla.eigh(a)[1]).sum())).lower(a).as_text()
    assert "verla_routine" in text
    assert "callback" not in text


@every_device
def test_jit_raises_with_the_message_of_an_eager_call(kind):
    a = hermitian((2, 4, 3, 3))
    a[:, 1:, 0, 0], a[0, 1] = np.nan, np.tri(3)
    with pytest.raises(verla.LinAlgError, match=r"\(0, 1\) is not_hermitian .*; and 1 more") as eager:
        verla.eigh(kind.make(a))
    for compiled in (jax.jit(verla.eigh), jax.jit(jax.vmap(verla.eigh))):
        with pytest.raises(jax.errors.JaxRuntimeError) as raised:
            jax.block_until_ready(compiled(kind.make(a)))
        assert str(eager.value) in str(raised.value)


def test_bad_arguments_are_refused_while_tracing():
    a = jnp.ones((2, 3))
    for call, error, message in [
        (verla.eigh, verla.LinAlgError, "of shape"),
        (lambda a: blas.gemm(a, a), ValueError, "gemm: expected b"),
        (lambda a: verla.lstsq(a, a, np.nan), ValueError, "rcond"),
        (lambda a: verla.eigh(a @ a.T, subset_by_value=[0, 1]), TypeError, "subset_by_index"),
        (lambda a: verla.qr(a, device="sycl"), ValueError, "where it is"),
    ]:
        with pytest.raises(error, match=message):
            jax.jit(call).lower(a)


@every_device
def test_loops_and_rematerialization(kind):
    a = kind.make(np.stack([hermitian((3, 3)), 1 + np.eye(3)]))
    step = jax.checkpoint(lambda total, a: (total + (verla.eigvalsh(a) ** 2).sum(), None))
    assert_close(jax.grad(lambda a: jax.lax.scan(step, 0.0, a)[0])(a), 2 * a)


@every_device
def test_a_shortened_default_precision_does_not_reach_the_derivative(kind):
    a, direction = (kind.make(hermitian((48, 48), "float32", seed)) for seed in (0, 1))

    def tangent(a, direction):
        return jax.jvp(verla.eigvalsh, (a,), (direction,))[1]

    with jax.default_matmul_precision("tensorfloat32"):
        products = re.findall(r"dot_general.*", jax.jit(tangent).lower(a, direction).as_text())
        got = tangent(a, direction)
    assert products
    assert all("HIGHEST" in product for product in products)
    assert_close(got, tangent(a.astype(float), direction.astype(float)))


@every_device
@pytest.mark.parametrize(("dtype", "tiny"), [("float32", 2.0**-128), ("float64", 2.0**-1024)])
def test_subnormal_numbers_cost_no_accuracy(kind, dtype, tiny):
    small = np.array([[20, 3, 1], [3, -7, 2], [1, 2, 4]], dtype)
    a, weights = small * np.array(tiny, dtype), np.array([1, 2, 4], dtype)
    np.testing.assert_array_equal(jax.jit(verla.eigvalsh)(kind.make(a)), verla.eigvalsh(a, device=kind.home))

    def factors(a):
        return verla.eigh(a)[1], verla.qr(a)[0], verla.lstsq(a, a[:, ::-1])[0]

    tangents = jax.jit(lambda a, direction: jax.jvp(factors, (a,), (direction,))[1])
    gradient = jax.jit(jax.grad(lambda a: (verla.eigvalsh(a) * weights).sum() + verla.qr(a, "r").sum()))
    got, expected = ([*tangents(kind.make(x), kind.make(x[::-1, ::-1])), gradient(kind.make(x))] for x in (a, small))
    for x, y in zip(got, expected, strict=True):
        assert_close(x, y)
    graded = np.diag(np.array([tiny, 2 * tiny, 1], dtype))
    assert_close(jax.grad(lambda a: (verla.eigvalsh(a) * weights).sum())(kind.make(graded)), np.diag(weights))


@every_device
def test_subnormal_numbers_survive_conversion_and_squaring(kind):
    a = np.array([[3e-42, 1 + 1e-44j]], "complex64")
    np.testing.assert_array_equal(jax.jit(blas.gemm)(kind.make(a), kind.make(np.eye(2))), a)
    a, b = np.ones((2, 1), "float32"), np.array([1e-20, -1e-20], "float32")
    assert kind.call(verla.lstsq, a, b).residuals.tolist() == pytest.approx([2e-40], rel=1e-4, abs=0)


def test_scaling_by_the_bits_is_ldexp():
    from verla._jax.subnormal import scaled_exactly

    x = np.array([0, -0.0, 1e-45, -3e-42, 2e-38, 1.3, -3e38, np.inf, np.nan], "float32")[:, None]
    shifts = np.array([-300, -140, -9, 0, 5, 70, 270], "int32")
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(scaled_exactly(x, shifts), np.ldexp(x, shifts))


SHARDED = """
        import jax, re
        from jax.sharding import AxisType, NamedSharding, PartitionSpec
        from verla import blas, lapack
        mesh = jax.make_mesh((4,), ("batch",), (AxisType.{axis_type},))
        jax.set_mesh(mesh)
        along = PartitionSpec("batch")
        x = np.random.default_rng(0).standard_normal((8, 4, 4)).astype("float32")
        plain = x + x.mT + 9 * np.eye(4, dtype="float32")
        def everything(a):
            packed, tau, pivots = lapack.geqp3(a)
            (w, v), (q, r, report) = verla.eigh(a), verla.qr_ex(a)
            x = verla.lstsq(a[..., :3], plain[0]).solution
            return [w, abs(v), x, lapack.unmqr(packed, tau, a), blas.trsm(a, blas.gemm(q, r), "L"), pivots, report[0]]
        def gradient(a):
            return [jax.grad(lambda a: sum(x.sum() for x in everything(a)[:5]))(a)]
        spread = {spread}
        a = jax.device_put(plain, NamedSharding(mesh, along))
        for function in (everything, gradient):
            compiled = jax.jit(spread(function)).lower(a).compile()
            assert not re.search("all-gather|all-to-all|collective-permute", compiled.as_text())
            assert all(x.addressable_shards[0].data.shape[0] == 2 for x in compiled(a))
        for got, expected in zip(jax.jit(spread(everything))(a), everything(plain), strict=True):
            assert np.allclose(got, expected, rtol=1e-5, atol=1e-6)
        moved, h = np.random.default_rng(1).standard_normal(plain.shape), 1e-6
        moved += moved.mT
        ends = [sum(x.sum() for x in everything(plain + k * h * moved)[:5]) for k in (1, -1)]
        assert np.isclose((np.asarray(compiled(a)[0]) * moved).sum(), (ends[0] - ends[1]) / (2 * h), rtol=1e-3)
"""
FOUR_DEVICES = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "4"}


@pytest.mark.parametrize(
    ("axis_type", "spread"),
    [
        ("Auto", "lambda f: f"),
        ("Explicit", "lambda f: f"),
        ("Auto", "lambda f: jax.shard_map(f, in_specs=along, out_specs=along)"),
    ],
    ids=["auto", "explicit", "shard_map"],
)
def test_a_sharded_batch_stays_sharded(axis_type, spread):
    run_script(SHARDED.format(axis_type=axis_type, spread=spread), **FOUR_DEVICES)


def test_a_failure_in_one_shard_ends_them_all_and_is_named_globally():
    source = """
        import jax
        mesh = jax.make_mesh((4,), ("batch",), (jax.sharding.AxisType.Auto,))
        plain = np.ones((8, 2, 2), "float32")
        plain[5] = np.nan
        a = jax.device_put(plain, jax.NamedSharding(mesh, jax.sharding.PartitionSpec("batch")))
        assert verla.eigh_ex(a).eigenvalues.addressable_shards[0].data.shape == (2, 2)
        for solve in (verla.eigvalsh, jax.jit(lambda a: verla.eigvalsh(a).sum())):
            try:
                jax.block_until_ready(solve(a))
            except (verla.LinAlgError, jax.errors.JaxRuntimeError) as error:
                print("eigvalsh: matrix 5 is non_finite_input" in str(error))
    """
    assert run_script(source, **FOUR_DEVICES).split() == ["True", "True"]


def test_empty_results_and_their_gradients_stay_on_the_operands_device():
    script = """
import jax
device = jax.devices()[1]
for shape in (0, 3), (3, 0), (0, 3, 3):
    a, b = jax.device_put((np.ones(shape), np.ones((*shape[:-1], 2))), device)
    gradients = [jax.grad(lambda a: verla.qr(a).Q.sum())(a), jax.grad(lambda b: verla.lstsq(a, b).residuals.sum())(b)]
    assert {x.device for x in (*verla.qr(a), *verla.lstsq(a, b), *gradients)} == {device}, shape
"""
    run_script(script, **FOUR_DEVICES)


def test_without_x64_everything_is_solved_in_float32():
    with jax.enable_x64(False):
        for dtype in ("int32", "bfloat16"):
            w = verla.eigvalsh(jnp.array([[2, 1], [1, 2]], dtype))
            assert w.dtype == "float32"
            assert_close(w, [1, 3])
        assert jax.jit(verla.pivoted_qr)(jnp.diag(jnp.arange(3.0))).P.tolist() == [2, 1, 0]
        assert [int(verla.lstsq(jnp.eye(n), [1.0] * n).rank) for n in (2, 3)] == [2, 3]


def test_without_x64_numbers_beyond_32_bits_are_told():
    with jax.enable_x64(False):
        one = jnp.ones(1)
        for operand in (np.array([2**32]), [-(2**31) - 1], np.array([2**32], "uint64"), [1e39], [1e-50], [1e39j]):
            with pytest.raises(ValueError, match="jax_enable_x64"):
                verla.blas.dot(one, operand)
        with pytest.raises(ValueError, match="jax_enable_x64"):
            verla.sparse.sum((one, np.array([2**32]), [0, 1]), shape=(1, 1))
        assert verla.blas.dot(jnp.ones(2), [2.0**32, 1e-50]) == 2.0**32
        assert verla.blas.dot(one, [-(2**31)]) == -(2.0**31)


def test_outputs_share_no_memory_with_jaxs_constants():
    first, second = verla.blas.nrm2(jnp.array([3.0, 4])), verla.blas.nrm2(jnp.array([5.0, 12]))
    assert (first, second, jnp.zeros(()), jnp.zeros(1)[0]) == (5, 13, 0, 0)


def test_in_place_routines_refuse():
    with pytest.raises(TypeError, match="immutable"):
        verla.rotate(jnp.ones(2), jnp.ones(2), 0, 1)
