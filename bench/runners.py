"""Ways to run one solver on one data set: as a cell, in PyTorch, and in JAX."""

import copy
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from frontend import Frontend
from libraries import Array, Jax, PyTorch
from twins import Solver, momenta

CELLS = Path(__file__).parent / "cells"


@dataclass(frozen=True)
class Problem:
    folder: Path  # with a .npy file for each array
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
            {result}.Flatten().Slice(tensor.At(0)).Real().Item() // waits for the device
            fmt.Sprint(time.Since(start).Seconds(), gpumem.Peak())""").split()
        kernel.evaluate(f"tensor.Save(`{saved}`, {result})")
        variables = re.findall(r"^var +(\w+)", kernel.evaluate("%who"), re.MULTILINE)
        kernel.evaluate("%del " + " ".join(variables))
        return Run(float(figures[0]) / problem.iterations, int(figures[1]), np.load(saved))

    return run


def in_pytorch(solver: type[Solver], problem: Problem, device: str, compiled: bool) -> Runner:
    import torch

    library, gpu = PyTorch(compiled), device == "cuda"
    factors: Any = momenta(problem.iterations)
    step: Any = solver.step
    if compiled:  # a Python float that changes would be compiled in
        factors = torch.tensor(factors, device=device).unbind()
        torch.compiler.reset()
        step = torch.compile(step, dynamic=False, fullgraph=True)

    def load(name: str) -> Array:
        return torch.from_numpy(np.load(problem.folder / f"{name}.npy")).to(device)

    def run() -> Run:
        others = torch.cuda.memory_allocated() if gpu else 0
        state = solver(library, load)
        if gpu:
            torch.cuda.synchronize()
            torch.cuda.reset_peak_memory_stats()
        start = time.perf_counter()
        for factor in factors:
            step(state, factor)
        if gpu:
            torch.cuda.synchronize()
        seconds = (time.perf_counter() - start) / problem.iterations
        peak = torch.cuda.max_memory_allocated() - others if gpu else 0
        return Run(seconds, peak, state.x.cpu().numpy())

    return run


def in_jax(solver: type[Solver], problem: Problem, device: str) -> Runner:
    """The whole loop is one compiled call."""
    os.environ["JAX_PLATFORMS"] = device
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # it shares the GPU
    import jax

    jax.config.update("jax_default_matmul_precision", "float32")  # as the others have it
    first = solver(Jax(), lambda name: jax.device_put(np.load(problem.folder / f"{name}.npy")))
    arrays = {name: array for name, array in vars(first).items() if name != "library"}
    factors = jax.numpy.array(momenta(problem.iterations))

    def solve(arrays: dict[str, Array], factors: Array) -> Array:
        def step(changing: dict[str, Array], factor: Array) -> dict[str, Array]:
            state = copy.copy(first)
            vars(state).update(arrays | changing)
            state.step(factor)
            return {name: getattr(state, name) for name in changing}

        return first.library.fold(step, {name: arrays[name] for name in first.changing}, factors)

    compiled = jax.jit(solve)

    def run() -> Run:
        start = time.perf_counter()
        x = compiled(arrays, factors)["x"].block_until_ready()
        return Run((time.perf_counter() - start) / problem.iterations, 0, np.asarray(x))

    return run
