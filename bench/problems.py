"""The data that each solver of cells/ loads, for a side of n."""

from collections.abc import Callable

import numpy as np
from libraries import Array
from numpy.random import Generator

Data = dict[str, Array]


def picture(n: int, random: Generator) -> Data:
    return {"f": random.random((n, n))}


def blurred(n: int, random: Generator) -> Data:
    return picture(n, random) | {"psf": random.random((n, n)) * (2 / n**2)}


def complex_noise(random: Generator, *shape: int) -> Array:
    return random.normal(size=shape) + 1j * random.normal(size=shape)


def coil_images(n: int, random: Generator) -> Data:
    """16 coils, and a third of the lines of k-space."""
    coils = complex_noise(random, 16, n, n) / np.sqrt(32)
    mask = np.repeat(random.random((n, 1)) < 1 / 3, n, 1).astype(float)
    return {"coils": coils, "mask": mask, "b": complex_noise(random, n, n)}


def diffraction_patterns(n: int, random: Generator) -> Data:
    """8 by 8 overlapping windows, each a quarter of the side."""
    width = n // 4
    starts = np.linspace(0, n - width, 8).astype(np.int64)
    corners = np.array([(top, left) for top in starts for left in starts])
    radius = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, width)] * 2))
    probe = np.exp(-2 * radius**2 + 2j * np.pi * random.random(radius.shape))
    truth = np.exp(0.5j * random.random((n, n)))
    waves = [truth[top : top + width, left : left + width] * probe for top, left in corners]
    return {"probe": probe, "amplitudes": abs(np.fft.fft2(waves)), "corners": corners}


def thick_sample(n: int, random: Generator) -> Data:
    """48 slices, with Fresnel propagation between them."""
    squares = np.fft.fftfreq(n) ** 2
    propagator = np.exp(-4j * (squares[:, None] + squares))
    phases = 0.1 * random.random((48, n, n), dtype=np.float32)
    return {"phases": phases, "propagator": propagator, "f": 0.5 + random.random((n, n))}


def sinogram(n: int, random: Generator) -> Data:
    """180 angles of n rays, each of n samples that take the nearest pixel."""
    across, along = np.meshgrid(*[np.linspace(-0.35, 0.35, n) * (n - 1)] * 2, indexing="ij")
    turned = ((across + 1j * along) * np.exp(1j * angle) for angle in np.radians(range(180)))
    centre = (n - 1) / 2
    views = [np.rint(z.real + centre) * n + np.rint(z.imag + centre) for z in turned]
    rays = np.concatenate(views).astype(np.int64)
    return {"rays": rays, "sinogram": random.random(n * n, dtype=np.float32)[rays].sum(1)}


def measurements(n: int, random: Generator) -> Data:
    """n measurements of a sparse vector of 2n."""
    matrix = random.standard_normal((n, 2 * n), dtype=np.float32) / n**0.5
    return {"matrix": matrix, "b": matrix @ (random.random(2 * n) < 0.05)}


def in_single_precision(make: Callable[[int, Generator], Data], n: int) -> Data:
    types = {"f": np.float32, "c": np.complex64, "i": np.int64}
    data = make(n, np.random.default_rng(0))
    return {name: array.astype(types[array.dtype.kind], copy=False) for name, array in data.items()}
