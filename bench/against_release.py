"""Time two binaries in turns on the workloads of docs/performance.md, to see what a change costs.

Usage: against_release.py OLD NEW [--cpu] [--only WORD...]

It needs the python3 that the other benchmarks need. It exits with 1 if NEW is over 5% worse.
"""

import argparse
import os
import re
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import display_cost
import window_speed
from frontend import Frontend, installed, started
from runners import CELLS
from solver_speed import FORMS, MIB, heading, row

MARGIN = 1.05


@dataclass(frozen=True)
class Workload:
    name: str
    once: str  # runs before the first round
    before: str  # and before each
    timed: str
    result: str  # a tensor that it leaves
    rounds: int
    repeats: int = 1  # within what is timed


def solver(name: str, n: int, iterations: int, rounds: int) -> Workload:
    text = (CELLS / f"{name}.cell").read_text()
    setup, loop, result = (part.strip() for part in re.split(r"// (?:loop|result)\n", text))
    once = f"""n, iterations := {n}, {iterations}
        func load(name string) *tensor.Tensor {{
            tensor.Seed(0)
            if name == "psf" {{ return tensor.Rand(n, n).Mul(2 / float64(n*n)) }}
            return tensor.Rand(n, n)
        }}"""
    return Workload(f"{name} {n}", once, setup, loop, result, rounds, iterations)


def with_displays(n: int, iterations: int, rounds: int) -> Workload:
    plain = solver("tv", n, iterations, rounds)
    before, inside = zip(*display_cost.DISPLAYS.values(), strict=True)
    body = [plain.timed.removesuffix("}"), f"size := {plain.result}.Sum()", *inside, "}"]
    timed = "\n".join([*before, *body]).replace("{iterate}", plain.result)
    name = f"tv {n} with displays"
    return Workload(name, plain.once, plain.before, timed, plain.result, rounds, iterations)


def network(name: str, shape: tuple[int, ...], tf32: bool) -> Workload:
    once = f"""side := {shape[-1]}; nn.AllowTF32({str(tf32).lower()}); tensor.Seed(0)
        {(CELLS / f"{name}.cell").read_text()}
        x, loss := tensor.Rand{shape}, tensor.Zeros()"""
    step = "loss = opt.Step(func() *tensor.Tensor { return nn.MSE(net.Forward(x), x) })"
    return Workload(name + " TF32" * tf32, once, "", f"for range 5 {{ {step} }}", "loss", 5, 5)


def workloads(cpu: bool) -> Iterator[Workload]:
    for name in ("tv", "cg", "fista"):
        if cpu:
            yield solver(name, 2048, 10, 9)
        else:
            yield solver(name, 4096, 100, 7)
            yield from (solver(name + form, 512, 100, 61) for form in FORMS)
    yield with_displays(512, 500 if cpu else 20_000, 5)
    for name, small, large in (
        ("encoder_decoder", (2, 10, 128, 128), (20, 10, 1024, 1024)),
        ("denoiser", (2, 1, 64, 64), (16, 1, 512, 512)),
    ):
        for tf32 in (False,) if cpu else (False, True):
            yield network(name, small if cpu else large, tf32)
    side = 1024 if cpu else 4096
    once = window_speed.SETUP + f"tensor.Seed(0); x := tensor.Rand({side}, {side})"
    for name, (code, _) in window_speed.WORKLOADS.items():
        yield Workload(name, once, "", code, "y", 31)


def run(kernel: Frontend, w: Workload) -> tuple[float, ...]:
    """Return the seconds, the peak and the result's first element."""
    kernel.evaluate(w.before)
    figures = kernel.evaluate(f"""
        gpumem.ResetPeak()
        start := time.Now()
        {w.timed}
        first := {w.result}.Flatten().Slice(tensor.At(0)).Real().Item() // waits for the device
        fmt.Sprintln("", time.Since(start).Seconds()/{w.repeats}, gpumem.Peak(), first)""")
    return tuple(map(float, figures.split()[-3:]))


def in_turns(count: int) -> Iterator[int]:
    """Yield 0 and 1 that many times each. They take turns to go first."""
    for i in range(count):
        yield from (i % 2, 1 - i % 2)


def report(name: str, times: list[list[float]], peaks: tuple[float, float] = (0, 0)) -> bool:
    old, new = map(statistics.median, times)
    sizes = (f"{peak / MIB:.1f}" if peak else "" for peak in peaks)
    row(name, f"{old * 1e3:.4g}", f"{new * 1e3:.4g}", f"{new / old:.3f}", *sizes)
    return new <= old * MARGIN and peaks[1] <= peaks[0] * MARGIN


def compare(kernels: list[Frontend], w: Workload) -> bool:
    for kernel in kernels:
        variables = re.findall(r"^var +(\w+)", kernel.evaluate("%who"), re.MULTILINE)
        kernel.evaluate("%del " + " ".join(variables) if variables else "")
        kernel.evaluate(w.once)
    answers = [run(kernel, w)[2] for kernel in kernels]
    if not abs(answers[1] - answers[0]) <= 1e-3 * abs(answers[0]):
        sys.exit(f"The answers of {w.name} differ: {answers}")
    runs: list[list[tuple[float, ...]]] = [[], []]
    for i in in_turns(w.rounds):
        runs[i].append(run(kernels[i], w))
    old, new = (max(figures[1] for figures in each) for each in runs)
    return report(w.name, [[figures[0] for figures in each] for each in runs], (old, new))


def compare_requests(kernels: list[Frontend]) -> bool:
    good = True
    for name, code in {"trivial cell": "1+1", "cell with a tensor": "t := tensor.Ones(4)"}.items():
        times: list[list[float]] = [[], []]
        for i in in_turns(1001):
            times[i].append(kernels[i].time_cell(code))
        good &= report(name, times)
    return good


def compare_launches(paths: list[str]) -> bool:
    launches: list[list[float]] = [[], []]
    results: list[list[float]] = [[], []]
    for i in in_turns(21):
        os.environ["JUPYTER_PATH"] = paths[i]
        start = time.perf_counter()
        with started("gokernel") as kernel:
            kernel.evaluate("tensor.Ones(1).Add(1).Item()")
            results[i].append(time.perf_counter() - start)
            launches[i].append(kernel.launch_seconds)
    return report("launch", launches) & report("launch to first result", results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, nargs=2)
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--only", nargs="+", default=[""], help="workloads with such a word")
    options = parser.parse_args()
    os.environ["GOKERNEL_DEVICE"] = "cpu" if options.cpu else "cuda"
    heading("Workload", "old ms", "new ms", "new over old", "old peak MiB", "new peak MiB")
    with ExitStack() as stack:
        paths, kernels = [], []
        for binary in options.binaries:
            stack.enter_context(installed(binary.resolve()))
            paths.append(os.environ["JUPYTER_PATH"])
            kernels.append(stack.enter_context(started("gokernel")))
        good = options.only != [""] or compare_requests(kernels) & compare_launches(paths)
        for w in workloads(options.cpu):
            if any(word in w.name for word in options.only):
                good &= compare(kernels, w)
    sys.exit(not good)


if __name__ == "__main__":
    main()
