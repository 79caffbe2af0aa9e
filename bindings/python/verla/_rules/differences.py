"""Divided differences f[x₀, …, xₖ] of powers, the logarithm and the exponential, which lose nothing where points meet.

Far apart they are quotients of those of the order below. Close together they come from a closed form, or from the
Taylor series at the middle c: f[x₀, …, xₖ] = Σ f⁽ᵏ⁺ᵐ⁾(c)/(k + m)!·hₘ(x − c), where hₘ sums all products of m factors.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from .. import _algebra as xp
from .._types import Array

CLOSE = 1 / 8
"""The spread of close points, as a share of the length over which f changes by its own size."""


class Function(NamedTuple):
    kind: str
    """One of "power", "log" and "exp". For the logarithm p is 0."""
    p: float
    floor: Array
    """f is zero where the size of x is below this."""

    def is_kept(self, x: Array) -> Array:
        return abs(x) >= xp.for_members(self.floor, x)

    def at(self, x: Array) -> Array:
        if self.kind == "exp":
            return xp.module_of(x).exp(x)
        return xp.where(self.is_kept(x), xp.module_of(x).log(x) if self.kind == "log" else x**self.p, 0)

    def coefficient(self, j: int) -> float:
        """Of the Taylor series at 1, or for the exponential at 0."""
        if self.kind == "power":
            return math.prod((self.p - i) / (i + 1) for i in range(j))
        return 1 / math.factorial(j) if self.kind == "exp" else -((-1) ** j) / j

    def slope(self, low: Array, high: Array) -> Array:
        module = xp.module_of(low)
        if self.kind == "exp":
            return module.exp(low) * xp.where(low == high, 1, module.expm1(high - low) / (high - low))
        step = (high - low) / low
        logarithm = module.log1p(step)
        change = logarithm if self.kind == "log" else module.expm1(self.p * logarithm)
        return low ** (self.p - 1) * xp.where(low == high, self.coefficient(1), change / step)

    def series(self, points: Sequence[Array]) -> Array:
        k, middle = len(points) - 1, (points[0] + points[-1]) / 2
        steps = [x - middle if self.kind == "exp" else (x - middle) / xp.where(middle == 0, 1, middle) for x in points]
        sums = [xp.ones_like(middle)] * len(points)  # hₘ of the first i + 1 steps
        total = self.coefficient(k) * sums[-1]
        for m in range(1, xp.finfo(middle).bits // 4):
            for i, step in enumerate(steps):
                sums[i] = step * sums[i] + (sums[i - 1] if i else 0)
            total = total + self.coefficient(k + m) * sums[-1]
        return total * (xp.module_of(middle).exp(middle) if self.kind == "exp" else middle ** (self.p - k))

    def difference(self, points: Sequence[Array]) -> Array:
        """For points that ascend."""
        k, low, high = len(points) - 1, points[0], points[-1]
        if k == 0:
            return self.at(low)
        quotient = (self.difference(points[1:]) - self.difference(points[:-1])) / (high - low)
        reach = CLOSE if self.kind == "exp" else CLOSE / max(1, abs(self.p)) * xp.minimum(abs(low), abs(high))
        if self.coefficient(k) == 0:
            near = xp.zeros_like(quotient)
        else:
            near = self.slope(low, high) if k == 1 else self.series(points)
        kept_low, kept_high = self.is_kept(low), self.is_kept(high)
        return xp.where(kept_low | kept_high, xp.where(kept_low & kept_high & (high - low <= reach), near, quotient), 0)

    def table(self, x: Array, order: int) -> Array:
        """For each choice of order + 1 among the last axis of x, with an axis for each."""
        points = [x[(..., *[None] * i, slice(None), *[None] * (order - i))] for i in range(order + 1)]
        nothing = functools.reduce(lambda s, y: s + xp.zeros_like(y), points, 0)
        points = [y + nothing for y in points]
        for end in range(order, 0, -1):
            for i in range(end):
                points[i : i + 2] = xp.minimum(*points[i : i + 2]), xp.maximum(*points[i : i + 2])
        return self.difference(points)
