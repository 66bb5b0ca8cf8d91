"""The solvers of cells/, for PyTorch and JAX.

Each step rebinds the state, so an old array is freed as soon as it would be in a plain loop.
"""

import math
from collections.abc import Callable
from typing import Any

import problems
from libraries import Array, Library

Load = Callable[[str], Array]


def momenta(iterations: int) -> list[float]:
    """Return FISTA's factor for each iteration."""
    t, factors = 1.0, []
    for _ in range(iterations):
        following = (1 + math.sqrt(1 + 4 * t * t)) / 2
        factors.append((t - 1) / following)
        t = following
    return factors


class Solver:
    """Its attributes are arrays, but for the library."""

    x: Array  # the result
    changing: tuple[str, ...] = ("x",)  # the attributes that a step rebinds
    data = staticmethod(problems.picture)
    # The fewest times that an iteration can read or write an array of n by n, where that is known.
    passes = 0
    # Whether torch.compile is tried. It makes no kernels for complex numbers.
    compiles = True

    def __init__(self, library: Library, load: Load) -> None:
        self.library = library
        self.start(load)

    def start(self, load: Load) -> None:
        self.x = load("f")

    def step(self, momentum: Array) -> None:
        raise NotImplementedError


class TotalVariation(Solver):
    changing = ("x", "bar", "px", "py")
    passes = 11

    def start(self, load: Load) -> None:
        self.f = self.x = self.bar = load("f")
        self.px, self.py = self.library.xp.zeros_like(self.f), self.library.xp.zeros_like(self.f)

    def step(self, momentum: Array) -> None:
        roll, sqrt = self.library.xp.roll, self.library.xp.sqrt
        self.px = self.px + 0.35 * (roll(self.bar, -1, 1) - self.bar)
        self.py = self.py + 0.35 * (roll(self.bar, -1, 0) - self.bar)
        s = self.library.at_least(sqrt(self.px * self.px + self.py * self.py) / 0.1, 1)
        self.px, self.py = self.px / s, self.py / s
        divergence = self.px - roll(self.px, 1, 1) + self.py - roll(self.py, 1, 0)
        following = (self.x + 0.35 * (divergence + self.f)) / 1.35
        self.x, self.bar = following, 2 * following - self.x


class ConjugateGradients(Solver):
    changing = ("x", "r", "p", "rr")
    passes = 11

    def start(self, load: Load) -> None:
        self.r = self.p = self.right_side(load)
        self.x, self.rr = self.library.xp.zeros_like(self.r), self.library.dot(self.r, self.r)

    def right_side(self, load: Load) -> Array:
        return load("f") - 0.5

    def apply(self, p: Array) -> Array:
        roll = self.library.xp.roll
        return 4.001 * p - roll(p, 1, 0) - roll(p, -1, 0) - roll(p, 1, 1) - roll(p, -1, 1)

    def step(self, momentum: Array) -> None:
        dot, p = self.library.dot, self.p
        applied = self.apply(p)
        alpha = self.rr / dot(p, applied)
        self.x = self.x + alpha * p
        self.r = self.r - alpha * applied
        following = dot(self.r, self.r)
        self.p, self.rr = self.r + following / self.rr * p, following


class Fista(Solver):
    changing = ("x", "y")
    data = staticmethod(problems.blurred)
    passes = 22  # counting each transform as one read and one write

    def start(self, load: Load) -> None:
        self.spectrum, self.b = self.library.xp.fft.rfft2(load("psf")), load("f")
        self.x = self.y = self.library.xp.zeros_like(self.b)

    def step(self, momentum: Array) -> None:
        rfft2, irfft2 = self.library.xp.fft.rfft2, self.library.xp.fft.irfft2
        r = irfft2(self.spectrum * rfft2(self.y)) - self.b
        g = irfft2(self.spectrum.conj() * rfft2(r))
        following = self.library.at_least(self.y - 0.9 * g - 1e-4, 0)
        self.x, self.y = following, following + momentum * (following - self.x)


class Diffusion(Solver):
    passes = 2

    def flux(self, axis: int) -> Array:
        d = self.library.xp.roll(self.x, -1, axis) - self.x
        return d * self.library.xp.exp(-4 * (d * d))

    def step(self, momentum: Array) -> None:
        roll, fx, fy = self.library.xp.roll, self.flux(1), self.flux(0)
        self.x = self.x + 0.1 * (fx - roll(fx, 1, 1) + fy - roll(fy, 1, 0))


class Bilateral(Solver):
    passes = 2

    def step(self, momentum: Array) -> None:
        shifted = self.library.shifted(self.x, 3)
        total: Array = 0
        weights: Array = 0
        for dy in range(-3, 4):
            for dx in range(-3, 4):
                v = shifted(dy, dx)
                w = self.library.xp.exp(-20 * (v - self.x) ** 2)
                total += w * v
                weights += w
        self.x = total / weights


class Sense(ConjugateGradients):
    data = staticmethod(problems.coil_images)
    passes = 0

    def right_side(self, load: Load) -> Array:
        self.coils, self.mask = load("coils"), load("mask")
        return load("b")

    def apply(self, p: Array) -> Array:
        fft = self.library.xp.fft
        images = fft.ifft2(self.mask * fft.fft2(self.coils * p))
        return (self.coils.conj() * images).sum(0) + 0.01 * p


class Epie(Solver):
    changing = ("x", "probe")
    data = staticmethod(problems.diffraction_patterns)
    compiles = False

    def start(self, load: Load) -> None:
        self.probe, self.amplitudes = load("probe"), load("amplitudes")
        self.corners = self.library.indices(load("corners"))
        self.x = self.library.xp.tile(self.library.xp.ones_like(self.probe), (4, 4))

    def visit(self, state: Any, corner: Any, amplitude: Array) -> Any:
        (x, probe), fft = state, self.library.xp.fft
        window = self.library.window(x, corner, len(probe))
        wave = window * probe
        far = fft.fft2(wave)
        change = fft.ifft2(far * (amplitude / (abs(far) + 1e-6))) - wave
        following = probe + window.conj() * change / (abs(window) ** 2).max()
        update = probe.conj() * change / (abs(probe) ** 2).max()
        return self.library.add_to_window(x, corner, update), following

    def step(self, momentum: Array) -> None:
        state = self.x, self.probe
        self.x, self.probe = self.library.fold(self.visit, state, self.corners, self.amplitudes)


class Multislice(Solver):
    data = staticmethod(problems.thick_sample)
    compiles = False

    def start(self, load: Load) -> None:
        self.x, self.propagator, self.measured = load("phases"), load("propagator"), load("f")

    def through(self, u: Array, phase: Array) -> Array:
        fft = self.library.xp.fft
        return fft.ifft2(self.propagator * fft.fft2(u * self.library.phasor(phase)))

    def misfit(self, x: Array) -> Array:
        u = self.library.fold(self.through, self.library.xp.ones_like(self.propagator), x)
        return ((abs(u) - self.measured) ** 2).sum()

    def step(self, momentum: Array) -> None:
        self.x = self.x - 0.005 * self.library.gradient(self.misfit, self.x)


class Projection(Solver):
    data = staticmethod(problems.sinogram)

    def start(self, load: Load) -> None:
        self.rays, self.b = load("rays"), load("sinogram")
        n = self.rays.shape[1]
        self.x = self.library.xp.tile(self.library.xp.zeros_like(self.b[:n]), (n,))

    def step(self, momentum: Array) -> None:
        r = self.library.take(self.x, self.rays).sum(1) - self.b
        self.x = self.x - 0.25 / len(self.rays) * self.library.spread(self.x, self.rays, r)


class Ista(Solver):
    data = staticmethod(problems.measurements)
    passes = 4

    def start(self, load: Load) -> None:
        self.matrix, self.b = load("matrix"), load("b")
        self.x = self.library.xp.zeros_like(self.matrix[0])

    def step(self, momentum: Array) -> None:
        gradient = (self.matrix @ self.x - self.b) @ self.matrix
        self.x = self.library.shrink(self.x - 0.15 * gradient, 0.01)


SOLVERS: dict[str, type[Solver]] = {
    "tv": TotalVariation,
    "cg": ConjugateGradients,
    "fista": Fista,
    "diffusion": Diffusion,
    "bilateral": Bilateral,
    "sense": Sense,
    "epie": Epie,
    "multislice": Multislice,
    "projection": Projection,
    "ista": Ista,
}
