"""Time GridSample and SIRT beside eager PyTorch, on one GPU or, with --cpu, smaller on the CPU.

It checks that the answers agree, and prints a table in Markdown. A ratio is gokernel's time over
PyTorch's. On a GPU, the exit status is 1 if a ratio is above 1.1, or if PyTorch takes less memory.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
from frontend import Frontend, installed, parse_options, started
from libraries import Array
from problems import Data
from runners import Problem, as_cell, in_pytorch
from solver_speed import MIB, Case, heading, race, row
from torch.nn.functional import grid_sample
from twins import Load, Solver

ROUNDS, ANGLES, TARGET = 3, 180, 1.1


class Warp(Solver):
    def start(self, load: Load) -> None:
        self.image, self.grid = load("image"), load("grid")

    def step(self, momentum: Array) -> None:
        self.x = grid_sample(self.image, self.grid, align_corners=False)


class Registration(Solver):
    def start(self, load: Load) -> None:
        self.image, self.grid = (load(name).requires_grad_() for name in ("image", "grid"))
        self.target = load("target")

    def step(self, momentum: Array) -> None:
        loss = (grid_sample(self.image, self.grid, align_corners=False) * self.target).sum()
        self.by_image, self.x = torch.autograd.grad(loss, [self.image, self.grid])


class Sirt(Solver):
    """At its quickest: the grid is made once, and the adjoint calls the backward kernel alone."""

    def start(self, load: Load) -> None:
        self.b, angles = load("b"), load("degrees").deg2rad()[:, None, None]
        n = len(self.b)
        along = (torch.arange(n, device=angles.device) - n // 2) * (2 / n)
        across, cos, sin = along[:, None], angles.cos(), angles.sin()
        grid = torch.stack([cos * across + sin * along, cos * along - sin * across], -1)
        self.grid = (grid + (2 * (n // 2) + 1) / n - 1).reshape(1, -1, n, 2)
        self.x = self.b.new_zeros(n, n)
        self.rows = 1 / self.project(self.x + 1).clamp(min=1)
        self.columns = 1 / self.back_project(torch.ones_like(self.b)).clamp(min=1)

    def project(self, x: Array) -> Array:
        samples = grid_sample(x[None, None], self.grid, align_corners=False)
        return samples.sum(-1).reshape(-1, len(x)).T

    def back_project(self, sinogram: Array) -> Array:
        rays = sinogram.T.reshape(1, 1, -1, 1).expand(1, 1, -1, len(self.x))
        backward = torch.ops.aten.grid_sampler_2d_backward
        return backward(rays, self.x[None, None], self.grid, 0, 0, False, [True, False])[0][0, 0]

    def step(self, momentum: Array) -> None:
        residual = self.rows * (self.b - self.project(self.x))
        self.x = (self.x + self.columns * self.back_project(residual)).clamp(min=0)


def deformation(shape: tuple[int, ...]) -> Data:
    """Smooth images, and a grid that turns them by a few degrees and bends them."""
    axes = [np.linspace(-1, 1, length, dtype=np.float32) for length in shape[2:]]
    points = np.meshgrid(*axes, indexing="ij", sparse=True)[::-1]
    moved = [
        p + 0.1 * (-1) ** i * points[i - 1] + 0.02 * np.sin(9 * p) for i, p in enumerate(points)
    ]
    grid = np.stack(np.broadcast_arrays(*moved), -1)
    # It falls to zero at the edges, where rounding would otherwise decide a large gradient.
    image = np.prod(np.broadcast_arrays(*((1 - p * p) * np.cos(5 * p) for p in points)), 0)
    levels = np.random.default_rng(0).random((*shape[:2], *[1] * len(axes)), np.float32)
    return {
        "image": image * levels,
        "grid": np.broadcast_to(grid, (shape[0], *grid.shape)),
        "target": image + levels,
    }


def sinogram(shape: tuple[int, ...]) -> Data:
    """That of a disc which is off the axis."""
    degrees = np.arange(shape[1], dtype=np.float32) * 180 / shape[1]
    across = np.linspace(-1, 1, shape[0])[:, None] - np.cos(np.radians(degrees)) / 4
    return {"b": np.sqrt(np.maximum(0.25 - across**2, 0)), "degrees": degrees}


def compare(
    kernel: Frontend, folder: Path, shape: tuple[int, ...], twins: list[type[Solver]], device: str
) -> bool:
    """Print a row for each twin and the cell of its name. Return whether all meet the target."""
    for name, array in (sinogram if twins == [Sirt] else deformation)(shape).items():
        np.save(folder / f"{name}.npy", np.ascontiguousarray(array, np.float32))
    met = True
    for twin in twins:
        case = Case(twin.__name__.lower(), shape[0], 30 if device == "cuda" else 2, ROUNDS)
        problem = Problem(folder, case.n, case.iterations)
        runners = [as_cell(kernel, case.solver, problem), in_pytorch(twin, problem, device, False)]
        ours, theirs = race(runners, case)
        row(
            *(case.solver, "x".join(map(str, shape))),
            *(f"{run.seconds * 1e3:.3f}" for run in (ours, theirs)),
            f"{ours.seconds / theirs.seconds:.2f}",
            *(f"{run.peak / MIB:.1f}" if run.peak else "" for run in (ours, theirs)),
        )
        met &= ours.seconds <= TARGET * theirs.seconds and ours.peak <= theirs.peak
    return met


def main() -> int:
    options = parse_options(argparse.ArgumentParser(description=__doc__))
    shrink = 4 if options.cpu else 1
    images = [(1, 1, *[2048 // shrink] * 2), (4, 3, *[1024 // shrink] * 2)]
    images.append((1, 1, *[160 // shrink] * 3))
    print("CPU" if options.cpu else torch.cuda.get_device_name(), f"PyTorch {torch.__version__}")
    heading("Cell", "Input", "gokernel ms", "eager ms", "ratio", "peak MiB", "eager's peak MiB")
    with installed(options.binary.resolve()) as folder, started("gokernel") as kernel:
        met = [
            compare(kernel, folder, shape, [Warp, Registration], options.device) for shape in images
        ]
        met.append(compare(kernel, folder, (512 // shrink, ANGLES), [Sirt], options.device))
    return int(not options.cpu and not all(met))


if __name__ == "__main__":
    sys.exit(main())
