"""Fits a Gaussian process by the gradient of its marginal likelihood, which passes through `solve` and `slogdet`."""

import argparse

import torch
import verla
from torch import Tensor


def kernel(x: Tensor, y: Tensor, logarithms: Tensor) -> Tensor:
    length, amplitude, _ = logarithms.exp()
    return amplitude**2 * torch.exp(-(((x[:, None] - y) / length) ** 2) / 2)


def covariance(x: Tensor, logarithms: Tensor) -> Tensor:
    """Of the observations. `logarithms` are those of the length scale, the amplitude and the noise."""
    return kernel(x, x, logarithms) + torch.diag((2 * logarithms[2]).exp().expand(len(x)))


def surprise(x: Tensor, y: Tensor, logarithms: Tensor) -> Tensor:
    """The negative log marginal likelihood, but for a constant."""
    k = covariance(x, logarithms)
    return (y @ verla.solve(k, y, assume_a="pos") + verla.slogdet(k).logabsdet) / 2


def fit(x: Tensor, y: Tensor, steps: int = 50) -> Tensor:
    logarithms = x.new_zeros(3)
    optimizer = torch.optim.Rprop([logarithms], lr=0.1)
    for _ in range(steps):
        logarithms.grad = torch.func.grad(surprise, argnums=2)(x, y, logarithms)
        optimizer.step()
    return logarithms


def predict(x: Tensor, y: Tensor, logarithms: Tensor, points: Tensor) -> Tensor:
    return kernel(points, x, logarithms) @ verla.solve(covariance(x, logarithms), y, assume_a="pos")


def samples(count: int, noise: float, device: str) -> tuple[Tensor, Tensor]:
    """Of sin x, from 0 to 10."""
    x = torch.linspace(0, 10, count, dtype=torch.float64)
    y = x.sin() + noise * torch.randn(count, dtype=x.dtype, generator=torch.Generator().manual_seed(0))
    return x.to(device), y.to(device)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=300)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    x, y = samples(args.points, 0.1, args.device)
    logarithms = fit(x, y)
    print("Length scale {:.2f}, amplitude {:.2f}, noise {:.3f}".format(*logarithms.exp().tolist()))
    print(f"Largest error of the mean: {(predict(x, y, logarithms, x) - x.sin()).abs().max():.3f}")


if __name__ == "__main__":
    main()
