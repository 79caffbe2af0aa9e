"""The kinds of array under test, and residuals that share nothing with Verla's own check."""

import importlib
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import verla

DTYPES = ["float32", "float64", "complex64", "complex128"]
HAS_GPU = any(backend.name == "cuda" and backend.devices for backend in verla.backends())


@dataclass(frozen=True)
class Kind:
    """A framework, where its arrays are, and where Verla is told to work."""

    framework: str
    home: str = "cpu"
    device: str | None = None

    def __str__(self):
        return "-".join(filter(None, (self.framework, self.home, self.device and f"on-{self.device}")))

    def make(self, array):
        array = np.array(array)
        module = importlib.import_module(self.framework)
        if self.framework == "torch":
            return module.from_numpy(array).to(self.home)
        if self.framework == "jax":
            module.config.update("jax_enable_x64", True)
            return module.device_put(array, module.devices(self.home)[0])
        return module.asarray(array)

    def read(self, array):
        """As NumPy's, once it is known to be of this kind."""
        sample = self.make([0])
        assert isinstance(array, type(sample) | np.generic if self.framework == "numpy" else type(sample))
        if self.framework == "numpy":
            return np.asarray(array)
        assert array.device == sample.device
        if self.framework == "torch":
            return array.detach().resolve_conj().cpu().numpy()
        return array.get() if self.framework == "cupy" else np.asarray(array)

    def call(self, function, *arrays, **options):
        """function(*arrays), from and to NumPy."""
        result = function(*map(self.make, arrays), device=self.device, **options)
        return self.read_all(result)

    def read_all(self, result):
        if not isinstance(result, tuple):
            return self.read(result)
        return getattr(result, "_make", tuple)(map(self.read_all, result))


def kinds():
    """Those of the frameworks that VERLA_TEST_FRAMEWORKS names. One that is named and missing is a failure."""
    on_cpu = [Kind("numpy"), Kind("torch"), Kind("jax")]
    on_gpu = [Kind(name, "cuda") for name in ("torch", "cupy", "jax")]
    moved = [Kind("numpy", "cpu", "cuda"), Kind("torch", "cpu", "cuda"), Kind("cupy", "cuda", "cpu")]
    on_sycl = [Kind("numpy", "cpu", "sycl")] if "sycl" in os.environ.get("VERLA_TEST_BACKENDS", "") else []
    named = os.environ.get("VERLA_TEST_FRAMEWORKS", "numpy").split(",")
    return [kind for kind in on_cpu + on_sycl + (on_gpu + moved if HAS_GPU else []) if kind.framework in named]


def public_data():
    folder = os.environ.get("VERLA_TEST_DATA")
    if not folder:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("VERLA_TEST_DATA does not name the public test data")
    return Path(folder)


def run_script(source, **environment):
    """Runs Python in a process of its own, which has to end well, and returns what it printed."""
    command = [sys.executable, "-c", "import numpy as np, verla\n" + textwrap.dedent(source)]
    ended = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.strip()


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def gaussian(shape, dtype="float64", seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(shape) + 1j * rng.standard_normal(shape)
    return np.asarray(x if np.dtype(dtype).kind == "c" else x.real).astype(dtype)


def hermitian(shape, dtype="float64", seed=0):
    x = gaussian(shape, dtype, seed)
    return x + adjoint(x)


def wide(a):
    return np.asarray(a).astype(np.clongdouble)


def norm1(a):
    return abs(a).sum(-2).max(-1, initial=0)


def assert_small(error, scale, limit, dtype):
    info = np.finfo(dtype)
    assert (norm1(error) <= limit * (info.eps * scale + info.smallest_subnormal)).all()


def assert_orthonormal(q, limit):
    assert_small(adjoint(wide(q)) @ wide(q) - np.eye(q.shape[-1]), 1, limit, q.dtype)


def assert_eigensystem(a, w, v, length=None):
    a, limit = wide(a), 50 * a.shape[-1]
    length = a.shape[-1] if length is None else length
    assert (w.shape, v.shape, w.dtype) == ((*a.shape[:-2], length), (*a.shape[:-1], length), v.real.dtype)
    assert (w[..., 1:] >= w[..., :-1]).all()
    assert_small(a @ wide(v) - wide(v) * w[..., None, :], norm1(a), limit, v.dtype)
    assert_orthonormal(v, limit)


def assert_factors(a, q, r):
    a, limit = wide(a), 30 * a.shape[-2]
    assert not np.tril(r, -1).any()
    assert_small(a - wide(q) @ wide(r), norm1(a), limit, q.dtype)
    assert_orthonormal(q, limit)


def assert_close(got, expected):
    """To the precision of `got`, for well-conditioned problems."""
    assert got.shape == np.shape(expected)
    np.testing.assert_allclose(
        got, expected, rtol=0, atol=300 * np.finfo(got.dtype).eps * np.abs(expected).max(initial=1)
    )
