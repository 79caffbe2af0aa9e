"""The matrix functions' lines in the CASES of tests/python/frameworks/test_routines.py."""

import verla


def cases(case):
    """The shift makes a Gaussian triangle positive definite."""

    def matrix(results):
        return results[0] if isinstance(results, tuple) else results

    return {
        "powmh": case(verla.powmh, [(3, 3)], {"p": -1.3, "shift": 0.5, "UPLO": "L"}, matrix, shift=4),
        "sqrtmh": case(verla.sqrtmh, [(3, 3)], {"UPLO": "U"}, matrix, shift=7),
        "logmh": case(verla.logmh, [(3, 3)], {"UPLO": "L"}, matrix, shift=5),
        "expmh": case(verla.expmh, [(3, 3)], {"UPLO": "U"}, matrix, shift=0),
        "pinvh": case(verla.pinvh, [(3, 3)], {"rtol": 0.4, "UPLO": "L"}, matrix, shift=0),
    }
