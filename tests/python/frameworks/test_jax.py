"""JAX's defaults and transformations."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import verla
from support import assert_close, hermitian


@pytest.mark.parametrize("transform", [jax.jit, jax.vmap, jax.jacfwd])
def test_tracing_gets_a_clear_message(transform):
    with pytest.raises(TypeError, match=r"eigvalsh: .* cannot be traced by jit"):
        transform(verla.eigvalsh)(jnp.ones((2, 2, 2)))


def test_the_callback_that_the_message_names_works_under_jit():
    a = jnp.asarray(hermitian((4, 4), "float32"))
    solve = jax.jit(lambda a: jax.pure_callback(verla.eigvalsh, jax.ShapeDtypeStruct((4,), a.dtype), a))
    assert_close(solve(a), jnp.linalg.eigvalsh(a))


def test_without_x64_everything_is_solved_in_float32():
    with jax.enable_x64(False):
        for dtype in ("int32", "bfloat16"):
            w = verla.eigvalsh(jnp.array([[2, 1], [1, 2]], dtype))
            assert w.dtype == "float32"
            assert_close(w, [1, 3])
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
