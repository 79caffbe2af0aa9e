import os

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or JAX leaves the other frameworks no memory

# The tests compile thousands of tiny programs, and would spend their time in optimizing them.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "true")

import hypothesis
import pytest

pytest.register_assert_rewrite("support")
from support import DTYPES, kinds  # noqa: E402

hypothesis.settings.register_profile("verla", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis.settings.load_profile("verla")


@pytest.fixture(params=kinds(), ids=str)
def kind(request):
    return request.param


@pytest.fixture(params=DTYPES)
def dtype(request):
    return request.param
