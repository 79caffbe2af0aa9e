"""Shampoo, an optimiser that multiplies each weight matrix's gradient by inverse fourth roots of its statistics.

The statistics start with low rank, so their eigenvalues are zero but for rounding errors of either sign. `powmh` takes
those for zero before it adds the shift. Gupta, Koren and Singer (2018).
"""

from collections.abc import Callable, Iterable

import torch
import verla


class Shampoo(torch.optim.Optimizer):  # type: ignore[misc]
    """For matrices. The roots are refreshed every few steps."""

    def __init__(self, weights: Iterable[torch.Tensor], lr: float = 0.1, shift: float = 1e-6, every: int = 5) -> None:
        super().__init__(weights, {"lr": lr, "shift": shift, "every": every})

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def step(self, closure: None = None) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                state, gradient = self.state[weight], weight.grad
                state["left"] = state.get("left", 0) + gradient @ gradient.mT
                state["right"] = state.get("right", 0) + gradient.mT @ gradient
                state["steps"] = state.get("steps", 0) + 1
                if state["steps"] <= group["every"] or state["steps"] % group["every"] == 0:
                    state["roots"] = [
                        verla.powmh(state[side], -0.25, shift=group["shift"]) for side in ("left", "right")
                    ]
                left, right = state["roots"]
                weight -= group["lr"] * left @ gradient @ right


def train(optimizer: Callable[..., torch.optim.Optimizer], steps: int = 200) -> float:
    """The loss of a linear map that is fitted to badly scaled and correlated inputs."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    generator = torch.Generator().manual_seed(0)
    mixing = torch.logspace(0, -2, 24)[:, None] * torch.linalg.qr(torch.randn(24, 24, generator=generator)).Q
    x = (torch.randn(256, 24, generator=generator) @ mixing).to(device)
    y = x @ torch.randn(24, 8, generator=generator).to(device)
    weight = torch.zeros(24, 8, device=device, requires_grad=True)
    stepper = optimizer([weight], lr=3.0)
    for _ in range(steps):
        stepper.zero_grad()
        loss = (x @ weight - y).square().mean()
        loss.backward()
        stepper.step()
    return float(loss.detach())


if __name__ == "__main__":
    for kind in (torch.optim.Adagrad, Shampoo):
        print(f"{kind.__name__:8} loss {train(kind):.2e}")
