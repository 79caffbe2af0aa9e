"""The generalized eigenproblem's lines in the CASES of tests/python/frameworks/test_routines.py."""

import verla


def cases(case):
    """The shift makes a Gaussian triangle positive definite. NumPy's vectors have other phases than the frameworks'."""
    options = {"UPLO": "L", "type": 1}
    return {"eigh-generalized": case(verla.eigh, [(3, 3)] * 2, options, lambda pair: (pair[0], abs(pair[1])), shift=7)}
