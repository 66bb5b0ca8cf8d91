"""Time solvers that call the live displays in every iteration, as a ratio to the same loop without.

A cell is timed as a front end sees it, so the first and the last drawing count. Every loop computes
the scalar that the curve shows. It prints a table in Markdown, where "plain again" shows the noise.
Each time is the least of its rounds, since a busy host only ever adds to it.
"""

import argparse
import re
from pathlib import Path

from frontend import Frontend, installed, started
from runners import CELLS
from solver_speed import heading, row

# What goes before the loop, and at the end of its body.
DISPLAYS = {
    "progress": ("bar := display.Progress(iterations)", "bar.Step()"),
    "picture": ("view := display.Live()", "view.Image({iterate})"),
    "curve": ("curves := display.Curves(display.LogY())", 'curves.Add("size", size)'),
}
CHOICES = {name: [name] for name in DISPLAYS} | {"all three": list(DISPLAYS)}


class Solve:
    def __init__(self, kernel: Frontend, name: str, n: int) -> None:
        text = (CELLS / f"{name}.cell").read_text()
        parts = [part.strip() for part in re.split(r"// (?:loop|result)\n", text)]
        self.setup, self.loop, self.iterate = parts
        self.kernel = kernel
        kernel.evaluate(f"""
            n := {n}
            var size *tensor.Tensor
            func load(name string) *tensor.Tensor {{
                tensor.Seed(0)
                if name == "psf" {{
                    return tensor.Rand(n, n).Mul(2 / float64(n*n))
                }}
                return tensor.Rand(n, n)
            }}""")

    def seconds(self, iterations: int, displays: list[str]) -> float:
        self.kernel.evaluate(f"iterations := {iterations}\n{self.setup}")
        before = [DISPLAYS[name][0] for name in displays]
        inside = [DISPLAYS[name][1].format(iterate=self.iterate) for name in displays]
        body = [self.loop.removesuffix("}"), f"size = {self.iterate}.Sum()", *inside, "}"]
        return self.kernel.time_cell("\n".join(before + body))

    def iterations_in(self, seconds: float) -> int:
        self.seconds(3, list(DISPLAYS))  # compiles the kernels
        iterations = 8
        while (took := self.seconds(iterations, [])) < 0.3:
            iterations *= 4
        return round(iterations * seconds / took)


def compare(solve: Solve, seconds: float, rounds: int) -> list[str]:
    iterations = solve.iterations_in(seconds)
    choices: list[list[str]] = [[], [], *CHOICES.values()]
    times = [[solve.seconds(iterations, choice) for choice in choices] for _ in range(rounds)]
    plain, *others = (min(column) for column in zip(*times, strict=True))
    return [f"{plain / iterations * 1e6:.0f}", *(f"{other / plain:.3f}x" for other in others)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solves", nargs="*", default=["tv:512", "tv:4096"])
    parser.add_argument("--seconds", type=float, default=5, help="of each loop")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--binary", type=Path, default=Path(__file__).parents[1] / "bin/gokernel")
    options = parser.parse_args()
    with installed(options.binary), started("gokernel") as kernel:
        print(kernel.evaluate("%device").strip())
        heading("Solver", "plain µs", "plain again", *CHOICES)
        for name, n in (solve.split(":") for solve in options.solves):
            solve = Solve(kernel, name, int(n))
            row(f"{name} {n}", *compare(solve, options.seconds, options.rounds))


if __name__ == "__main__":
    main()
