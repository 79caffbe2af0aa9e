"""Fixtures for the tests of the verla command."""

import os
from pathlib import Path

import pytest
from command import Verla


@pytest.fixture
def verla(tmp_path: Path) -> Verla:
    binary = Path(os.environ.get("VERLA_BIN", Path(__file__).parents[2] / "build/bin/verla"))
    if not binary.is_file():
        pytest.fail(f"{binary} does not exist: build it, or set VERLA_BIN")
    return Verla(binary.resolve(), tmp_path)


@pytest.fixture(scope="session")
def public_data() -> Path:
    folder = os.environ.get("VERLA_TEST_DATA")
    if not folder:
        message = "VERLA_TEST_DATA does not name the folder of public test data"
        if os.environ.get("CI"):
            pytest.fail(message)
        pytest.skip(message)
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def lapack_folder() -> Path:
    """Where Debian keeps the reference LAPACK and its test programs."""
    folder = os.environ.get("VERLA_TEST_LAPACK") or next(Path("/usr/lib").glob("*/lapack/xeigtstd"), Path()).parent
    if not Path(folder, "xeigtstd").is_file():
        pytest.fail("LAPACK's test programs were not found: install liblapack-test, or set VERLA_TEST_LAPACK")
    return Path(folder).resolve()


class FamilyTests(pytest.File):
    """A family's tests/NAME/test_NAME_command.py and test_NAME_drop_in.py run as if they lay here."""

    def collect(self):
        for kind in ("command", "drop_in"):
            for path in sorted(self.path.parents[1].glob(f"*/test_*_{kind}.py")):
                yield pytest.Module.from_parent(self, path=path)


def pytest_collect_file(file_path, parent):
    return FamilyTests.from_parent(parent, path=file_path) if file_path.name == "command.py" else None
