"""One small eigh on the CPU takes a short path, which must answer and refuse as the usual one does."""

import numpy as np
import pytest
import verla

DTYPES = ["float32", "float64", "complex64", "complex128"]


def hermitian(n: int, dtype: str) -> np.ndarray:
    x, y = np.random.default_rng(n).standard_normal((2, n, n))
    a = (x + 1j * y if dtype.startswith("complex") else x).astype(dtype)
    return np.asarray(a + a.conj().T)


def layouts(a: np.ndarray) -> list[np.ndarray]:
    misaligned = np.zeros(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    field = np.zeros(a.shape, [("entry", a.dtype), ("gap", "u1")])["entry"]
    misaligned[:] = field[:] = a
    backwards = a[::-1, ::-1].copy()[::-1, ::-1]
    return [
        a,
        np.asfortranarray(a),
        backwards,
        np.broadcast_to(a, a.shape),
        misaligned,
        field,
        a.astype(a.dtype.newbyteorder()),
    ]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [1, 3, 32, 33])
def test_it_gives_the_bits_of_the_usual_route_in_any_layout(n: int, dtype: str) -> None:
    a = hermitian(n, dtype)
    for uplo, given in ((None, a), ("L", np.tril(a)), ("U", np.triu(a))):
        w, v = verla.eigh(given, UPLO=uplo, device="cpu")
        assert np.abs(a @ v - v * w).max() <= 50 * n * np.finfo(dtype).eps * np.abs(a).max()
        for each in layouts(given):
            found = verla.eigh(each, UPLO=uplo)
            np.testing.assert_array_equal(found.eigenvalues, w, strict=True)
            np.testing.assert_array_equal(found.eigenvectors, v, strict=True)
        np.testing.assert_array_equal(verla.eigvalsh(given, UPLO=uplo), verla.eigvalsh(given, UPLO=uplo, device="cpu"))


@pytest.mark.parametrize(
    ("entries", "reason"), [([[1, np.nan], [0, 1]], "non_finite_input"), ([[1.0, 2], [3, 4]], "not_hermitian")]
)
def test_a_failure_is_raised_with_its_reason(entries: list[list[float]], reason: str) -> None:
    for solve in (verla.eigh, verla.eigvalsh):
        with pytest.raises(verla.LinAlgError, match=reason):
            solve(np.array(entries))
