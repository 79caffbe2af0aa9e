"""Time evolution of a chain of spins as a matrix product state, by TEBD (Vidal, 2004), in complex64.

Each gate joins two sites, and a truncated SVD parts them again. Its matrices have low rank and repeated values.
"""

import numpy as np
import verla
from numpy.typing import NDArray

Tensor = NDArray[np.complex64]


def hopping_gate(time: float) -> Tensor:
    """exp(−i·time·h) for the bond h = SˣSˣ + SʸSʸ."""
    gate = np.eye(4, dtype=np.complex64)
    gate[1:3, 1:3] = np.cos(time / 2) * np.eye(2) - 1j * np.sin(time / 2) * (1 - np.eye(2))
    return gate.reshape(2, 2, 2, 2)


def step(sites: list[Tensor], schmidt: list[NDArray[np.float32]], i: int, gate: Tensor, most: int) -> float:
    """Applies a gate to sites i and i + 1, and returns the discarded weight. `schmidt[i]` is the bond left of site i.

    The sites stay right-canonical without a division by any Schmidt value (Hastings, 2009).
    """
    pair = np.einsum("stuv,auvc->astc", gate, np.tensordot(sites[i], sites[i + 1], 1))
    theta = (schmidt[i][:, None, None, None] * pair).reshape(2 * len(pair), -1)
    _, s, vh, discarded = verla.truncated_svd(theta, most, cutoff=1e-10)
    length = np.linalg.norm(s)
    schmidt[i + 1], sites[i + 1] = s / length, vh.reshape(len(s), 2, -1)
    sites[i] = np.tensordot(pair, sites[i + 1].conj(), ((2, 3), (1, 2))) / length
    return float(discarded)


def evolve(spins: int, time: float, steps: int, most: int = 32) -> tuple[NDArray[np.float64], float]:
    """⟨Sᶻ⟩ at each site after a start from ↑↓↑↓…, and the sum of the discarded weights."""
    sites = [np.eye(2, dtype=np.complex64)[i % 2].reshape(1, 2, 1) for i in range(spins)]
    schmidt, discarded = [np.ones(1, np.float32)] * spins, 0.0
    for first, share in [(0, 0.5), (1, 1), (0, 0.5)] * steps:
        gate = hopping_gate(share * time / steps)
        discarded += sum(step(sites, schmidt, i, gate, most) for i in range(first, spins - 1, 2))
    weights = [np.einsum("a,asb->s", s**2, abs(site) ** 2) for s, site in zip(schmidt, sites, strict=True)]
    return np.array(weights) @ [0.5, -0.5], discarded


if __name__ == "__main__":
    profile, lost = evolve(spins=24, time=3, steps=60)
    print(f"⟨Sᶻ⟩ along the chain: {profile.round(3)}\nDiscarded weight: {lost:.1e}")
