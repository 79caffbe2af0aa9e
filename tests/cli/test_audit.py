"""verla audit, on sound libraries and on one that fails in each way."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

BUILT_IN = ("syev", "heev", "evd", "geqrf", "rot")


def audit_faulty(verla, fault, *arguments):
    library = verla.library("verla-faulty-lapack")
    done = verla.run("audit", library, "--sizes", "5,3", *arguments, env={**os.environ, "VERLA_TEST_FAULT": fault})
    assert done.returncode == 1, done.stdout + done.stderr
    return done


def test_a_sound_lapack_passes(verla, lapack_folder):
    result = verla.succeeds("audit", lapack_folder / "liblapack.so.3", "--sizes", "8,33")
    assert (result["missing"], result["notes"], result["failures"]) == ([], [], [])
    built_in = [each for each in result["results"] if each["routine"].endswith(BUILT_IN)]
    assert len(built_in) == 14
    for each in result["results"]:
        assert each["library"] == each["verla"]
        assert each["library"]["families"]["right"] == {"rot": 0, "gesv": 30, "geev": 34}.get(each["routine"][1:], 40)
    faults = {each["routine"] for each in built_in if each["library"]["known_faults"]["right"]}
    assert faults == {"dsyev", "dsyevd", "cheev", "cheevd", "crot", "zrot", "sgeqrf"}
    known = {each["routine"]: each["library"]["known_faults"]["right"] for each in result["results"]}
    assert {(known[letter + "getrf"], known[letter + "gesv"]) for letter in "sdcz"} == {(4, 2)}
    assert {known[letter + "geev"] for letter in "sdcz"} == {5}
    svds = {each["routine"]: each["library"] for each in result["results"] if each["routine"][1:] in ("gesdd", "gesvd")}
    assert len(svds) == 8
    for routine, tally in svds.items():
        assert tally["known_faults"]["right"] == (6 if routine[0] in "sd" else 5)


@pytest.mark.parametrize(
    ("fault", "verdict", "cause"),
    [
        ("garbage", "wrong", ""),
        ("nan", "not_finite", ""),
        ("refusal", "refused", ""),
        ("crash", "crashed", "Segmentation fault"),
        ("stop", "crashed", "it ended the process with status 0"),
        ("hang", "hung", "no answer in 1 s"),
    ],
)
def test_each_kind_of_failure_is_found_and_saved(verla, fault, verdict, cause):
    timeout = ["--timeout", "1"] if fault == "hang" else []
    result = json.loads(audit_faulty(verla, fault, "--json", "-o", "out", *timeout).stdout)
    assert result["status"] == "wrong"
    assert "zheevd_" in result["missing"]
    (tallies,) = result["results"]
    assert tallies["library"]["families"][verdict] == (2 if fault == "hang" else 40)
    assert tallies["verla"]["families"]["right"] == 40
    (smallest,) = result["failures"]
    assert (smallest["routine"], smallest["verdict"], smallest.get("cause", "")) == ("dsyevd", verdict, cause)
    (file,) = result["files"]
    saved = np.load(verla.folder / file)
    assert saved.shape == (3, 3)
    np.testing.assert_array_equal(saved, saved.T)


def test_the_table_stands_beside_verlas_own(verla):
    done = audit_faulty(verla, "nan")
    rows = [line.split() for line in done.stdout.splitlines()]
    assert ["dsyevd", "float64", "0", "0", "43", "0", "0", "0", "0", "43", "of", "43"] in rows
    assert "lacks the symbols" in done.stdout
    assert "43 of 43 answers" in done.stderr


def test_64_bit_integers_are_recognised(verla):
    (library,) = (Path(np.__file__).parents[1] / "numpy.libs").glob("libscipy_openblas64_*.so")
    result = json.loads(verla.run("audit", library, "--sizes", "4", "--json").stdout)
    assert "64-bit integers" in result["notes"][0]
    assert result["results"][0]["library"]["families"]["right"] == 20


def test_what_is_no_lapack_is_refused(verla):
    verla.refuses("nothing.so", command="audit", saying=["nothing.so"])
    verla.refuses(verla.file("text"), command="audit", saying=["matrix"])
    verla.refuses(verla.library("verla"), command="audit", saying=["none of LAPACK's symbols"])
    verla.refuses("cusolver", "--device", "cpu", command="audit", saying=["needs a CUDA device"])
    verla.refuses("cusolver", "--sizes", "0", command="audit", saying=["--sizes"])
