"""The bands of electrons on a square lattice in a magnetic field, and their Chern numbers, over a grid of k-points."""

import argparse

import numpy as np
import verla
from numpy.typing import NDArray


def hamiltonians(q: int, points: int) -> NDArray[np.complex128]:
    """Hofstadter's model with 1/q flux quanta through each square: a q×q matrix at each k-point."""
    k = np.linspace(0, 2 * np.pi, points, endpoint=False)
    kx, ky = np.meshgrid(k, k, indexing="ij")
    site = np.arange(q)
    hopping = np.zeros((points, points, q, q), complex)
    hopping[..., site, site] = np.exp(1j * (ky[..., None] + 2 * np.pi * site / q))
    hopping[..., site[:-1], site[1:]] = 1
    hopping[..., -1, 0] += np.exp(1j * kx)
    return -hopping - hopping.conj().swapaxes(-1, -2)


def bands(q: int, points: int, device: str) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The energies at each k-point, and each band's Berry flux through the grid in units of 2π."""
    energies, states = verla.eigh(hamiltonians(q, points), device=device)  # every k-point in one checked call
    along_x, along_y = ((states.conj() * np.roll(states, -1, axis)).sum(-2) for axis in (0, 1))
    loops = along_x * np.roll(along_y, -1, 0) * np.roll(along_x, -1, 1).conj() * along_y.conj()
    return energies, np.rint(np.angle(loops).sum((0, 1)) / (2 * np.pi)).astype(np.int64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--q", type=int, default=5, help="the number of bands; if even, the middle two touch")
    parser.add_argument("--points", type=int, default=200, help="k-points along each side of the grid")
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    energies, cherns = bands(args.q, args.points, args.device)
    print("band    from      to  Chern number")
    for band, chern in enumerate(cherns):
        print(f"{band:4} {energies[..., band].min():7.3f} {energies[..., band].max():7.3f} {chern:13}")


if __name__ == "__main__":
    main()
