"""Which slow tiers a change gets."""

import runpy
from pathlib import Path

import pytest

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/ci_plan.py"))


def tiers(*paths):
    return [command[0] for command in SCRIPT["plan"](list(paths))]


@pytest.mark.parametrize("path", ["src/runtime/queue.cpp", "src/householder/jobs.hpp", "Makefile", "a/new/folder"])
def test_what_is_shared_or_unknown_gets_everything(path):
    assert SCRIPT["plan"]([path, "src/qr/api.cpp"]) == [[tier] for tier in SCRIPT["TIERS"]]


def test_a_page_gets_nothing_and_a_binding_its_own_tier():
    assert tiers("README.md", "docs/qr.md") == []
    assert tiers("bindings/julia/src/qr.jl") == ["test-julia"]


def test_a_family_gets_its_own_tests_and_the_contracts():
    sanitize, lint = SCRIPT["plan"](["src/qr/factor.cpp"])
    suites = sanitize[1].removeprefix("GTEST_FILTER=").split(":")
    assert {"QrFamilies.*", "ContractMemory.*"} <= set(suites)
    assert "Families.*" not in suites
    assert lint == ["lint", "TIDY_ONLY=src/qr tests/qr"]


def test_mpi_is_tested_for_its_own_files_and_those_that_it_shares():
    assert tiers("src/distributed/band.hpp") == tiers("tests/mpi/fixture.cpp") == ["lint", "test-mpi"]
    assert "test-mpi" in tiers("src/generalized/verdict.hpp")


def test_only_a_familys_kernels_need_sycl():
    assert tiers("src/qr/gpu/small.cpp") == ["sanitize", "test-sycl-suite", "lint"]
