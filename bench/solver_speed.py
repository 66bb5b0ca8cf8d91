"""Run the solvers as cells and in PyTorch on one GPU or, with --cpu, beside NumPy.

It checks that the answers agree, and prints tables in Markdown.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from frontend import Frontend, installed, started
from runners import Problem, Run, Runner, as_cell, in_numpy, in_pytorch
from twins import SOLVERS

ROUNDS, MANY_ROUNDS = 5, 31
FORMS = ("", "_struct", "_closure")  # of each solver's cell
MIB = 1 << 20
TOLERANCE = 1e-3  # of the relative L2 difference, after every iteration has added its rounding


def make_problem(folder: Path, n: int, iterations: int) -> Problem:
    random = np.random.default_rng(0)
    np.save(folder / "f.npy", random.random((n, n), dtype=np.float32))
    np.save(folder / "psf.npy", random.random((n, n), dtype=np.float32) * (2 / n**2))
    return Problem(folder, n, iterations)


def race(runners: list[Runner], n: int) -> list[Run]:
    """Run each once to warm it up, then in turns. Return the runs of median time."""
    warm = [runner() for runner in runners]
    for other in warm[1:]:
        difference = np.linalg.norm(other.result - warm[0].result) / np.linalg.norm(other.result)
        if not difference < TOLERANCE:
            sys.exit(f"The answers differ by {difference:.2g}.")
    # A run on small arrays lasts milliseconds, and varies by half.
    count = ROUNDS if n > 1024 else MANY_ROUNDS
    rounds = [[runner() for runner in runners] for _ in range(count)]
    return [
        sorted(runs, key=lambda run: run.seconds)[count // 2] for runs in zip(*rounds, strict=True)
    ]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def copy_bandwidth() -> float:
    import torch

    source = torch.ones(1 << 28, device="cuda")
    target = source.clone()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(20):
        target.copy_(source)
    torch.cuda.synchronize()
    return float(20 * 2 * source.nbytes / (time.perf_counter() - start))


def on_gpu(kernel: Frontend, folder: Path, sizes: list[int]) -> None:
    import torch

    bandwidth = copy_bandwidth()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, ", end="")
    print(f"copies at {bandwidth / 1e12:.2f} TB/s")
    heading(
        *("Solver", "gokernel µs", "eager µs", "compile µs", "floor µs"),
        *("over eager", "over compile", "peak MiB", "eager's peak MiB"),
    )
    for n in sizes:
        problem = make_problem(folder, n, 100)
        for name, solver in SOLVERS.items():
            twins = [in_pytorch(solver, problem, compiled) for compiled in (False, True)]
            ours, eager, compiled = race([as_cell(kernel, name, problem), *twins], n)
            times = [ours.seconds, eager.seconds, compiled.seconds]
            row(
                f"{name} {n}",
                *(f"{t * 1e6:.0f}" for t in [*times, solver.passes * 4 * n * n / bandwidth]),
                *(f"{t / ours.seconds:.2f}x" for t in times[1:]),
                *(f"{run.peak / MIB:.0f}" for run in (ours, eager)),
            )
    heading("Solver", "variables µs", "in a struct", "in a closure")
    for n in sizes:
        problem = make_problem(folder, n, 100)
        for name in SOLVERS:
            plain, *others = race([as_cell(kernel, name + form, problem) for form in FORMS], n)
            ratios = (f"{other.seconds / plain.seconds:.2f}x" for other in others)
            row(f"{name} {n}", f"{plain.seconds * 1e6:.0f}", *ratios)


def on_cpu(kernel: Frontend, folder: Path) -> None:
    print(kernel.evaluate("%device cpu").strip(), f"NumPy {np.__version__}")
    heading("Solver", "gokernel ms", "NumPy ms", "over NumPy")
    problem = make_problem(folder, 2048, 10)
    for name, solver in SOLVERS.items():
        ours, theirs = race([as_cell(kernel, name, problem), in_numpy(solver, problem)], problem.n)
        times = (f"{run.seconds * 1e3:.1f}" for run in (ours, theirs))
        row(f"{name} 2048", *times, f"{theirs.seconds / ours.seconds:.2f}x")


PYTORCH_START = """
import os, torch
torch.ones(1, device="cuda").add(1).item()
print(os.getpid(), flush=True)
input()
"""


def listed_mib(pid: int) -> str:
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    rows = subprocess.check_output(query, text=True).splitlines()
    return dict(row.split(", ") for row in rows).get(str(pid), "unknown")


def first_result() -> None:
    """Time a new process up to its first result, and read its footprint with one small tensor."""
    heading("Process", "launch to first result, s", "in nvidia-smi, MiB")
    times = []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        with started("gokernel") as kernel:
            kernel.evaluate("x := tensor.Ones(1).Add(1); x.Item()")
            times.append(time.perf_counter() - start)
            footprint = listed_mib(kernel.pid)
    row("gokernel, empty kernel cache", f"{times[0]:.2f}", footprint)
    row("gokernel", f"{statistics.median(times[1:]):.2f}", footprint)
    start = time.perf_counter()
    command = [sys.executable, "-c", PYTORCH_START]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        assert python.stdout is not None
        pid = int(python.stdout.readline())
        row("Python with PyTorch", f"{time.perf_counter() - start:.2f}", listed_mib(pid))
        python.communicate(b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--binary", type=Path, default=Path(__file__).parents[1] / "bin/gokernel")
    parser.add_argument("--sizes", type=int, nargs="+", default=[4096, 512], help="on a GPU")
    options = parser.parse_args()
    with installed(options.binary) as folder:
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        os.environ["GOKERNEL_DEVICE"] = "cpu"
        if not options.cpu:
            # jupyter_client's first launch is slow whatever the kernel. This one loads no CUDA.
            with started("gokernel"):
                pass
            os.environ["GOKERNEL_DEVICE"] = "cuda"
            first_result()
            print()
        with started("gokernel") as kernel:
            if options.cpu:
                on_cpu(kernel, folder)
            else:
                on_gpu(kernel, folder, options.sizes)


if __name__ == "__main__":
    main()
