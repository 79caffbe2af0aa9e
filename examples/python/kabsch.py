"""Aligns each frame of a trajectory with a reference structure, by Kabsch's method (1976), in one batched SVD."""

import argparse

import numpy as np
import verla
from numpy.typing import NDArray

Points = NDArray[np.float32]


def align(frames: Points, reference: Points, device: str) -> tuple[Points, Points]:
    """The best proper rotation of each frame, which multiplies its rows, and the root mean square deviation left."""
    frames, reference = (x - x.mean(-2, keepdims=True) for x in (frames, reference))
    u, _, vh = verla.svd(frames.swapaxes(-1, -2) @ reference, device=device)  # of rank 2 for a flat molecule
    u[..., -1] *= np.sign(np.linalg.det(u @ vh))[:, None]  # a rotation, and not a reflection
    rotations = u @ vh
    return rotations, np.sqrt(((frames @ rotations - reference) ** 2).sum(-1).mean(-1))


def trajectory(count: int, noise: float) -> tuple[Points, Points]:
    """Frames of a flat ring of six atoms that tumbles, drifts and shakes; and the ring."""
    rng, angles = np.random.default_rng(0), np.arange(6) * np.pi / 3
    ring = 1.4 * np.stack([np.cos(angles), np.sin(angles), 0 * angles], -1)
    turns = verla.qr(rng.standard_normal((count, 3, 3))).Q
    frames = ring @ turns + rng.standard_normal((count, 1, 3)) + noise * rng.standard_normal((count, 6, 3))
    return frames.astype(np.float32), ring.astype(np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    _, deviations = align(*trajectory(args.frames, noise=0.05), args.device)
    print(f"Deviation over {args.frames} frames: mean {deviations.mean():.3f}, largest {deviations.max():.3f}")


if __name__ == "__main__":
    main()
