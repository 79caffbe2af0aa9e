"""SOAP (Vyas et al., 2024): Adam in the eigenbases of Shampoo's two preconditioners, on an ill-conditioned fit.

The preconditioners are float32 Gram matrices, of low rank at first and with zero rows where an input is dead.
"""

from collections.abc import Callable, Iterable

import torch
import verla
from torch import Tensor

DECAY = 0.95
REFRESH_STEPS = 10


class Soap(torch.optim.Optimizer):  # type: ignore[misc]
    """For parameters that are matrices."""

    def __init__(self, parameters: Iterable[Tensor], lr: float) -> None:
        super().__init__(parameters, {"lr": lr})

    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                weight.detach().sub_(self.direction(weight), alpha=group["lr"])

    def direction(self, weight: Tensor) -> Tensor:
        state, grad = self.state[weight], weight.grad
        steps = state["steps"] = state.get("steps", 0) + 1

        def average(name: str, new: Tensor) -> Tensor:
            state[name] = DECAY * state.get(name, 0) + (1 - DECAY) * new
            return state[name] / (1 - DECAY**steps)

        grams = average("left", grad @ grad.T), average("right", grad.T @ grad)
        if steps % REFRESH_STEPS == 1:
            state["bases"] = [verla.eigh(gram).eigenvectors for gram in grams]  # raises, rather than return NaN
        left, right = state["bases"]
        momentum = left.T @ average("momentum", grad) @ right
        variance = average("variance", (left.T @ grad @ right).square())
        return left @ (momentum / (variance.sqrt() + 1e-8)).clamp(-1, 1) @ right.T


def train(make_optimizer: Callable[..., torch.optim.Optimizer], steps: int = 300) -> float:
    """The share of the loss that remains."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    mixing = verla.qr(torch.randn(64, 64)).Q * torch.logspace(0, -2, 64)[:, None]
    mixing[:, :8] = 0
    inputs = (torch.randn(512, 64) @ mixing).to(device)
    targets = inputs @ torch.randn(64, 16).to(device)
    model = torch.nn.Linear(64, 16, bias=False).to(device)
    optimizer = make_optimizer(model.parameters(), lr=0.1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for _ in range(steps):
        optimizer.zero_grad()
        loss = (model(inputs) - targets).square().sum() / targets.square().sum()
        loss.backward()
        optimizer.step()
        schedule.step()
    return float(loss.detach())


if __name__ == "__main__":
    print(f"Loss that remains: {train(torch.optim.Adam):.1e} with Adam, {train(Soap):.1e} with SOAP")
