"""The LU family's lines in the CASES of tests/python/frameworks/test_routines.py."""

import verla


def cases(case):
    """Without a shift, rows are exchanged."""
    return {
        "lu-wide": case(verla.lu, [(3, 4)], {"p_indices": True}, shift=0),
        "lu-tall": case(verla.lu, [(5, 3)], {"permute_l": True}, shift=0),
        "lu_factor": case(verla.lu_factor, [(3, 3)], shift=0),
        "lu_solve": case(verla.lu_solve, [(3, 3), (3, 4)], {"trans": 1}, with_pivots=True),
        "solve-definite": case(verla.solve, [(3, 3), (3, 4)], {"assume_a": "pos", "UPLO": "U"}, shift=7),
        "solve": case(verla.solve, [(3, 3), (3, 4)]),
        "inv": case(verla.inv, [(3, 3)]),
        "det": case(verla.det, [(3, 3)]),
        "slogdet": case(verla.slogdet, [(3, 3)]),
    }
