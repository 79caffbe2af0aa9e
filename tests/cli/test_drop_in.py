"""libverla-lapack.so: under LAPACK's own test programs, and where it has no answer.

VERLA_LAPACK_DEVICE=cuda sends every call of these tests to the GPU.
"""

import ctypes
import os
import re
import subprocess

import numpy as np
import pytest

DEVICE = {"cuda": "cuda:0"}.get(os.environ.get("VERLA_LAPACK_DEVICE", ""), "cpu")


def run_preloaded(verla, program, data):
    """What the program printed, and the routines that reached Verla."""
    preload = {"LD_PRELOAD": str(verla.library("verla-lapack")), "VERLA_LAPACK_TRACE": "1"}
    done = subprocess.run([program], input=data, env=os.environ | preload, capture_output=True, text=True, check=True)
    assert "End of tests" in done.stdout
    assert not re.search(r"fail|\*\*\*|INFO *=", done.stdout, re.IGNORECASE), done.stdout
    assert "no trustworthy answer" not in done.stderr
    calls = set(re.findall(r"verla-lapack: (\w+) on (\S+)", done.stderr))
    assert {device for _, device in calls} == {DEVICE}
    return done.stdout, {routine for routine, _ in calls}


@pytest.mark.parametrize("letter", "SDCZ")
def test_lapacks_eigenvalue_tests_pass(verla, lapack_folder, letter):
    data = (lapack_folder / "sep.in").read_text()
    printed, reached = run_preloaded(verla, lapack_folder / f"xeigtst{letter.lower()}", data)
    assert "passed the tests of the error exits" in printed
    assert printed.count("passed the threshold") == 10
    driver = letter + ("SYEV" if letter in "SD" else "HEEV")
    assert reached >= {driver, driver + "D"}


@pytest.mark.parametrize("letter", "SDCZ")
def test_lapacks_qr_tests_pass(verla, lapack_folder, letter):
    lines = (lapack_folder / f"{letter.lower()}test.in").read_text().splitlines(keepends=True)
    data = "".join(line for line in lines if not re.match(rf"{letter}(?!QR)[A-Z0-9]{{2}}\b", line))
    printed, reached = run_preloaded(verla, lapack_folder / f"xlintst{letter.lower()}", data)
    assert f"{letter}QR routines passed the tests of the error exits" in printed
    assert f"All tests for {letter}QR routines passed the threshold" in printed
    kind = letter + ("OR" if letter in "SD" else "UN")
    assert reached >= {letter + "GEQRF", kind + "GQR", kind + "MQR"}


def call(verla, routine, *arguments):
    """Passes everything by reference, and returns info."""
    info = np.full(1, 99, np.int32)
    held = [np.array(each, np.int32 if isinstance(each, int) else None, copy=None) for each in (*arguments, info)]
    getattr(ctypes.CDLL(verla.library("verla-lapack")), routine)(*(ctypes.c_void_p(each.ctypes.data) for each in held))
    return info[0]


def test_a_workspace_query_gives_lapacks_lengths_rounded_up(verla):
    work, integers, n = np.zeros(1, np.float32), np.zeros(1, np.int32), 4099
    assert call(verla, "ssyevd_", b"V", b"L", n, work, n, work, work, -1, integers, -1) == 0
    assert 0 <= int(work[0]) - (1 + 6 * n + 2 * n * n) < 4
    assert integers[0] == 3 + 5 * n


def test_a_bad_argument_is_named(verla, capfd):
    a = np.eye(3)
    assert call(verla, "dsyev_", b"V", b"L", 3, a, 2, np.zeros(3), np.zeros(9), 9) == -5
    assert "argument 5 of DSYEV" in capfd.readouterr().err
    np.testing.assert_array_equal(a, np.eye(3))


def test_no_answer_is_a_positive_info_or_else_nan_and_a_message(verla, capfd):
    a, out = np.array([[np.nan, 0.1], [0.1, 1]]), np.zeros(2)
    assert call(verla, "dsyev_", b"N", b"U", 2, a, 2, out, np.zeros(9), 9) > 0
    assert np.isnan(out).all()
    out[:] = 0
    assert call(verla, "dgeqrf_", 2, 2, a, 2, out, np.zeros(9), 9) == 0
    assert np.isnan(a).all()
    assert np.isnan(out).all()
    assert re.search("DGEQRF has no trustworthy answer.*non_finite_input", capfd.readouterr().err)
