import os
import sys
from pathlib import Path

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


@pytest.fixture(autouse=True)
def forget_patched_calls():
    """Tests share matrices, so PyTorch's call in one would pass for the second run of Verla's in another."""
    yield
    if sentry := sys.modules.get("verla._torch.sentry"):
        sentry.runs.clear()


FAMILY_TESTS = {"support.py": "*/test_*_python.py", "derivative_support.py": "*/test_*_frameworks.py"}


class FamilyTests(pytest.File):
    """A family keeps its tests in tests/NAME. They run as if they lay beside the helpers that they import."""

    def collect(self):
        sys.path.insert(0, str(self.path.parent))
        for path in sorted(Path(__file__).parents[1].glob(FAMILY_TESTS[self.path.name])):
            yield pytest.Module.from_parent(self, path=path)


def pytest_collect_file(file_path, parent):
    return FamilyTests.from_parent(parent, path=file_path) if file_path.name in FAMILY_TESTS else None
