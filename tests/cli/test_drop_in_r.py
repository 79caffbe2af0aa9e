"""R gives the same results with the drop-in as without. `make test-r` installs R and names it in VERLA_TEST_RSCRIPT."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

RSCRIPT = os.environ.get("VERLA_TEST_RSCRIPT")


def analyse(**environment):
    """The results by name, and standard error."""
    script = Path(__file__).parent / "clients/analyses.R"
    done = subprocess.run([RSCRIPT, "--vanilla", script], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    lines = (line.split() for line in done.stdout.replace(" NA", " nan").splitlines())
    return {name: np.array(numbers, float) for name, *numbers in lines}, done.stderr


@pytest.mark.skipif(not RSCRIPT, reason="VERLA_TEST_RSCRIPT is not set; make test-r runs this")
def test_r_gives_the_same_results(verla):
    expected, _ = analyse()
    got, trace = analyse(LD_PRELOAD=str(verla.library("verla-lapack")), VERLA_LAPACK_TRACE="1")
    reached = set(re.findall(r"verla-lapack: (\w+) on", trace))
    assert reached >= {"DGESDD", "ZGESDD", "DORGQR", "DORMQR", "ZUNMQR", "ZHEEV"}
    assert "no trustworthy answer" not in trace
    assert list(got) == list(expected)
    assert "at_exit" in got
    assert np.isfinite(got["coefficients_beside_nan"][:120]).all()
    for name, numbers in expected.items():
        np.testing.assert_allclose(got[name], numbers, rtol=1e-11, atol=1e-11, err_msg=name)
