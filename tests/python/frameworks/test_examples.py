"""The examples run, and what they find is right."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import verla

EXAMPLES = Path(__file__).parents[3] / "examples" / "python"


def test_soap_learns_faster_than_adam():
    example = runpy.run_path(EXAMPLES / "soap.py")
    assert example["train"](example["Soap"]) < example["train"](example["torch"].optim.Adam) / 10


def test_the_band_structure_has_hofstadters_chern_numbers():
    example = runpy.run_path(EXAMPLES / "band_structure.py")
    energies, cherns = example["bands"](5, 24, "auto")
    assert cherns.tolist() == [-1, -1, 4, -1, -1]
    np.testing.assert_allclose(energies.sum(-1), 0, atol=1e-13)


def test_tebd_follows_the_free_fermions_that_the_chain_is():
    evolve = runpy.run_path(EXAMPLES / "tebd.py")["evolve"]
    energies, modes = np.linalg.eigh((np.eye(12, k=1) + np.eye(12, k=-1)) / 2)
    expected = abs((modes * np.exp(-2j * energies)) @ modes.T) ** 2 @ np.resize([0.5, -0.5], 12)
    profile, discarded = evolve(spins=12, time=2, steps=40)
    np.testing.assert_allclose(profile, expected, atol=3e-4)
    assert 0 < discarded < 1e-7
    assert evolve(spins=12, time=2, steps=40, most=2)[1] > 1e-2


def test_muon_learns_faster_than_adam():
    example = runpy.run_path(EXAMPLES / "muon.py")
    assert example["train"](example["Muon"]) < example["train"](example["torch"].optim.Adam) / 10


def test_kabsch_aligns_a_flat_ring_by_proper_rotations():
    example = runpy.run_path(EXAMPLES / "kabsch.py")
    rotations, deviations = example["align"](*example["trajectory"](500, noise=0), "auto")
    np.testing.assert_allclose(np.linalg.det(rotations), 1, atol=1e-5)
    assert deviations.max() < 1e-5


def test_the_gaussian_process_finds_the_noise_and_the_curve():
    example = runpy.run_path(EXAMPLES / "gaussian_process.py")
    x, y = example["samples"](100, 0.1, "cpu")
    logarithms = example["fit"](x, y)
    assert 0.08 < logarithms[2].exp() < 0.12
    assert (example["predict"](x, y, logarithms, x) - x.sin()).square().mean().sqrt() < 0.05
    assert example["torch"].autograd.gradcheck(example["surprise"], (x, y, x.new_zeros(3).requires_grad_()))


def test_shampoo_learns_faster_than_adagrad():
    example = runpy.run_path(EXAMPLES / "shampoo.py")
    assert example["train"](example["Shampoo"]) < example["train"](example["torch"].optim.Adagrad) / 10


def test_the_whitening_layer_has_the_right_gradient_beside_dead_features():
    example = runpy.run_path(EXAMPLES / "whitening.py")
    torch, layer = example["torch"], example["Whitening"](4)
    x = example["features"]("cpu", torch.float64)
    y = layer(x).detach().numpy()[:, 4:]
    np.testing.assert_allclose(y.T @ y / len(y), np.eye(4), atol=1e-2)
    assert torch.autograd.gradcheck(layer, x, fast_mode=True)


@pytest.mark.parametrize("rtol", [None, 1e-9])
def test_the_self_consistent_field_has_pyscfs_own_energy(rtol, monkeypatch):
    example, calls, eigh = runpy.run_path(EXAMPLES / "scf.py"), [], verla.eigh
    monkeypatch.setattr(verla, "eigh", lambda *given, **options: calls.append(given) or eigh(*given, **options))
    field = example["through_verla"](example["hartree_fock"]("aug-cc-pvdz"), rtol)
    assert field.kernel() == pytest.approx(example["hartree_fock"]("aug-cc-pvdz").kernel(), rel=0, abs=1e-9)
    assert field.converged
    assert len(calls) >= field.cycles
