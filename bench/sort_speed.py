"""Sorts, medians and masks, as cells and in eager PyTorch, on one GPU or, with --cpu, the CPU.

Both start from the same data. It checks that their results agree, and prints a table in Markdown.
A peak is what one call adds to the allocated memory, which PyTorch tells only on a GPU.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from frontend import Frontend, installed, parse_options, started
from solver_speed import heading, row

ROUNDS = 3

Twin = Callable[[torch.Tensor], torch.Tensor]

OPERATIONS: dict[str, tuple[str, Twin]] = {
    "Sort": ("x.Sort(-1)", lambda x: x.sort().values),
    "ArgSort": ("x.ArgSort(-1)", lambda x: x.argsort(stable=True)),
    "Median": ("x.Median(-1)", lambda x: x.median(-1).values),
    "MaskedSelect": ("x.MaskedSelect(x > 1)", lambda x: x[x > 1]),
    "Nonzero": ("(x > 1).Nonzero()", lambda x: (x > 1).nonzero()),
}


def workloads(elements: int) -> list[tuple[int, list[str]]]:
    """A row's length, with its operations. PyTorch's median is NumPy's if the length is odd."""
    sorts = [(length, ["Sort", "ArgSort"]) for length in (elements, 1 << 16, 4096, 128, 32)]
    return [*sorts, (25, ["Median"]), (1024, ["MaskedSelect", "Nonzero"])]


def as_cell(kernel: Frontend, code: str, calls: int) -> tuple[float, int]:
    seconds, peak = kernel.evaluate(f"""
        y = nil
        before := gpumem.Allocated()
        gpumem.ResetPeak()
        start := time.Now()
        for range {calls} {{
            y = nil
            y = {code}
        }}
        y.Flatten().Slice(tensor.At(0)).Item() // waits for the device
        fmt.Sprint(time.Since(start).Seconds(), gpumem.Peak()-before)""").split()
    return float(seconds) / calls, int(peak)


def in_pytorch(twin: Twin, x: torch.Tensor, calls: int) -> tuple[float, int]:
    before = torch.cuda.memory_allocated() if x.is_cuda else 0
    if x.is_cuda:
        torch.cuda.synchronize()
        torch.cuda.reset_peak_memory_stats()
    start = time.perf_counter()
    for _ in range(calls - 1):
        twin(x)
    twin(x).flatten()[0].item()
    seconds = (time.perf_counter() - start) / calls
    return seconds, torch.cuda.max_memory_allocated() - before if x.is_cuda else 0


def compare(kernel: Frontend, name: str, x: torch.Tensor) -> None:
    code, twin = OPERATIONS[name]
    label, calls = f"{name}, {x.shape[0]}x{x.shape[1]}", 20 if x.is_cuda else 1
    kernel.evaluate(f'y := {code}\ntensor.Save("y.npy", y)')
    if not np.array_equal(np.load("y.npy"), twin(x).cpu().numpy()):
        sys.exit(f"The results of '{label}' differ")
    rounds = [(as_cell(kernel, code, calls), in_pytorch(twin, x, calls)) for _ in range(ROUNDS)]
    sides = list(zip(*rounds, strict=True))
    ours, theirs = (statistics.median(seconds for seconds, _ in side) for side in sides)
    peaks = (max(peak for _, peak in side) for side in sides)
    times = f"{ours * 1e3:.2f}", f"{theirs * 1e3:.2f}", f"{ours / theirs:.2f}"
    row(label, *times, *(f"{peak / 2**20:.0f}" if peak else "" for peak in peaks))


def main() -> None:
    options = parse_options(argparse.ArgumentParser(description=__doc__))
    elements = 1 << (21 if options.cpu else 24)
    data = torch.randn(elements, device=options.device)
    print("CPU" if options.cpu else torch.cuda.get_device_name(), f"PyTorch {torch.__version__}")
    heading("Float32", "gokernel ms", "eager ms", "ratio", "gokernel MiB", "eager MiB")
    with installed(options.binary.resolve()) as folder:
        os.chdir(folder)
        np.save("data.npy", data.cpu().numpy())
        with started("gokernel") as kernel:
            kernel.evaluate('data := tensor.MustLoad("data.npy")')
            for length, names in workloads(elements):
                size = elements // length * length
                kernel.evaluate(f"x := data.Slice(tensor.Span(0, {size})).Reshape(-1, {length})")
                for name in names:
                    compare(kernel, name, data[:size].reshape(-1, length))


if __name__ == "__main__":
    main()
