"""PySCF's self-consistent field, with each of its eigenproblems F·C = S·C·E solved by Verla.

The overlap S is the same in every cycle, so it is factored once. A diffuse basis makes it nearly singular; Verla then
gives the low orbitals right or says that it cannot, and `rtol` drops the functions that add nothing.
"""

import numpy as np
import verla
from pyscf import gto, scf

WATER = "O 0 0 0.1173; H 0 0.7572 -0.4692; H 0 -0.7572 -0.4692"


def through_verla(field: scf.hf.SCF, rtol: float | None = None, device: str = "auto") -> scf.hf.SCF:
    factor = verla.cholesky(field.get_ovlp()) if rtol is None else None

    def eig(fock: np.ndarray, overlap: np.ndarray, *_: object, **_options: object) -> tuple[np.ndarray, np.ndarray]:
        if rtol is None:
            return tuple(verla.eigh(fock, overlap, factor=factor, device=device))
        energies, orbitals, rank = verla.eigh(fock, overlap, rtol=rtol, device=device)
        return energies[:rank], orbitals[:, :rank]

    field.eig = eig
    return field


def hartree_fock(basis: str, atoms: str = WATER) -> scf.hf.SCF:
    return scf.RHF(gto.M(atom=atoms, basis=basis, verbose=0)).set(conv_tol=1e-12)


if __name__ == "__main__":
    for basis, rtol in (("cc-pvdz", None), ("aug-cc-pvdz", None), ("aug-cc-pvdz", 1e-9)):
        ours, theirs = through_verla(hartree_fock(basis), rtol).kernel(), hartree_fock(basis).kernel()
        print(f"{basis:12} rtol {rtol!s:6} {ours:.10f} hartree, {abs(ours - theirs):.1e} from PySCF's own")
