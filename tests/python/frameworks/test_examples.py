"""The examples run, and what they find is right."""

import runpy
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parents[3] / "examples" / "python"


def test_soap_learns_faster_than_adam():
    example = runpy.run_path(EXAMPLES / "soap.py")
    assert example["train"](example["Soap"]) < example["train"](example["torch"].optim.Adam) / 10


def test_the_band_structure_has_hofstadters_chern_numbers():
    example = runpy.run_path(EXAMPLES / "band_structure.py")
    energies, cherns = example["bands"](5, 24, "auto")
    assert cherns.tolist() == [-1, -1, 4, -1, -1]
    np.testing.assert_allclose(energies.sum(-1), 0, atol=1e-13)
