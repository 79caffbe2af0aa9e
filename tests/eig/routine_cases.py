"""The general eigenproblems' lines in the CASES of tests/python/frameworks/test_routines.py."""

import verla


def moduli(results):
    """NumPy's arrays keep the phases that the library gave them."""
    return tuple(abs(x) for x in results)


def cases(case):
    return {
        "eig": case(verla.eig, [(3, 3)], {"left": True, "conditions": True}, lambda x: (x[0], *moduli(x[1:]))),
        "eigvals": case(verla.eigvals, [(3, 3)]),
        "schur": case(verla.schur, [(3, 3)], {}, lambda x: (x[0][..., 0, 0], abs(x[1]))),
        "hessenberg": case(verla.hessenberg, [(3, 3)], {"calc_q": True}),
    }
