"""verla expm."""

import json

import numpy as np
import pytest
import scipy.linalg
from command import gaussian


@pytest.mark.parametrize(("shape", "dtype"), [((40, 40), "float64"), ((2, 3, 4, 4), "complex64")])
def test_the_file_holds_the_exponential(verla, shape, dtype):
    a = gaussian(shape, dtype)
    result = verla.succeeds("expm", verla.file(a), "-o", "out")
    got, expected = verla.written("exponential"), scipy.linalg.expm(a.astype("complex128"))
    assert (got.shape, got.dtype) == (shape, dtype)
    assert np.linalg.norm(got - expected) <= 200 * np.finfo(dtype).eps * np.linalg.norm(expected)
    assert result["residual"] <= result["limit"]


@pytest.mark.parametrize(("a", "status"), [([[1, 1], [1, 2e3]], "out_of_range"), ([[0, 1e17], [-1e17, 0]], "singular")])
def test_a_failure_is_named_and_writes_nothing(verla, a, status):
    done = verla.run("expm", verla.file(np.array(a)), "--json", "-o", "nothing")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, status)
    assert not list(verla.folder.glob("nothing/*"))
