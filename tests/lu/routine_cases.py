"""The LU family's lines in the CASES of tests/python/frameworks/test_routines.py."""

import numpy as np
import torch
import verla


def with_pivots(lu):
    """A compiled graph of PyTorch takes only tensors."""
    return lu, torch.full((3,), 2, device=lu.device) if isinstance(lu, torch.Tensor) else np.full(3, 2, "int32")


def cases(case):
    """Without a shift, rows are exchanged."""

    class Factored(case):
        """For a routine whose first operand goes in a pair."""

        def __call__(self, lu, b):
            return super().__call__(with_pivots(lu), b)

        def ex(self, lu, b):
            return super().ex(with_pivots(lu), b)

    return {
        "lu-wide": case(verla.lu, [(3, 4)], {"p_indices": True}, shift=0),
        "lu-tall": case(verla.lu, [(5, 3)], {"permute_l": True}, shift=0),
        "lu_factor": case(verla.lu_factor, [(3, 3)], shift=0),
        "lu_solve": Factored(verla.lu_solve, [(3, 3), (3, 4)], {"trans": 1}),
        "solve-definite": case(verla.solve, [(3, 3), (3, 4)], {"assume_a": "pos", "UPLO": "U"}, shift=7),
        "solve": case(verla.solve, [(3, 3), (3, 4)]),
        "inv": case(verla.inv, [(3, 3)]),
        "det": case(verla.det, [(3, 3)]),
        "slogdet": case(verla.slogdet, [(3, 3)]),
    }
