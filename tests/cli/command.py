"""Runs the verla command, and judges its answers with NumPy."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
DTYPES = ["float32", "float64", "complex64", "complex128"]


def adjoint(a: Array) -> Array:
    return np.asarray(np.conj(np.swapaxes(a, -1, -2)))


def gaussian(shape: tuple[int, ...], dtype: str = "float64") -> Array:
    real, imaginary = np.random.default_rng(shape).standard_normal((2, *shape))
    return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype=dtype)


def hermitian(n: int, dtype: str = "float64", stack: tuple[int, ...] = ()) -> Array:
    real, imaginary = np.random.default_rng(n).standard_normal((2, *stack, n, n))
    a = real + 1j * imaginary if np.dtype(dtype).kind == "c" else real
    return np.asarray(a + adjoint(a), dtype=dtype)


def assert_decomposes(a: Array, w: Array, v: Array) -> None:
    """V diag(w) V^H gives back every entry, so this also proves that the file was read as `a`."""
    assert v.shape == a.shape
    assert w.shape == a.shape[:-1]
    assert np.all(np.diff(w) >= 0)
    n = a.shape[-1]
    tolerance = 30 * np.sqrt(n) * np.finfo(v.dtype).eps
    wide = np.complex128 if np.iscomplexobj(a) or np.iscomplexobj(v) else np.float64
    a, v = a.astype(wide), v.astype(wide)
    residual = np.linalg.norm((v * w[..., None, :]) @ adjoint(v) - a, axis=(-2, -1))
    assert np.all(residual <= tolerance * np.linalg.norm(a, axis=(-2, -1)))
    assert np.all(np.linalg.norm(adjoint(v) @ v - np.eye(n), axis=(-2, -1)) <= tolerance * np.sqrt(n))


def assert_is_svd(a: Array, u: Array, s: Array, vh: Array) -> None:
    """For reduced or full factors."""
    k = min(a.shape[-2:])
    assert s.shape == (*a.shape[:-2], k)
    assert np.all(np.diff(s, append=0) <= 0)
    tolerance = 30 * np.sqrt(max(a.shape[-2:])) * np.finfo(s.dtype).eps
    a, u, vh = (each.astype(np.complex128) for each in (a, u, vh))
    residual = np.linalg.norm((u[..., :k] * s[..., None, :]) @ vh[..., :k, :] - a, axis=(-2, -1))
    assert np.all(residual <= tolerance * np.linalg.norm(a, axis=(-2, -1)))
    for gram in (adjoint(u) @ u, vh @ adjoint(vh)):
        assert np.all(np.abs(gram - np.eye(gram.shape[-1])) <= tolerance)


@dataclass
class Verla:
    """The command, run in a scratch folder."""

    binary: Path
    folder: Path

    def run(self, *arguments: object, **options: Any) -> "subprocess.CompletedProcess[str]":
        words = [str(self.binary), *map(str, arguments)]
        return subprocess.run(
            words, cwd=self.folder, capture_output=True, errors="replace", timeout=900, check=False, **options
        )

    def library(self, name: str) -> Path:
        """A shared library of the same build."""
        return self.binary.parents[1] / "lib" / f"lib{name}.so"

    def file(self, content: Array | str | bytes, name: str = "matrix") -> Path:
        """Saves an array as .npy, and anything else as it is."""
        path = self.folder / name
        with path.open("wb") as stream:
            if isinstance(content, np.ndarray):
                np.save(stream, content)
            else:
                stream.write(content.encode() if isinstance(content, str) else content)
        return path

    def succeeds(self, command: str, *arguments: object) -> Any:
        done = self.run(command, *arguments, "--json")
        assert (done.returncode, done.stderr) == (0, "")
        result = json.loads(done.stdout)
        assert result["status"] == "ok"
        return result

    def eigh(self, *arguments: object) -> Any:
        return self.succeeds("eigh", *arguments)

    def written(self, name: str) -> Array:
        """A result of `-o out`."""
        return np.asarray(np.load(self.folder / "out" / f"{name}.npy"))

    def solves(self, path: Path, expected: Array, *arguments: object) -> Any:
        result = self.eigh(path, "-o", "out", *arguments)
        w, v = self.written("eigenvalues"), self.written("eigenvectors")
        assert_decomposes(expected, w, v)
        assert (result["dtype"], result["shape"]) == (v.dtype.name, list(expected.shape))
        assert result["eigenvalues"] == w.tolist()
        return result

    def refuses(self, *arguments: object, saying: list[str], command: str = "eigh", **options: Any) -> Any:
        done = self.run(command, *arguments, "--json", **options)
        assert done.returncode == 2, done.stdout + done.stderr
        for words in saying:
            assert words in done.stderr
        result = json.loads(done.stdout)
        assert result["status"] != "ok"
        assert not {"eigenvalues", "diagonal", "x"} & set(result)
        return result
