"""Measure spilling on one GPU, beside PyTorch's pinned copies. Exit with 1 if a target is missed.

It needs about 20 GiB of host memory, and fills the card.
"""

import argparse
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import torch
from against_release import in_turns, run, solver
from frontend import Frontend, installed, started
from solver_speed import MIB, heading, row

GIB = 1024 * MIB
SIDE = 4096
ARRAY = 4 * SIDE * SIDE
LIMIT = 2 * GIB
EPOCHS = 20

SETUP = f"""
    const n = {SIDE}
    tensor.Seed(0)
    H := tensor.Rand(n, n).Mul(2.0 / (n * n)).RFFT2()
    func blur(x *tensor.Tensor) *tensor.Tensor {{ return x.RFFT2().Mul(H).IRFFT2(n, n) }}
    func descend(x, b *tensor.Tensor) *tensor.Tensor {{
        return x.Sub(blur(blur(x).Sub(b)).Mul(0.5)).Maximum(0)
    }}
    b := tensor.Rand(n, n)"""

SUBSET_STEPS = {
    "pointwise": "x = x.Sub(b.Mul(b.Mul(x).Sub(subset)).Mul(0.5)).Maximum(0)",
    "four FFTs": "x = descend(x, subset)",
}

T = TypeVar("T")
missed: list[str] = []


def report(case: str, figure: str, value: float, most: float = 0, least: float = 0) -> None:
    target = f"at most {most}" if most else f"at least {least}" if least else ""
    row(case, figure, f"{value:.3g}", target)
    if value > (most or value) or value < least:
        missed.append(f"{case}: {figure}")


@dataclass(frozen=True)
class Timing:
    seconds: float
    answer: str
    spilled: int
    fetched: int


def timed(kernel: Frontend, code: str, result: str = "b") -> Timing:
    before = json.loads(kernel.evaluate("%memstat --json"))
    kernel.evaluate(f"""start := time.Now()
        {code}
        answer := {result}.Sum().Item()
        seconds := time.Since(start).Seconds()""")
    after = json.loads(kernel.evaluate("%memstat --json"))
    spilled, fetched = (after[key] - before[key] for key in ("spilled", "fetched"))
    return Timing(float(kernel.evaluate("seconds")), kernel.evaluate("answer"), spilled, fetched)


def free_and_limited(kernel: Frontend, code: str, result: str) -> tuple[Timing, Timing]:
    """Run a cell without the limit and under it, three times each. Give each side's median run.

    Each run under the limit spills into fresh host memory, and not into what the last has left.
    """
    sides = []
    for limit in ("off", LIMIT):
        kernel.evaluate(f"%spill on\n%memlimit {limit}")
        runs = []
        for _ in range(3):
            if limit != "off":
                kernel.evaluate("%empty_cache")
            runs.append(timed(kernel, code, result))
        sides.append(sorted(runs, key=lambda timing: timing.seconds)[1])
    if sides[0].answer != sides[1].answer:
        sys.exit(f"Spilling changed the answer of\n{code}")
    return sides[0], sides[1]


def pinned_rates() -> tuple[float, float]:
    """Return the bytes a second to the host, and back."""
    device = torch.zeros(GIB, dtype=torch.uint8, device="cuda")
    host = torch.zeros(GIB, dtype=torch.uint8, pin_memory=True)

    def rate(to: torch.Tensor, source: torch.Tensor) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        to.copy_(source)
        torch.cuda.synchronize()
        return GIB / (time.perf_counter() - start)

    down = statistics.median(rate(host, device) for _ in range(5))
    return down, statistics.median(rate(device, host) for _ in range(5))


def copies(kernel: Frontend) -> tuple[float, float]:
    """Report the rates of 4 GiB. Return those of CPU() and GPU()."""
    kernel.evaluate(f"x := tensor.Rand({GIB})\nsmall := tensor.Ones(1)")
    steps = {
        "CPU()": "h := x.CPU()",
        "GPU()": "x = h.GPU()",
        "parking": "%reset_gpu --keep",
        "coming back": "x.Slice(tensor.At(0)).Item()",
    }
    times: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(3):
        for name, code in steps.items():
            if name == "parking":
                kernel.evaluate("%del h\n%empty_cache")
            elif name == "coming back":
                kernel.evaluate("small.Sum().Item()")  # opens the context
            times[name].append(kernel.time_cell(code))
    rates = {name: 4 * GIB / statistics.median(each) for name, each in times.items()}
    for name, rate in rates.items():
        report(f"{name} of 4 GiB", "GB/s", rate / 1e9, least=8)
    return rates["CPU()"], rates["GPU()"]


def when_it_fits(kernel: Frontend) -> None:
    for name, n, rounds in (
        ("tv", 512, 301),
        ("cg", 512, 301),
        ("fista", 512, 301),
        ("fista", SIDE, 7),
    ):
        workload = solver(name, n, 100, rounds)
        kernel.evaluate(workload.once)
        times: list[list[float]] = [[], []]
        for i in in_turns(rounds):
            kernel.evaluate(("%spill off", "%spill auto")[i])
            times[i].append(run(kernel, workload)[0])
        off, auto = map(statistics.median, times)
        report(f"{name} {n}, which fits", "time over that with spilling off", auto / off, most=1.02)


def beside_idle_variables(kernel: Frontend) -> None:
    workload = solver("fista", SIDE, 300, 1)
    kernel.evaluate(workload.once)
    empty = min(run(kernel, workload)[0] for _ in range(3))
    kernel.evaluate(f"""%del H b x y
        %empty_cache
        var idle []*tensor.Tensor
        for _, size := range []int64{{{GIB}, {16 * MIB}}} {{
            for gpumem.Available() > size+{16 * MIB} {{
                idle = append(idle, tensor.Ones(int(size/4)))
            }}
        }}""")
    full = min(run(kernel, workload)[0] for _ in range(3))
    if not json.loads(kernel.evaluate("%memstat --json"))["parked"]:
        sys.exit("The idle variables did not fill the card")
    report(
        "FISTA beside idle variables", "time over that on an empty card", full / empty, most=1.02
    )


def history(kernel: Frontend, down: float, pinned: float) -> None:
    for steps in (1, 8):
        code = f"""x := b
            func() {{
                var kept []*tensor.Tensor
                for range {4 * LIMIT // ARRAY} {{
                    for range {steps} {{ x = descend(x, b) }}
                    kept = append(kept, x)
                }}
                x = x.Add(kept[0])
            }}()"""
        free, limited = free_and_limited(kernel, code, "x")
        case = f"A history of 4 times the limit, {steps} steps an iterate"
        for name, rate, most in (("CPU()'s", down, 1.3), ("the pinned", pinned, 0)):
            longer = max(free.seconds, limited.spilled / rate)
            figure = f"time over the longer of arithmetic and copies at {name} rate"
            report(case, figure, limited.seconds / longer, most=most)


def ordered_subsets(kernel: Frontend, up: float, step: str) -> None:
    """The rate is over the whole time, so it is lower where the arithmetic takes longer."""
    update = SUBSET_STEPS[step]
    kernel.evaluate(f"""%spill on
        %memlimit {LIMIT}
        x, subset := b.Add(1), b.Add(2)
        gpumem.ResetPeak()
        {update}
        %del subset""")
    working = int(kernel.evaluate("gpumem.Peak()")) - ARRAY  # all that a step needs but its subset
    for times in (1.5, 3):
        count = int(times * LIMIT / ARRAY)
        kernel.evaluate(f"""var data []*tensor.Tensor
            for range {count} {{ data = append(data, tensor.Rand(n, n)) }}""")
        code = f"for range {EPOCHS} {{ for _, subset := range data {{ {update} }} }}"
        timing = timed(kernel, code, "x")
        least = EPOCHS * (count - (LIMIT - working) // ARRAY) * ARRAY
        case = f"Ordered subsets of {times} times the limit, {step}"
        moved = timing.spilled + timing.fetched
        report(case, "bytes moved over the least", moved / least, most=1.3)
        report(case, "rate over the pinned rate", moved / timing.seconds / up, least=0.7)
        kernel.evaluate("%del data")


def tape(kernel: Frontend, own: tuple[float, float], pinned: tuple[float, float]) -> None:
    code = f"""_, g := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {{
            x := p[0]
            for range {4 * LIMIT // ARRAY} {{ x = blur(x).Sin().Add(b) }}
            return x.Mean()
        }}, b.Add(1))"""
    free, limited = free_and_limited(kernel, code, "g[0]")
    for name, (down, up), most in (("CPU()'s and GPU()'s", own, 1.5), ("the pinned", pinned, 0)):
        both = free.seconds + limited.spilled / down + limited.fetched / up
        figure = f"time over arithmetic plus copies at {name} rates"
        report("A tape of 4 times the limit", figure, limited.seconds / both, most=most)


def beside_a_neighbour(kernel: Frontend) -> None:
    kernel.evaluate("%empty_cache")
    taken = torch.empty(torch.cuda.mem_get_info()[0] - 4 * GIB, dtype=torch.uint8, device="cuda")
    code = f"""x := b
        var kept []*tensor.Tensor
        for range {8 * GIB // ARRAY} {{ x = descend(x, b); kept = append(kept, x) }}"""
    timing = timed(kernel, code, "x")
    report(
        "A cell of 8 GiB, when a neighbour leaves 4", "GiB spilled", timing.spilled / GIB, least=4
    )
    del taken
    torch.cuda.empty_cache()


def in_a_new_kernel(case: Callable[[Frontend], T], setup: str = SETUP) -> T:
    with started("gokernel") as kernel:
        kernel.evaluate(setup)
        return case(kernel)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path(__file__).parents[1] / "bin/gokernel")
    os.environ["GOKERNEL_DEVICE"] = "cuda"
    with installed(parser.parse_args().binary.resolve()):
        down, up = pinned_rates()
        rates = f"{down / 1e9:.1f} GB/s to the host, {up / 1e9:.1f} back"
        print(f"{torch.cuda.get_device_name()}, pinned: {rates}")
        heading("Case", "Figure", "Measured", "Target")
        own = in_a_new_kernel(copies, "")
        in_a_new_kernel(lambda kernel: history(kernel, own[0], down))
        for step in SUBSET_STEPS:
            in_a_new_kernel(partial(ordered_subsets, up=up, step=step))
        in_a_new_kernel(lambda kernel: tape(kernel, own, (down, up)))
        in_a_new_kernel(beside_a_neighbour)
        in_a_new_kernel(beside_idle_variables, "")
        in_a_new_kernel(when_it_fits, "")
    sys.exit("Missed: " + "; ".join(missed) if missed else 0)


if __name__ == "__main__":
    main()
