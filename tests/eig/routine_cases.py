"""The general eigenproblems' lines in the CASES of tests/python/frameworks/test_routines.py."""

import verla


def over_all_pairs(results):
    w, v, y, conditions = results
    return (w**3).sum(-1), *((abs(x) * abs(w[..., None, :])).sum(-1) for x in (v, y)), conditions.sum(-1)


def rebuilt(results):
    t, z = results
    return z @ t @ z.conj().swapaxes(-1, -2)


def cases(case):
    """The views depend on no order, sign or phase."""
    return {
        "eig": case(verla.eig, [(3, 3)], {"left": True, "conditions": True}, over_all_pairs),
        "eigvals": case(verla.eigvals, [(3, 3)], {}, lambda w: abs(w).sum(-1)),
        "schur": case(verla.schur, [(3, 3)], {}, rebuilt),
        "hessenberg": case(verla.hessenberg, [(3, 3)], {"calc_q": True}),
    }
