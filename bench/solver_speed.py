"""Run the solvers as cells, in PyTorch and in JAX, on one GPU or, with --cpu, smaller on the CPU.

It checks that the answers agree, and prints tables in Markdown. A speed is the peer's time over
gokernel's, so above 1 is ahead.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from frontend import Frontend, installed, parse_options, started
from problems import in_single_precision
from runners import CELLS, Problem, Run, Runner, as_cell, in_jax, in_pytorch
from twins import SOLVERS

ROUNDS, MANY_ROUNDS = 5, 31
FORMS = ("", "_struct", "_closure")  # of a solver's cell
PEERS = ("eager", "compile", "jax")
MIB = 1 << 20
TOLERANCE = 1e-3  # of the relative L2 difference, after every iteration has added its rounding


@dataclass(frozen=True)
class Case:
    solver: str
    n: int  # the side on a GPU, and four times that on the CPU
    iterations: int = 100
    # A run on small arrays lasts milliseconds, and varies by half, so it gets many rounds.
    rounds: int = ROUNDS
    in_mean: bool = True

    def __str__(self) -> str:
        return f"{self.solver} {self.n}"


CASES = [
    *(Case(solver, 4096) for solver in ("tv", "cg", "fista")),
    *(Case(solver, 512, rounds=MANY_ROUNDS) for solver in ("tv", "cg", "fista")),
    Case("diffusion", 4096, 50),
    Case("diffusion", 256, 50, MANY_ROUNDS),
    Case("bilateral", 2048, 10),
    Case("sense", 320, 30, MANY_ROUNDS),
    Case("epie", 512, 5),
    Case("multislice", 1024, 4),
    Case("projection", 512, 20),
    Case("ista", 4096, in_mean=False),
]


def make_problem(folder: Path, case: Case) -> Problem:
    for name, array in in_single_precision(SOLVERS[case.solver].data, case.n).items():
        np.save(folder / f"{name}.npy", array)
    return Problem(folder, case.n, case.iterations)


def race(runners: list[Runner], case: Case) -> list[Run]:
    """Run each once to warm it up, then in turns. Return the runs of median time."""
    warm = [runner() for runner in runners]
    for other in warm[1:]:
        difference = np.linalg.norm(other.result - warm[0].result) / np.linalg.norm(other.result)
        if not difference < TOLERANCE:
            sys.exit(f"The answers of {case} differ by {difference:.2g}.")
    rounds = [[replace(runner(), result=None) for runner in runners] for _ in range(case.rounds)]
    by_runner = zip(*rounds, strict=True)
    return [sorted(runs, key=lambda run: run.seconds)[case.rounds // 2] for runs in by_runner]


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


def twins(case: Case, problem: Problem, peers: list[str], device: str) -> dict[str, Runner]:
    solver = SOLVERS[case.solver]
    return {
        peer: in_jax(solver, problem, device)
        if peer == "jax"
        else in_pytorch(solver, problem, device, compiled=peer == "compile")
        for peer in peers
        if peer != "compile" or solver.compiles
    }


def against_peers(
    kernel: Frontend, folder: Path, cases: list[Case], peers: list[str], device: str
) -> None:
    import torch

    print(kernel.evaluate("%device").strip(), f"PyTorch {torch.__version__}", sep="\n")
    bandwidth = copy_bandwidth() if device == "cuda" else 0
    if bandwidth:
        print(f"Copies run at {bandwidth / 1e12:.2f} TB/s")
    heading(
        *("Solver", "gokernel µs", *(f"{peer} µs" for peer in peers), "floor µs"),
        *("speed over the fastest", "peak MiB", "PyTorch's lower peak MiB", "first run s"),
    )
    speeds = []
    for case in cases:
        problem = make_problem(folder, case)
        others = twins(case, problem, peers, device)
        if not others:
            continue
        cell = as_cell(kernel, case.solver, problem)
        first_run = cell().seconds * case.iterations  # which compiles its kernels
        ours, *runs = race([cell, *others.values()], case)
        seconds = {peer: run.seconds for peer, run in zip(others, runs, strict=True)}
        floor = bandwidth and SOLVERS[case.solver].passes * 4 * case.n**2 / bandwidth
        times = [ours.seconds, *(seconds.get(peer, 0) for peer in peers), floor]
        peaks = [ours.peak, min((run.peak for run in runs if run.peak), default=0)]
        speed = min(seconds.values()) / ours.seconds
        speeds += [speed] * case.in_mean
        row(
            case,
            *(f"{t * 1e6:.0f}" if t else "" for t in times),
            f"{speed:.2f}x",
            *(f"{peak / MIB:.1f}" if peak else "" for peak in peaks),
            f"{first_run:.1f}",
        )
    if speeds:
        mean = statistics.geometric_mean(speeds)
        left_out = "".join(f", without {case}" for case in cases if not case.in_mean)
        print(f"\nOf {len(speeds)} rows{left_out}: ", end="")
        print(f"geometric mean {mean:.2f}x, least {min(speeds):.2f}x")


def against_forms(kernel: Frontend, folder: Path, cases: list[Case]) -> None:
    cases = [case for case in cases if (CELLS / f"{case.solver}{FORMS[1]}.cell").exists()]
    if cases:
        heading("Solver", "variables µs", "in a struct", "in a closure")
    for case in cases:
        problem = make_problem(folder, case)
        forms = [as_cell(kernel, case.solver + form, problem) for form in FORMS]
        plain, *others = race(forms, case)
        ratios = (f"{other.seconds / plain.seconds:.2f}x" for other in others)
        row(case, f"{plain.seconds * 1e6:.0f}", *ratios)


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
    # jupyter_client's first launch is slow whatever the kernel. This one loads no CUDA.
    os.environ["GOKERNEL_DEVICE"] = "cpu"
    with started("gokernel"):
        pass
    os.environ["GOKERNEL_DEVICE"] = "cuda"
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
    parser.add_argument("--only", nargs="+", metavar="ROW", help='such as epie, or "tv 512"')
    parser.add_argument("--peers", nargs="+", choices=PEERS, help="all, or with --cpu eager")
    options = parse_options(parser)
    cases = [replace(case, n=case.n // 4) for case in CASES] if options.cpu else CASES
    if options.only:
        names = {name for case in cases for name in (case.solver, str(case))}
        if unknown := set(options.only) - names:
            parser.error(f"there is no row {min(unknown)!r} among {', '.join(map(str, cases))}")
        cases = [case for case in cases if {case.solver, str(case)} & set(options.only)]
    peers = options.peers or (["eager"] if options.cpu else list(PEERS))
    # PyTorch's idle threads would otherwise spin for 200 ms, into the cell's turn.
    os.environ.setdefault("KMP_BLOCKTIME", "5")
    with installed(options.binary) as folder:
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        if not options.cpu and not options.only:
            first_result()
            print()
        with started("gokernel") as kernel:
            against_peers(kernel, folder, cases, peers, options.device)
            if not options.cpu:
                against_forms(kernel, folder, cases)


if __name__ == "__main__":
    main()
