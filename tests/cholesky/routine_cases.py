"""The Cholesky family's lines in the CASES of tests/python/frameworks/test_routines.py."""

import verla


def cases(case):
    """The shift makes a Gaussian triangle positive definite."""
    cut = {"UPLO": "L", "upper": True, "tolerance": 0.7}
    return {
        "cholesky": case(verla.cholesky, [(3, 3)], {"UPLO": "L"}, shift=7),
        "cholesky-upper": case(verla.cholesky, [(3, 3)], {"UPLO": "U", "upper": True}, shift=7),
        "cho_solve": case(verla.cho_solve, [(3, 3), (3, 4)]),
        "cho_solve-upper": case(verla.cho_solve, [(3, 3), (3, 4)], {"upper": True}),
        "pivoted_cholesky": case(verla.pivoted_cholesky, [(3, 3)], {"UPLO": "U"}, shift=7),
        "pivoted_cholesky-cut": case(verla.pivoted_cholesky, [(4, 4)], cut, shift=7),
    }
