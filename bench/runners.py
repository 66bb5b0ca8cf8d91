"""Ways to run one solver on one data set: as a cell, in PyTorch, and in NumPy."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from frontend import Frontend
from twins import Array, Library, Solver, momenta

CELLS = Path(__file__).parent / "cells"


@dataclass(frozen=True)
class Problem:
    folder: Path  # with f.npy and psf.npy
    n: int
    iterations: int


@dataclass(frozen=True)
class Run:
    seconds: float  # an iteration
    peak: int  # allocated bytes, or 0 if unknown
    result: Array


Runner = Callable[[], Run]


def as_cell(kernel: Frontend, name: str, problem: Problem) -> Runner:
    text = (CELLS / f"{name}.cell").read_text()
    setup, loop, result = (part.strip() for part in re.split(r"// (?:loop|result)\n", text))
    saved = problem.folder / "result.npy"

    def run() -> Run:
        kernel.evaluate(f"""
            n, iterations := {problem.n}, {problem.iterations}
            func load(name string) *tensor.Tensor {{
                t, _ := tensor.Load(`{problem.folder}/` + name + ".npy")
                return t
            }}""")
        kernel.evaluate(setup)
        figures = kernel.evaluate(f"""
            gpumem.ResetPeak()
            start := time.Now()
            {loop}
            {result}.Slice(tensor.At(0), tensor.At(0)).Item() // waits for the device
            fmt.Sprint(time.Since(start).Seconds(), gpumem.Peak())""").split()
        kernel.evaluate(f"tensor.Save(`{saved}`, {result})")
        variables = re.findall(r"^var +(\w+)", kernel.evaluate("%who"), re.MULTILINE)
        kernel.evaluate("%del " + " ".join(variables))
        return Run(float(figures[0]) / problem.iterations, int(figures[1]), np.load(saved))

    return run


def in_pytorch(solver: type[Solver], problem: Problem, compiled: bool) -> Runner:
    import torch

    def dot(a: Array, b: Array) -> Array:
        # The compiler fuses a sum with its neighbours, while eager mode has one kernel for a dot.
        return (a * b).sum() if compiled else torch.dot(a.view(-1), b.view(-1))

    fft = torch.fft
    library = Library(
        torch.zeros_like, torch.roll, torch.sqrt, torch.clamp_min, dot, fft.rfft2, fft.irfft2
    )
    factors: Any = momenta(problem.iterations)
    step: Any = solver.step
    if compiled:  # a Python float that changes would be compiled in
        factors = torch.tensor(factors, device="cuda").unbind()
        step = torch.compile(step, dynamic=False, fullgraph=True)

    def load(name: str) -> Array:
        return torch.from_numpy(np.load(problem.folder / f"{name}.npy")).cuda()

    def run() -> Run:
        others = torch.cuda.memory_allocated()
        state = solver(library, load)
        torch.cuda.synchronize()
        torch.cuda.reset_peak_memory_stats()
        start = time.perf_counter()
        for factor in factors:
            step(state, factor)
        torch.cuda.synchronize()
        seconds = (time.perf_counter() - start) / problem.iterations
        return Run(seconds, torch.cuda.max_memory_allocated() - others, state.x.cpu().numpy())

    return run


def in_numpy(solver: type[Solver], problem: Problem) -> Runner:
    import scipy.fft

    library = Library(
        np.zeros_like,
        np.roll,
        np.sqrt,
        np.maximum,
        np.vdot,
        lambda a: scipy.fft.rfft2(a, workers=-1),
        lambda a: scipy.fft.irfft2(a, workers=-1),
    )

    def run() -> Run:
        state = solver(library, lambda name: np.load(problem.folder / f"{name}.npy"))
        start = time.perf_counter()
        for factor in momenta(problem.iterations):
            state.step(factor)
        return Run((time.perf_counter() - start) / problem.iterations, 0, state.x)

    return run
