"""Muon (Jordan et al., 2024): each step goes along the polar factor of the momentum, on an ill-conditioned fit.

The factor is exact, where Newton–Schulz steps would leave the weak directions short.
"""

from collections.abc import Callable, Iterable

import torch
import verla
from torch import Tensor

DECAY = 0.9


class Muon(torch.optim.Optimizer):  # type: ignore[misc]
    """For parameters that are matrices."""

    def __init__(self, parameters: Iterable[Tensor], lr: float) -> None:
        super().__init__(parameters, {"lr": lr})

    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                state = self.state[weight]
                state["momentum"] = DECAY * state.get("momentum", 0) + weight.grad
                direction = verla.polar(weight.grad + DECAY * state["momentum"]).U  # orthonormal, whatever the rank
                weight.detach().sub_(direction, alpha=group["lr"])


def train(make_optimizer: Callable[..., torch.optim.Optimizer], steps: int = 200) -> float:
    """The share of the loss that remains."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    mixing = verla.qr(torch.randn(32, 32)).Q * torch.logspace(0, -2, 32)[:, None]
    inputs = (torch.randn(512, 32) @ mixing).to(device)
    targets = inputs @ torch.randn(32, 32).to(device)
    model = torch.nn.Linear(32, 32, bias=False).to(device)
    optimizer = make_optimizer(model.parameters(), lr=0.3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for _ in range(steps):
        optimizer.zero_grad()
        loss = (model(inputs) - targets).square().sum() / targets.square().sum()
        loss.backward()
        optimizer.step()
        schedule.step()
    return float(loss.detach())


if __name__ == "__main__":
    print(f"Loss that remains: {train(torch.optim.Adam):.1e} with Adam, {train(Muon):.1e} with Muon")
