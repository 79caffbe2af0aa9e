"""The SVD family's lines in the CASES of tests/python/frameworks/test_routines.py."""

import verla


def without_phases(factors):
    """NumPy's arrays keep the phases that the library gave them."""
    u, s, vh = factors
    return abs(u), s, u @ vh


def inverse_alone(results):
    return results[0] if isinstance(results, tuple) else results


def cases(case):
    """The cut-off of `pinv` lies in a wide gap of its matrices."""
    return {
        "svd": case(verla.svd, [(4, 3)], {"full_matrices": False}, without_phases),
        "svdvals": case(verla.svdvals, [(3, 4)]),
        "polar": case(verla.polar, [(3, 4)]),
        "pinv": case(verla.pinv, [(4, 3)], {"rtol": 0.5}, inverse_alone),
    }
