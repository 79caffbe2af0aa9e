"""libverla-lapack.so: under LAPACK's own test programs, in other programs, and on input that Verla itself refuses.

VERLA_LAPACK_DEVICE=cuda sends every call of these tests to the GPU.
"""

import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import gaussian

# Left to itself, the drop-in sends a large call to a GPU if there is one.
DEVICES = {"cuda": {"cuda:0"}, "cpu": {"cpu"}}.get(os.environ.get("VERLA_LAPACK_DEVICE", ""), {"cpu", "cuda:0"})
TYPES = {"s": "float32", "d": "float64", "c": "complex64", "z": "complex128"}


def run_preloaded(verla, program, data):
    """What the program printed, and the routines that reached Verla."""
    preload = {"LD_PRELOAD": str(verla.library("verla-lapack")), "VERLA_LAPACK_TRACE": "1"}
    done = subprocess.run([program], input=data, env=os.environ | preload, capture_output=True, text=True, check=True)
    assert "End of tests" in done.stdout
    assert not re.search(r"fail|\*\*\*|INFO *=", done.stdout, re.IGNORECASE), done.stdout
    assert "no trustworthy answer" not in done.stderr
    assert "by its definition" not in done.stderr
    calls = set(re.findall(r"verla-lapack: (\w+) on (\S+)", done.stderr))
    assert {device for _, device in calls} <= DEVICES
    return done.stdout, {routine for routine, _ in calls}


def run_linear_tests(verla, lapack_folder, letter, path):
    """Runs one path, such as GE, of LAPACK's tests of linear equations. Returns what run_preloaded does."""
    lines = (lapack_folder / f"{letter.lower()}test.in").read_text().splitlines(keepends=True)
    data = "".join(line for line in lines if not re.match(rf"{letter}(?!{path})[A-Z0-9]{{2}}\b", line))
    return run_preloaded(verla, lapack_folder / f"xlintst{letter.lower()}", data)


@pytest.mark.parametrize("letter", "SDCZ")
def test_lapacks_eigenvalue_tests_pass(verla, lapack_folder, letter):
    data = (lapack_folder / "sep.in").read_text()
    printed, reached = run_preloaded(verla, lapack_folder / f"xeigtst{letter.lower()}", data)
    assert "passed the tests of the error exits" in printed
    assert printed.count("passed the threshold") == 10
    driver = letter + ("SYEV" if letter in "SD" else "HEEV")
    assert reached >= {driver, driver + "D"}


def named(letter, routine):
    """The name of a routine such as ORMQR in this type."""
    if letter in "CZ":
        routine = re.sub("^SY", "HE", re.sub("^OR", "UN", routine))
    return letter + routine


@pytest.mark.parametrize("letter", "SDCZ")
@pytest.mark.parametrize(
    ("suite", "passes", "routines"),
    [
        ("svd", 10, ["GESDD", "GESVD", "GEQRF", "ORGQR", "ORMQR"]),
        ("nep", 5, ["ORGQR", "ORMQR"]),
        ("?sg", 3, ["SYGV", "SYGVD", "SYGVX"]),
        ("gqr", 1, ["GEQRF", "ORGQR", "ORMQR"]),
        ("lse", 1, ["GEQRF", "ORMQR"]),
    ],
)
def test_lapacks_tests_of_its_callers_pass(verla, lapack_folder, letter, suite, passes, routines):
    data = (lapack_folder / f"{suite.replace('?', letter.lower())}.in").read_text()
    printed, reached = run_preloaded(verla, lapack_folder / f"xeigtst{letter.lower()}", data)
    assert printed.count("passed the threshold") == passes
    assert reached >= {named(letter, routine) for routine in routines}


@pytest.mark.parametrize("letter", "SDCZ")
@pytest.mark.parametrize(
    ("path", "routines"),
    [("QR", ["GEQRF", "ORGQR", "ORMQR"]), ("LS", ["GELSD", "GEQRF", "ORMQR"]), ("QP", ["GEQRF", "ORMQR"])],
)
def test_lapacks_linear_tests_pass(verla, lapack_folder, letter, path, routines):
    printed, reached = run_linear_tests(verla, lapack_folder, letter, path)
    assert path == "QP" or f"{letter}{path} routines passed the tests of the error exits" in printed
    assert re.search(rf"All tests for {letter}{path.replace('QP', 'Q3')} \w+ +passed the threshold", printed)
    assert reached >= {named(letter, routine) for routine in routines}


def call_in(library, routine, *arguments):
    """Passes everything by reference, then the lengths of up to two characters, and returns info."""
    info = np.full(1, 99, np.int32)
    held = [np.array(each, np.int32 if isinstance(each, int) else None, copy=None) for each in (*arguments, info)]
    pointers = [ctypes.c_void_p(each.ctypes.data) for each in held]
    getattr(ctypes.CDLL(library), routine)(*pointers, ctypes.c_size_t(1), ctypes.c_size_t(1))
    return info[0]


def call(verla, routine, *arguments):
    return call_in(verla.library("verla-lapack"), routine, *arguments)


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


def multiply(library, letter, side, trans, packed, tau, c):
    c, work = np.array(c, order="F"), np.zeros(max(c.shape), c.dtype)
    routine = named(letter.upper(), "ORMQR").lower() + "_"
    sizes = (*c.shape, len(tau), packed.copy("F"), len(packed), tau, c, len(c))
    assert call_in(library, routine, side.encode(), trans.encode(), *sizes, work, len(work)) == 0
    return c


def form(library, letter, packed, tau):
    q, work = np.array(packed, order="F"), np.zeros(len(packed), packed.dtype)
    routine = named(letter.upper(), "ORGQR").lower() + "_"
    assert call_in(library, routine, *q.shape, len(tau), q, len(q), tau, work, len(work)) == 0
    return q


def factor(library, letter, a):
    a, tau, work = np.array(a, order="F"), np.zeros(min(a.shape), a.dtype), np.zeros(a.shape[1], a.dtype)
    assert call_in(library, letter + "geqrf_", *a.shape, a, len(a), tau, work, len(work)) == 0
    return a, tau


@pytest.fixture
def agrees(verla, lapack_folder):
    """Holds the drop-in to every finite number that LAPACK gives."""

    def compare(routine, *arguments):
        got = routine(verla.library("verla-lapack"), *arguments)
        expected = routine(lapack_folder / "liblapack.so.3", *arguments)
        for ours, theirs in zip(got, expected, strict=True) if isinstance(got, tuple) else [(got, expected)]:
            finite = np.isfinite(theirs)
            np.testing.assert_array_equal(np.isfinite(ours), finite)
            tolerance = 100 * np.finfo(ours.dtype).eps * np.abs(theirs[finite]).max(initial=0)
            np.testing.assert_allclose(ours[finite], theirs[finite], rtol=0, atol=tolerance)
        return got

    return compare


@pytest.mark.parametrize("letter", TYPES)
@pytest.mark.parametrize("side", "LR")
@pytest.mark.parametrize("fault", ["nan", "inf", "not unitary"])
def test_the_product_is_lapacks_whatever_the_input(lapack_folder, agrees, letter, side, fault):
    packed, tau = factor(lapack_folder / "liblapack.so.3", letter, gaussian((30, 7), TYPES[letter]))
    c = gaussian((30, 37) if side == "L" else (37, 30), TYPES[letter])
    if fault == "not unitary":
        tau *= 0.75
    else:
        c[3, 3] = float(fault)
    for trans in "NT" if letter in "sd" else "NC":
        spoilt = ~np.isfinite(agrees(multiply, letter, side, trans, packed, tau, c))
        assert spoilt.sum() == (0 if fault == "not unitary" else 30)


@pytest.mark.parametrize("letter", TYPES)
def test_q_is_lapacks_though_it_is_not_unitary(agrees, letter):
    packed, tau = gaussian((30, 20), TYPES[letter]) / 4, gaussian((7,), TYPES[letter])
    assert np.isfinite(agrees(form, letter, packed, tau)).all()


@pytest.mark.parametrize(
    ("v", "tau", "column"), [(0.5, 1, [0, -0.5]), (np.nan, 0, [1, 0]), (np.inf, 0, [1, 0]), (1e300, 0, [1, 0])]
)
def test_one_reflector_follows_the_definition(verla, v, tau, column):
    library, packed, tau = verla.library("verla-lapack"), np.array([[7], [v]]), np.full(1, tau, float)
    assert form(library, "d", packed, tau).ravel().tolist() == column
    assert multiply(library, "d", "L", "N", packed, tau, np.eye(2, 1)).ravel().tolist() == column


def test_lapacks_own_reflectors_of_two_million_rows_are_applied(verla, lapack_folder):
    a = 1 + np.abs(gaussian((2_000_000, 3), "float32"))
    a[:, 0] = 0.1  # whose norm LAPACK sums with a large error, so that the reflector is far from unitary
    packed, tau = factor(lapack_folder / "liblapack.so.3", "s", a)
    expected = a[:, :1].astype(float)
    for j, v in enumerate((np.tril(packed, -1) + np.eye(*a.shape)).T):
        expected -= tau[j] * np.outer(v, v @ expected)
    got = multiply(verla.library("verla-lapack"), "s", "L", "T", packed, tau, a[:, :1])
    assert np.linalg.norm(got - expected) < 20 * np.finfo("float32").eps * np.linalg.norm(expected)


@pytest.mark.parametrize("letter", TYPES)
@pytest.mark.parametrize(("shape", "column"), [((9, 6), 2), ((9, 6), 5), ((4, 9), 6)])
def test_nan_spoils_only_the_factors_that_it_reaches(agrees, letter, shape, column):
    a = gaussian(shape, TYPES[letter])
    a[1, column] = np.nan
    packed, _ = agrees(factor, letter, a)
    assert np.isfinite(packed[:, :column]).all()


def test_nan_in_a_triangle_stays_where_it_is(agrees):
    a = np.triu(gaussian((4, 4)))
    a[1, 1] = a[0, 2] = np.nan
    np.testing.assert_array_equal(agrees(factor, "d", a)[0], a)


def test_factors_that_fail_their_check_set_info(verla, capfd):
    a, tau = np.full((1, 4), 1.5e308), np.zeros(1)
    assert call(verla, "dgeqrf_", 4, 1, a, 4, tau, np.zeros(1), 1) == 1
    assert np.isnan(a).all()
    assert "out_of_range" in capfd.readouterr().err


def test_a_product_may_lie_between_the_columns_of_its_reflectors(verla):
    library, random = verla.library("verla-lapack"), np.random.default_rng(0)
    packed, tau = factor(library, "d", random.standard_normal((6, 3)))
    c = random.standard_normal((6, 3))
    both, work = np.asfortranarray(np.vstack([packed, c])), np.zeros(6)
    assert call_in(library, "dormqr_", b"L", b"T", 6, 3, 3, both, 12, tau, both[6:], 12, work, 6) == 0
    np.testing.assert_array_equal(both, np.vstack([packed, multiply(library, "d", "L", "T", packed, tau, c)]))


WITHOUT_MEMORY = """
import resource, sys
import numpy as np
from test_drop_in import call_in

def run(m, n):
    a, c, tau, work = np.ones((n, m)), np.ones((n, m)), np.ones(n), np.ones(n)
    if m > 2:
        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**20, resource.RLIM_INFINITY))
    return (call_in(sys.argv[1], "dormqr_", b"L", b"N", m, n, n, a, m, tau, c, m, work, n),
            call_in(sys.argv[1], "dorgqr_", m, n, n, c, m, tau, work, n),
            call_in(sys.argv[1], "dgeqrf_", m, n, a, m, tau, work, n))

print(*run(2, 2), *run(200_000, 40))
"""


def test_no_memory_sets_info(verla):
    environment = os.environ | {"VERLA_LAPACK_DEVICE": "cpu", "OMP_NUM_THREADS": "1"}
    words = [sys.executable, "-c", WITHOUT_MEMORY, verla.library("verla-lapack")]
    done = subprocess.run(words, cwd=Path(__file__).parent, env=environment, capture_output=True, text=True)
    assert done.stdout == "0 0 0 1 1 1\n", done.stderr
    assert done.stderr.count("gives NaN: out of") == 3


ANSWERS = "0 1 3\n0 1 201\n"


def build_client(verla, lapack_folder, *options):
    source = Path(__file__).parent / "clients/at_exit.c"
    lapack = [lapack_folder / "liblapack.so.3", f"-Wl,-rpath,{lapack_folder}"]
    subprocess.run(["cc", source, "-o", "client", *options, *lapack], cwd=verla.folder, check=True)


def run_client(verla, *arguments):
    """From a relative path, which the client's change of directory makes stale."""
    library = verla.library("verla-lapack")
    environment = os.environ | {"LD_PRELOAD": f"./{library.name}", "VERLA_LAPACK_TRACE": "1"}
    words = [verla.folder / "client", *arguments]
    return subprocess.run(words, cwd=library.parent, env=environment, capture_output=True, text=True, check=True)


def test_an_exit_handler_gets_its_answer(verla, lapack_folder):
    build_client(verla, lapack_folder)
    for arguments, rounds in (([], 2), (["only at exit"], 1)):
        done = run_client(verla, *arguments)
        assert done.stdout == ANSWERS * rounds
        assert done.stderr.count("DSYEV on") == 2 * rounds


@pytest.mark.parametrize("runtime", ["libstdc++.so.6", "libgomp.so.1"])
def test_a_program_keeps_its_own_runtime(verla, lapack_folder, runtime):
    """A library of the client needs a version that the system's runtime lacks. libverla cannot use this runtime."""
    verla.file("int novelty(void) { return 0; }", "runtime.c")
    verla.file("FUTURE_1 { global: novelty; };", "runtime.map")
    verla.file("int novelty(void); int user(void) { return novelty(); }", "user.c")
    for words in (
        ["runtime.c", "-o", runtime, f"-Wl,-soname,{runtime},--version-script=runtime.map"],
        ["user.c", "-o", "libuser.so", runtime, f"-Wl,-rpath,{verla.folder}"],
    ):
        subprocess.run(["cc", "-shared", "-fPIC", *words], cwd=verla.folder, check=True)
    build_client(verla, lapack_folder, "-Wl,--no-as-needed", verla.folder / "libuser.so")
    done = run_client(verla)
    assert done.stdout == ANSWERS * 2
    assert done.stderr.count("libverla does not load") == 1
