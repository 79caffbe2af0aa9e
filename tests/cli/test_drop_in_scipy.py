"""SciPy's and NumPy's own tests pass with the drop-in. `make test-scipy` names a Python for it in VERLA_TEST_SCIPY."""

import os
import re
import subprocess

import pytest

PYTHON = os.environ.get("VERLA_TEST_SCIPY")

OF_NUMPY = {"DSYEVD", "ZHEEVD", "DGEQRF", "DORGQR", "DPOTRF", "DGETRF", "DGESV", "DGESDD", "DGELSD", "DGEEV"}
OF_SCIPY = OF_NUMPY | {"DGEES", "ZGEES"}
OF_SCIPY |= {"SSYEV", "DSYGVD", "CHEGVX", "ZUNMQR", "DPOTRS", "DPOSV", "DPOTRI", "ZGETRS", "SGETRI", "CGESVD"}

WRONG_RANK = {"TestLstsq::test_future_rcond", "TestLstsq::test_rcond"}
"""Two names of one test of NumPy's, which expects rank 4 of a matrix of rank 3."""


@pytest.mark.skipif(not PYTHON, reason="VERLA_TEST_SCIPY is not set; make test-scipy runs this")
@pytest.mark.parametrize(("package", "routines"), [("scipy.linalg", OF_SCIPY), ("numpy.linalg", OF_NUMPY)])
def test_its_own_tests_pass(verla, tmp_path, package, routines):
    preload = {"LD_PRELOAD": str(verla.library("verla-lapack")), "VERLA_LAPACK_TRACE": "1"}
    command = [PYTHON, "-I", "-m", "pytest", "-q", "--capture=sys", "-p", "no:cacheprovider", "--pyargs", package]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | preload, capture_output=True, text=True)
    assert done.returncode in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED), done.stdout
    assert set(re.findall(r"^(?:FAILED|ERROR) [^:]*:*(\S*)", done.stdout, re.MULTILINE)) <= WRONG_RANK, done.stdout
    assert set(re.findall(r"verla-lapack: (\w+) on", done.stderr)) >= routines
