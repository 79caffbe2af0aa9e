"""The exponential's line in the CASES of tests/python/frameworks/test_routines.py."""

import verla


def cases(case):
    return {"expm": case(verla.expm, [(3, 3)], shift=0)}
