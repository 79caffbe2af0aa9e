"""The command on SYCL's CPU device, which `make test-sycl` sets up; also as a device that lacks a feature."""

import json
import os
import subprocess

import numpy as np
import pytest
from command import DTYPES, gaussian, hermitian

pytestmark = pytest.mark.skipif(os.environ.get("VERLA_TEST_BACKENDS") != "sycl", reason="needs a SYCL device")


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_file_is_solved(verla, dtype):
    a = hermitian(70, dtype)
    assert verla.solves(verla.file(a), a, "--device", "sycl")["device"] == "sycl:0"


def test_auto_does_not_take_a_sycl_device_that_is_no_gpu(verla):
    assert verla.eigh(verla.file(hermitian(3)))["device"] != "sycl:0"


def test_the_doctor_finds_every_routine_right(verla):
    (device,) = verla.succeeds("doctor", "--device", "sycl")["devices"]
    assert {each["status"] for each in device["results"]} == {"ok"}
    assert ("sparse sum", "complex32") in [(each["routine"], each["dtype"]) for each in device["results"]]


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_without_float64_single_precision_runs(verla, monkeypatch, dtype):
    monkeypatch.setenv("VERLA_TEST_LACK", "float64")
    for n in (3, 20, 70, 300):
        a = hermitian(n, dtype)
        verla.solves(verla.file(a), a, "--device", "sycl")
    design, observed = verla.file(gaussian((90, 40), dtype)), verla.file(gaussian((90, 2), dtype), "observed")
    verla.succeeds("qr", design, "--device", "sycl")
    verla.succeeds("lstsq", design, observed, "--device", "sycl")


@pytest.mark.parametrize(("lack", "words"), [("float64", "lacks float64"), ("sub-groups", "lacks sub-groups of 32")])
def test_what_a_device_lacks_is_named(verla, monkeypatch, lack, words):
    monkeypatch.setenv("VERLA_TEST_LACK", lack)
    done = verla.run("eigh", verla.file(hermitian(70)), "--device", "sycl", "--json")
    assert done.returncode != 0
    assert f"sycl:0 cannot run this call, since it {words}" in done.stderr
    assert "eigenvalues" not in json.loads(done.stdout)

    (device,) = verla.succeeds("doctor", "--device", "sycl")["devices"]
    status = {(each["routine"], each["dtype"]): each["status"] for each in device["results"]}
    assert set(status.values()) == {"ok", "unable"}
    assert (status["rot", "complex64"], status["heevd", "float64"]) == ("ok", "unable")
    narrow = {status["heevd", "float32"], status["sparse sum", "complex32"], status["sparse norm2", "float32"]}
    assert narrow == {"ok" if lack == "float64" else "unable"}


def test_the_port_of_a_onemath_program_forms_q(verla):
    printed = subprocess.check_output([verla.binary.with_name("verla-onemath-qr")], text=True)
    q = np.linalg.qr(np.vander(np.arange(6.0), 3, increasing=True)).Q
    np.testing.assert_allclose([float(word) for word in printed.split()[-3:]], q[0], atol=1e-5)
