"""verla svd."""

import json
import re

import numpy as np
import pytest
from command import DTYPES, assert_is_svd, gaussian


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("shape", "full"), [((50, 37), False), ((4, 9), True), ((2, 3, 5, 4), True)])
def test_the_command_writes_the_factors(verla, shape, full, dtype):
    a = gaussian(shape, dtype)
    result = verla.succeeds("svd", verla.file(a), "-o", "out", *["--full"] * full)
    u, s, vh = map(verla.written, ("u", "s", "vh"))
    assert (u.shape[-1], vh.shape[-2]) == (shape[-2:] if full else (min(shape[-2:]),) * 2)
    assert (u.dtype.name, result["dtype"], result["shape"]) == (dtype, dtype, list(shape))
    assert_is_svd(a, u, s, vh)
    assert result["singular_values"] == s.tolist()
    assert 0 < result["residual"] <= result["limit"]


@pytest.mark.parametrize(("k", "kept"), [(2, 2), (9, 5)])
def test_the_largest_values_come_with_the_weight_of_the_rest(verla, k, kept):
    a = gaussian((3, 5, 8), "complex128")
    result = verla.succeeds("svd", verla.file(a), "-k", k, "-o", "out")
    u, s, vh = map(verla.written, ("u", "s", "vh"))
    np.testing.assert_allclose(s, np.linalg.svdvals(a)[:, :kept], rtol=1e-13, strict=True)
    lost = np.linalg.matrix_norm(a - u * s[:, None] @ vh) / np.linalg.matrix_norm(a)
    np.testing.assert_allclose(result["discarded"], lost**2, atol=1e-14)
    alone = verla.succeeds("svd", "matrix", "--largest", k, "--values-only")
    for key in ("singular_values", "discarded"):
        np.testing.assert_allclose(alone[key], result[key], rtol=1e-13)


def test_the_values_alone_never_mix_with_earlier_vectors(verla):
    path = verla.file("0 3\n4 0\n0 0\n")
    assert verla.succeeds("svd", path, "--values-only", "-o", "out")["files"] == ["out/s.npy"]
    assert verla.written("s").tolist() == [4, 3]
    verla.succeeds("svd", path, "-o", "out")
    verla.refuses(path, "--values-only", "-o", "out", command="svd", saying=["u.npy"])


def test_the_summary_plots_the_spectrum(verla):
    text = verla.run("svd", verla.file(np.diag([9.0, *[1] * 11]))).stdout
    assert re.search(r"U is 12 x 12, V\^H is 12 x 12\nvalues +1  1  1  \.\.\.  1  1  9\n +1 to 2 +#{32} 11\n", text)
    assert re.search(r"8 to 9 +### +1\n", text)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 3, 2)])
def test_empty_input_has_no_values(verla, shape):
    verla.succeeds("svd", verla.file(np.ones(shape)), "-k", 1, "-o", "out")
    assert verla.written("s").size == 0
    verla.succeeds("svd", "matrix", "--full", "-o", "out")
    assert_is_svd(np.ones(shape), *map(verla.written, ("u", "s", "vh")))


def test_the_command_tells_why_there_is_no_svd(verla):
    done = verla.run("svd", verla.file(np.full((2, 2), 1e308)), "--json", "-o", "out")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "out_of_range")
    assert not (verla.folder / "out/s.npy").exists()
    verla.refuses("matrix", "--full", "-k", 1, command="svd", saying=["--full excludes"])
    verla.refuses("matrix", "-k", 0, command="svd", saying=["--largest", "at least 1"])
    verla.refuses(verla.file(np.array([[1, np.nan]])), command="svd", saying=["row 1, column 2"])
