"""Factorise matrices as cells and in PyTorch, on one GPU or, with --cpu, smaller on the CPU.

It checks each answer by its defining identities, and prints a table in Markdown. A peak is what a
call allocates beyond its inputs, and an error is the largest relative residual in the batch.
"""

import argparse
import functools
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from frontend import Frontend, installed, parse_options, started
from solver_speed import heading, row
from torch import Tensor, linalg

ROUNDS, ROUND_SECONDS = 3, 0.05
KIB = 1024

# The Go that sets `results`, and PyTorch's form.
METHODS: dict[str, tuple[str, Callable[[Tensor, Tensor], Any]]] = {
    "SVD": (
        "u, s, vh := a.SVD(); results = T{u, s, vh}",
        lambda a, _: linalg.svd(a, full_matrices=False),
    ),
    "Eigh": ("w, v := a.Eigh(); results = T{w, v}", lambda a, _: linalg.eigh(a)),
    "QR": ("q, r := a.QR(); results = T{q, r}", lambda a, _: linalg.qr(a)),
    "Cholesky": ("results = T{a.Cholesky()}", lambda a, _: [linalg.cholesky(a)]),
    "Solve": ("results = T{a.Solve(b)}", lambda a, b: [linalg.solve(a, b)]),
    "Lstsq": ("results = T{a.Lstsq(b)}", lambda a, b: [linalg.lstsq(a, b, driver="gels")[0]]),
}


def problem(method: str, shape: tuple[int, ...], dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Give Gaussian matrices. Those of systems are shifted to be well conditioned."""
    m, n = shape[-2:]
    a = torch.randn(shape, dtype=dtype) / m**0.5
    if method in ("Eigh", "Cholesky"):
        a = (a + a.mH) / 2
    if method in ("Cholesky", "Solve", "Lstsq"):
        a = a + 4 * torch.eye(m, n)
    return a, torch.randn(*shape[:-1], 1, dtype=dtype)


def error(method: str, a: Tensor, b: Tensor, results: list[Tensor]) -> float:
    a, b, *x = (t.to(torch.promote_types(a.dtype, torch.float64)) for t in (a, b, *results))
    eye = torch.eye(a.shape[-1])
    match method:
        case "SVD":
            pairs = [(x[0] * x[1].unsqueeze(-2) @ x[2], a), (x[0].mH @ x[0], eye)]
        case "Eigh":
            pairs = [(x[1] * x[0].unsqueeze(-2) @ x[1].mH, a), (x[1].mH @ x[1], eye)]
        case "QR":
            pairs = [(x[0] @ x[1].triu(), a), (x[0].mH @ x[0], eye)]
        case "Cholesky":
            pairs = [(x[0].tril() @ x[0].mH, a)]
        case "Lstsq":
            pairs = [(a.mH @ (a @ x[0]), a.mH @ b)]
        case _:
            pairs = [(a @ x[0], b)]
    residuals = [linalg.matrix_norm(got - want) / linalg.matrix_norm(want) for got, want in pairs]
    return float(torch.stack(residuals).max())


def as_cell(kernel: Frontend, code: str, calls: int) -> tuple[float, int]:
    """Give the seconds of a call, and its peak."""
    seconds, peak = kernel.evaluate(f"""
        results = nil
        before, start := gpumem.Allocated(), time.Now()
        gpumem.ResetPeak()
        for range {calls} {{
            results = nil
            {code}
        }}
        peak := gpumem.Peak() - before
        results[0].Flatten().Slice(tensor.At(0)).Real().Item() // waits for the device
        fmt.Sprint(time.Since(start).Seconds(), peak)""").split()
    return float(seconds) / calls, int(peak)


def in_pytorch(call: Callable[[], Any], gpu: bool, calls: int) -> tuple[float, int]:
    before = torch.cuda.memory_allocated() if gpu else 0
    if gpu:
        torch.cuda.synchronize()
        torch.cuda.reset_peak_memory_stats()
    start = time.perf_counter()
    for _ in range(calls - 1):
        call()
    first = call()[0]
    first[(0,) * first.ndim].item()
    seconds = (time.perf_counter() - start) / calls
    return seconds, torch.cuda.max_memory_allocated() - before if gpu else 0


def compare(kernel: Frontend, method: str, shape: tuple[int, ...], dtype: torch.dtype) -> bool:
    """Print one row, and report whether the answer is right."""
    code, twin = METHODS[method]
    a, b = problem(method, shape, dtype)
    np.savez("inputs.npz", a=a.numpy(force=True), b=b.numpy(force=True))
    kernel.evaluate(
        'a, b := tensor.MustLoad("inputs.npz", "a"), tensor.MustLoad("inputs.npz", "b")'
    )
    as_cell(kernel, code, 1)
    kernel.evaluate('for i, x := range results { tensor.Save(fmt.Sprint(i, ".npy"), x) }')
    theirs = list(twin(a, b))
    ours = [torch.tensor(np.load(f"{i}.npy")) for i in range(len(theirs))]
    errors = [error(method, a, b, results) for results in (ours, theirs)]
    name = (method, "x".join(map(str, shape)))
    if not errors[0] <= max(3 * errors[1], 100 * torch.finfo(dtype).eps):
        row(*name, f"WRONG: the error is {errors[0]:.1e}, and PyTorch's {errors[1]:.1e}")
        return False

    sides = [
        functools.partial(as_cell, kernel, code),
        functools.partial(in_pytorch, lambda: twin(a, b), a.is_cuda),
    ]
    calls = [max(int(ROUND_SECONDS / side(1)[0]), 1) for side in sides]
    rounds = [[side(n) for side, n in zip(sides, calls, strict=True)] for _ in range(ROUNDS)]
    (seconds, peak), (their_seconds, their_peak) = map(min, zip(*rounds, strict=True))
    row(
        *(*name, f"{seconds * 1e3:.3f}", f"{their_seconds * 1e3:.3f}"),
        f"{seconds / their_seconds:.2f}",
        *(f"{peak / KIB:.1f}", f"{their_peak / KIB:.1f}" if their_peak else ""),
        *(f"{e:.0e}" for e in errors),
    )
    return True


def survives(kernel: Frontend, method: str, shape: tuple[int, ...], dtype: torch.dtype) -> bool:
    """Compare, and let the other rows go on after a failure."""
    try:
        return compare(kernel, method, shape, dtype)
    except RuntimeError as failure:
        row(method, "x".join(map(str, shape)), f"FAILED: {failure}")
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    parser.add_argument(
        "--type", default="float32", choices=["float32", "float64", "complex64", "complex128"]
    )
    options = parse_options(parser)
    torch.set_default_device(options.device)
    torch.manual_seed(1)
    side = 256 if options.cpu else 2048
    shapes = [(side, side), (4096, 8, 8), (32, side // 16, side // 16), (8 * side, 64)]
    model = "CPU" if options.cpu else torch.cuda.get_device_name()
    print(model, f"PyTorch {torch.__version__}", options.type)
    heading(
        *("Method", "Input", "gokernel ms", "PyTorch ms", "ratio"),
        *("peak KiB", "PyTorch's peak KiB", "error", "PyTorch's error"),
    )
    with installed(options.binary.resolve()) as folder:
        os.chdir(folder)
        with started("gokernel") as kernel:
            kernel.evaluate("type T = []*tensor.Tensor\nvar results T")
            right = [
                survives(kernel, method, shape, getattr(torch, options.type))
                for method in options.methods
                for shape in shapes
                if shape[-2] == shape[-1] or method in ("SVD", "QR", "Lstsq")
            ]
    sys.exit(0 if all(right) else "Some answers are wrong.")


if __name__ == "__main__":
    main()
