"""verla audit, on a dgeev that is wrong."""

import json
import subprocess

# It gives one true eigenpair of any matrix whose first column is zero below the diagonal, n times.
FIRST_PAIR = """
void dgeev_(char* l, char* r, int* n, double* a, int* lda, double* wr, double* wi, double* vl, int* ldvl, double* vr,
            int* ldvr, double* work, int* lwork, int* info) {
  *info = 0;
  *work = 1;
  for (int k = 0; k < *n && *lwork > 0; ++k) wr[k] = a[0], vr[k * *ldvr] = -1;
}
"""


def test_the_audit_accepts_any_sign_and_finds_wrong_pairs(verla):
    verla.file(FIRST_PAIR, "first_pair.c")
    subprocess.run(["cc", "-shared", "-fPIC", "first_pair.c", "-o", "first_pair.so"], cwd=verla.folder, check=True)
    done = verla.run("audit", "first_pair.so", "--sizes", "4", "--json")
    (tallies,) = json.loads(done.stdout)["results"]
    assert (done.returncode, tallies["routine"]) == (1, "dgeev")
    assert tallies["library"]["families"]["right"] == 4  # zero, the identity, one near it, and the badly scaled
    assert tallies["library"]["known_faults"]["wrong"] == 5  # the pair is right for the tiny corner, but not its trace
