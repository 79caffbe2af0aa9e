"""The derivatives of A = Q·R. For A = [X Y] and R = [U W] with U square, X = Q·U, and then W = Qᴴ·Y.

They divide by U, and are refused unless the columns of X are independent by far more than their errors.
"""

import torch
from torch import Tensor

from .differentiable import Derivatives, Point, Rule
from .matrices import COLUMN, MATRIX, as_read, diagonal, nonzero, norm
from .refusal import Doubt, vouch

DEPENDENT = (
    "no trustworthy derivative, since a column depends on those before it, or too nearly for this precision. "
    "Leave that column out, or use a wider type"
)
PROBES = 2
"""How many vectors start the power method. They are sin(k²), which shares no pattern with any likely matrix."""


def factors_of(point: Point) -> tuple[Tensor, Tensor, Tensor]:
    """Q, R and U."""
    q, r = point.outputs[:2]
    if q.shape[-1] != min(q.shape[-2], r.shape[-1]):
        raise RuntimeError(f'{point.routine}: mode "{point.inputs[1]}" has no derivative here; use mode="reduced"')
    q, r = q.contiguous(), r.contiguous()  # by rows, as products are: a sum of two layouts takes several times as long
    return q, r, r.narrow(-1, 0, q.shape[-1])


def doubt_of(point: Point, q: Tensor, square: Tensor) -> Doubt:
    """Measures X·U⁻¹ − Q and U⁻¹ along the directions that U⁻¹ stretches most, which a step of the power method finds.

    Each column is taken on its own scale: a short one is not a dependent one.
    """
    order, (eps, tiny, _) = q.shape[-1], point.precision
    lengths = norm(square.detach(), COLUMN) + tiny
    x, square = point.inputs[0].detach().narrow(-1, 0, order) / lengths, square.detach() / lengths
    probes = torch.arange(1, PROBES * order + 1, device=q.device).square().sin().to(q.dtype).view(order, PROBES)
    directions = torch.linalg.solve_triangular(square.mH, probes, upper=False)
    stretch = norm(directions, MATRIX)
    directions = directions / stretch
    solved = torch.linalg.solve_triangular(square, directions, upper=True)
    growth = norm(solved, MATRIX)
    return Doubt(
        norm(x @ solved - q.detach() @ directions, MATRIX) + eps * growth, growth, stretch / norm(probes, MATRIX)
    )


def tangents(point: Point, tangent: Tensor) -> Derivatives:
    q, r, square = factors_of(point)
    if tangent.numel() == 0:
        return torch.zeros_like(q), torch.zeros_like(r)
    tangent = tangent * vouch(point, doubt_of(point, q, square), DEPENDENT)
    solved = torch.linalg.solve_triangular(square, tangent.narrow(-1, 0, q.shape[-1]), upper=True, left=False)
    c = q.mH @ solved
    lower = c.tril(-1) + torch.diag_embed(diagonal(c) / 2)
    turn = lower - lower.mH  # Qᴴ·dQ, which keeps dR triangular and its diagonal real
    return solved + q @ (turn - c), (q.mH @ tangent - turn @ r).triu()


def gradients(point: Point, of_q: Tensor | None, of_r: Tensor | None, _of_reports: None) -> Derivatives:
    q, r, square = factors_of(point)
    if point.inputs[0].numel() == 0:
        return [torch.zeros_like(point.inputs[0])]
    of_q, of_r = torch.zeros_like(q) if of_q is None else of_q, torch.zeros_like(r) if of_r is None else of_r.triu()
    widths = [q.shape[-1], r.shape[-1] - q.shape[-1]]
    rest, (of_square, of_rest) = r.split(widths, -1)[1], of_r.split(widths, -1)
    from_square, from_rest = of_square @ square.mH, of_rest @ rest.mH
    of_q = of_q + q @ from_rest.mH
    hermitian = as_read(from_square - q.mH @ of_q, "U")
    leading = torch.linalg.solve_triangular(square.mH, of_q + q @ hermitian, upper=False, left=False)
    gradient = torch.cat([leading, q @ of_rest], -1)

    # What R's gradient adds is divided by U's diagonal. A sum that vanishes is judged on the scale of that gradient.
    pivots = diagonal(square).abs()
    terms = (from_square + from_rest).triu(1) / torch.minimum(pivots[..., None], pivots[..., None, :])
    cancellation = norm(terms, MATRIX) / nonzero(torch.maximum(norm(gradient, MATRIX), norm(of_r, MATRIX)))
    return [gradient * vouch(point, doubt_of(point, q, square)._replace(cancellation=cancellation), DEPENDENT)]


RULE = Rule(tangents, gradients)
