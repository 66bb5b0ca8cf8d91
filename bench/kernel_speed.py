"""Time gokernel beside ipykernel, and an old session beside a new one.

Usage: kernel_speed.py GOKERNEL_BINARY

The exit status is 1 if a target is missed.
"""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median

from frontend import Frontend, installed, started
from session_cells import varied

GO, PYTHON = "gokernel", "python3"
LAUNCHES, REQUESTS, SESSION = 11, 301, 2000
MB = 1e6

ONE_TENSOR = "x := tensor.Rand(64, 64)"
HEAP = "var stats runtime.MemStats; runtime.GC(); runtime.ReadMemStats(&stats); stats.HeapAlloc"


@dataclass
class Figure:
    name: str
    detail: str
    value: float
    most: float | None  # the target
    unit: str = "x"

    @property
    def missed(self) -> bool:
        return self.most is not None and self.value > self.most

    def __str__(self) -> str:
        target = "" if self.most is None else f"at most {self.most:g}{self.unit}"
        value, verdict = f"{self.value:.2f}{self.unit}", "MISSED" if self.missed else ""
        return f"{self.name:<44}{self.detail:<24}{value:>10}  {target} {verdict}".rstrip()


def ratio(
    name: str, most: float, ours: Callable[[], float], theirs: Callable[[], float], count: int
) -> Figure:
    """Compare the medians of two timings, taken in turn so that both meet the same load."""
    pairs = [(ours(), theirs()) for _ in range(count)]
    a, b = (median(times) * 1e3 for times in zip(*pairs, strict=True))
    return Figure(name, f"{a:.2f} / {b:.2f} ms", a / b, most)


def launch(name: str) -> float:
    frontend = Frontend(name)
    frontend.close()
    return frontend.launch_seconds


def beside_ipykernel() -> Iterator[Figure]:
    yield ratio("launch to ready", 0.25, lambda: launch(GO), lambda: launch(PYTHON), LAUNCHES)
    with started(GO) as go, started(PYTHON) as python:

        def trivial_cell(name: str) -> Figure:
            return ratio(
                name, 1, lambda: go.time_cell("1+1"), lambda: python.time_cell("1+1"), REQUESTS
            )

        yield trivial_cell("a trivial cell")
        go.evaluate(ONE_TENSOR)
        yield trivial_cell("a trivial cell, while a tensor is live")
        python.evaluate("import math")
        yield ratio(
            "a completion",
            1,
            lambda: go.time_completion("math.Sq"),
            lambda: python.time_completion("math.sq"),
            REQUESTS,
        )


def beside_a_new_session() -> Iterator[Figure]:
    with started(GO) as old, started(GO) as new:
        heap, resident = int(old.evaluate(HEAP)), old.resident_bytes()
        for cell in varied(SESSION):
            old.evaluate(cell)
        heap, resident = int(old.evaluate(HEAP)) - heap, old.resident_bytes() - resident

        def cell_ratio(name: str, code: str) -> Figure:
            return ratio(
                name, 2, lambda: old.time_cell(code), lambda: new.time_cell(code), REQUESTS
            )

        yield cell_ratio("a trivial cell", "1+1")
        yield cell_ratio("a cell that replaces a tensor", ONE_TENSOR)
        yield Figure("growth of the heap", "", heap / MB, 100, " MB")
        yield Figure("growth of resident memory", "", resident / MB, None, " MB")


def main(binary: str) -> int:
    missed = False
    with installed(binary) as folder:
        os.environ["IPYTHONDIR"] = str(folder / "ipython")  # no profile of the user's
        for title, figures in [
            ("gokernel / ipykernel", beside_ipykernel()),
            (f"after {SESSION:,} varied cells / a new session", beside_a_new_session()),
        ]:
            print(title)
            for figure in figures:
                print(" ", figure, flush=True)
                missed |= figure.missed
    return int(missed)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1]))
