"""A layer that whitens groups of features, as in decorrelated batch normalization (Huang and others, 2018).

A dead feature gives the covariance a repeated eigenvalue, and so does input that is white already. The gradient through
`eigh` is then NaN in PyTorch, but that of `powmh` needs no gap.
"""

import torch
import verla


class Whitening(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, group: int, shift: float = 1e-3) -> None:
        super().__init__()
        self.group, self.shift = group, shift

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Of shape (samples, features). All the groups are one batch."""
        groups = (x - x.mean(0)).mT.unflatten(0, (-1, self.group))
        covariance = groups @ groups.mT / len(x)
        return (verla.powmh(covariance, -0.5, shift=self.shift) @ groups).flatten(0, 1).mT


def features(device: str, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    """Two groups of four, of which the first has two that are dead."""
    generator = torch.Generator().manual_seed(0)
    x = torch.randn(40, 8, generator=generator, dtype=dtype).cumsum(1)
    x[:, :2] = 0
    return x.to(device).requires_grad_()


if __name__ == "__main__":
    x = features("cuda" if torch.cuda.is_available() else "cpu")
    y = Whitening(4)(x)
    y.tanh().square().sum().backward()
    print("covariance of the second group:", (y.mT @ y / len(y))[4:, 4:].detach().round(decimals=2), sep="\n")
    print("largest gradient:", x.grad.abs().max().item())
