"""The solvers of cells/, for PyTorch and NumPy.

Each step rebinds the state, so an old array is freed as soon as it would be in a plain loop.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Array = Any


@dataclass(frozen=True)
class Library:
    """What the solvers need, as each library does it best."""

    zeros_like: Callable[[Array], Array]
    roll: Callable[[Array, int, int], Array]
    sqrt: Callable[[Array], Array]
    at_least: Callable[[Array, float], Array]
    dot: Callable[[Array, Array], Array]
    rfft2: Callable[[Array], Array]
    irfft2: Callable[[Array], Array]


def momenta(iterations: int) -> list[float]:
    """Return FISTA's factor for each iteration."""
    t, factors = 1.0, []
    for _ in range(iterations):
        following = (1 + math.sqrt(1 + 4 * t * t)) / 2
        factors.append((t - 1) / following)
        t = following
    return factors


class Solver:
    x: Array  # the result
    # The fewest times that an iteration can read or write a whole array.
    passes: int

    def __init__(self, library: Library, load: Callable[[str], Array]) -> None:
        self.library = library

    def step(self, momentum: Array) -> None:
        raise NotImplementedError


class TotalVariation(Solver):
    passes = 11

    def __init__(self, library: Library, load: Callable[[str], Array]) -> None:
        super().__init__(library, load)
        self.f = self.x = self.bar = load("f")
        self.px, self.py = library.zeros_like(self.f), library.zeros_like(self.f)

    def step(self, momentum: Array) -> None:
        roll = self.library.roll
        self.px = self.px + 0.35 * (roll(self.bar, -1, 1) - self.bar)
        self.py = self.py + 0.35 * (roll(self.bar, -1, 0) - self.bar)
        s = self.library.at_least(self.library.sqrt(self.px * self.px + self.py * self.py) / 0.1, 1)
        self.px, self.py = self.px / s, self.py / s
        divergence = self.px - roll(self.px, 1, 1) + self.py - roll(self.py, 1, 0)
        following = (self.x + 0.35 * (divergence + self.f)) / 1.35
        self.x, self.bar = following, 2 * following - self.x


class ConjugateGradients(Solver):
    passes = 11

    def __init__(self, library: Library, load: Callable[[str], Array]) -> None:
        super().__init__(library, load)
        self.r = self.p = load("f") - 0.5
        self.x, self.rr = library.zeros_like(self.r), library.dot(self.r, self.r)

    def step(self, momentum: Array) -> None:
        roll, dot, p = self.library.roll, self.library.dot, self.p
        applied = 4.001 * p - roll(p, 1, 0) - roll(p, -1, 0) - roll(p, 1, 1) - roll(p, -1, 1)
        alpha = self.rr / dot(p, applied)
        self.x = self.x + alpha * p
        self.r = self.r - alpha * applied
        following = dot(self.r, self.r)
        self.p, self.rr = self.r + following / self.rr * p, following


class Fista(Solver):
    passes = 22  # counting each transform as one read and one write

    def __init__(self, library: Library, load: Callable[[str], Array]) -> None:
        super().__init__(library, load)
        self.spectrum, self.b = library.rfft2(load("psf")), load("f")
        self.x = self.y = library.zeros_like(self.b)

    def step(self, momentum: Array) -> None:
        rfft2, irfft2 = self.library.rfft2, self.library.irfft2
        r = irfft2(self.spectrum * rfft2(self.y)) - self.b
        g = irfft2(self.spectrum.conj() * rfft2(r))
        following = self.library.at_least(self.y - 0.9 * g - 1e-4, 0)
        self.x, self.y = following, following + momentum * (following - self.x)


SOLVERS: dict[str, type[Solver]] = {"tv": TotalVariation, "cg": ConjugateGradients, "fista": Fista}
