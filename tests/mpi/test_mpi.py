"""Starts the programs that test libverla-mpi, each under mpirun. `VERLA_BUILD` is the build folder."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("VERLA_BUILD", ROOT / "build")).resolve()
SCALAPACK_TESTS = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "scalapack/openmpi-tests")

# More ranks than cores, who yield while they wait, and talk only through this machine's memory.
MPIRUN = (
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 300 --mca mpi_yield_when_idle 1 "
    "--mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo"
)


def run(*command: object, folder: Path | None = None) -> str:
    result = subprocess.run(list(map(str, command)), cwd=folder, text=True, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def mpirun(ranks: int, *command: object, folder: Path | None = None, **variables: object) -> str:
    variables |= {"OMP_NUM_THREADS": 1, "OMP_WAIT_POLICY": "passive"}
    variables |= {"VERLA_MPI_LIBRARY": BUILD / "lib/libverla-mpi.so"}
    exports = [word for name, value in variables.items() for word in ("-x", f"{name}={value}")]
    return run(*MPIRUN.split(), *exports, "-n", ranks, *command, folder=folder)


def suites() -> list[tuple[str, int]]:
    on_gpu = [("cuda", 1), ("cuda", 4), ("cuda+cpu", 3)] if "cuda" in os.environ.get("VERLA_TEST_BACKENDS", "") else []
    return [*(("cpu", ranks) for ranks in (1, 2, 3, 4, 6)), ("emulator", 2), ("emulator+cpu", 3), *on_gpu]


@pytest.mark.parametrize(("backends", "ranks"), suites())
def test_the_suite_passes_on_every_rank(backends: str, ranks: int) -> None:
    printed = mpirun(ranks, BUILD / "bin/verla-mpi-tests", "--gtest_brief=1", VERLA_TEST_BACKENDS=backends)
    assert printed.count("[  PASSED  ]") == ranks


def test_mpi4py() -> None:
    assert mpirun(3, sys.executable, "-m", "mpi4py", HERE / "client.py").count("passed") == 3


def test_the_c_api_and_the_drop_in(tmp_path: Path) -> None:
    flags = ["-std=c99", "-Wall", "-Werror", f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"]
    libraries = ["-lverla-scalapack", "-lverla-mpi", "-lverla", "-lscalapack-openmpi", "-lm"]
    run("mpicc", HERE / "client.c", "-o", tmp_path / "client", *flags, *libraries)
    printed = mpirun(4, tmp_path / "client")
    assert printed.count("verla: PDSYEVD: mpi::eigh: the matrix is non_finite_input") == 1


def test_the_examples_run_and_one_builds_against_an_installation(tmp_path: Path) -> None:
    run("cmake", "--install", BUILD, "--prefix", tmp_path)
    run("cmake", "-S", ROOT / "examples/mpi", "-B", tmp_path / "example", "-GNinja", f"-DCMAKE_PREFIX_PATH={tmp_path}")
    run("cmake", "--build", tmp_path / "example")
    for command in ([tmp_path / "example/verla-mpi-ring"], [sys.executable, ROOT / "examples/mpi/ring.py"]):
        assert mpirun(2, *command).count("gap 0.0009868793, exactly 0.0009868793") == 2


def run_scalapack_program(program: str, routine: str, data: str, folder: Path) -> str:
    shutil.copy(SCALAPACK_TESTS / data, folder)
    run("cc", "-shared", "-fPIC", HERE / "set_estimate.c", "-o", folder / "set_estimate.so")
    preloaded = f"{BUILD}/lib/libverla-scalapack.so:{folder}/set_estimate.so"
    printed = mpirun(4, SCALAPACK_TESTS / program, folder=folder, LD_PRELOAD=preloaded, VERLA_SCALAPACK_VERBOSE=1)
    statuses = re.findall(rf"verla: {routine} n=\d+ on \d×\d: (\w+)", printed)
    assert len(statuses) > 20, printed
    assert set(statuses) == {"ok"}
    return printed


@pytest.mark.parametrize("letter", "sdcz")
def test_scalapacks_own_tests_of_the_eigensolver(letter: str, tmp_path: Path) -> None:
    """A matrix goes to p?syevx first, and if that passes to the drop-in. ScaLAPACK's own pdsyevx fails one of them in
    about every second run, with or without the drop-in."""
    routine = f"P{letter.upper()}{'SY' if letter in 'sd' else 'HE'}EVD"
    printed = run_scalapack_program(f"x{letter}sep", routine, "SEP.dat", tmp_path)
    assert not re.search(r"FAILED +E?EVD", printed)
    passed, skipped = (len(re.findall(rf"{verdict} +E?EVD", printed)) for verdict in ("PASSED", "SKIPPED"))
    assert passed + skipped == (102 if letter in "sd" else 108), printed
    assert skipped == printed.count("FAILED") <= (letter == "d"), printed


@pytest.mark.parametrize("letter", "sdcz")
def test_scalapacks_own_tests_of_cholesky(letter: str, tmp_path: Path) -> None:
    printed = run_scalapack_program(f"x{letter}llt", f"P{letter.upper()}POTRF", "LLT.dat", tmp_path)
    assert "432 tests completed and passed" in printed
    assert "FAILED" not in printed
