"""Time plain Go in cells beside CPython, and slices.Sort beside compiled Go.

Usage: scalar_speed.py GOKERNEL_BINARY [PART_OF_A_NAME]

Times are each process's CPU time, and a cell's includes compiling it. The exit status is 1 if a
target is missed.
"""

import platform
import subprocess
import sys
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from frontend import Frontend, installed, started
from scalar_programs import PROGRAMS, Program

REPEATS = 9
SORT_TARGET = 0.5
ELEMENTS = ["int8", "uint16", "int32", "int", "uint64", "float32", "float64", "string"]

# The same source is a cell and a compiled program.
SORTING = """
func cpuSeconds() float64 {
    var usage syscall.Rusage
    syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
    return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func timeSort[E cmp.Ordered](element func(int) E) {
    best, x := 1e9, make([]E, 1<<18)
    for range 3 {
        for i := range x { x[i] = element(i * i % 1000003) }
        runtime.GC()
        start := cpuSeconds()
        slices.Sort(x)
        best = min(best, cpuSeconds()-start)
    }
    fmt.Println(best, x[0], x[1000], x[len(x)/2], slices.IsSorted(x))
}
"""
IMPORTS = 'import ("cmp"; "fmt"; "runtime"; "slices"; "strconv"; "syscall")\n'

Row = tuple[str, float, float, float | None]  # a name, our seconds, theirs, and the target


def cpu_seconds(kernel: Frontend) -> float:
    threads = Path(f"/proc/{kernel.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def beside_cpython(program: Program) -> Row:
    names: dict[str, Any] = {}
    exec("def main():\n" + textwrap.indent(program.python, "    "), names)
    ours, theirs = [], []
    with started("gokernel") as kernel:
        answer, wanted = kernel.evaluate(program.go), str(names["main"]())
        if answer != wanted:
            raise SystemExit(f"{program.name}: the cell gives {answer}, and CPython {wanted}")
        for _ in range(REPEATS):
            start = cpu_seconds(kernel)
            kernel.evaluate(program.go)
            ours.append(cpu_seconds(kernel) - start)
            start = time.process_time()
            names["main"]()
            theirs.append(time.process_time() - start)
    return program.name, min(ours), min(theirs), program.target


def beside_compiled(folder: Path) -> Iterator[Row]:
    calls = "".join(
        "timeSort(strconv.Itoa)\n"
        if element == "string"
        else f"timeSort(func(i int) {element} {{ return {element}(i) }})\n"
        for element in ELEMENTS
    )
    source = folder / "main.go"
    source.write_text(f"package main\n{IMPORTS}{SORTING}\nfunc main() {{\n{calls}}}\n")
    compiled = subprocess.check_output(["go", "run", source], text=True)
    with started("gokernel") as kernel:
        cell = kernel.evaluate(IMPORTS + SORTING + calls)
    for element, *lines in zip(ELEMENTS, cell.splitlines(), compiled.splitlines(), strict=True):
        (ours, answer), (theirs, wanted) = (line.split(" ", 1) for line in lines)
        if answer != wanted:
            raise SystemExit(f"[]{element}: the cell gives {answer}, and go run {wanted}")
        yield f"slices.Sort of []{element}", float(ours), float(theirs), SORT_TARGET


def report(peer: str, rows: Iterator[Row]) -> bool:
    """Print a table, and return whether a target was missed."""
    print(f"{'':<28}{'cell':>10}{peer:>16}{'speed':>9}")
    any_missed = False
    for name, ours, theirs, target in rows:
        missed = target is not None and theirs / ours < target
        verdict = "" if target is None else f"  at least {target:g}x{' MISSED' * missed}"
        times = f"{ours * 1e3:>7.1f} ms{theirs * 1e3:>13.1f} ms"
        print(f"{name:<28}{times}{theirs / ours:>8.2f}x{verdict}", flush=True)
        any_missed |= missed
    return any_missed


def main() -> int:
    if len(sys.argv) not in (2, 3):
        raise SystemExit(__doc__)
    wanted = "".join(sys.argv[2:])
    with installed(sys.argv[1]) as folder:
        rows = (beside_cpython(program) for program in PROGRAMS if wanted in program.name)
        missed = report(f"CPython {platform.python_version()}", rows)
        if wanted in "slices.Sort":
            missed |= report("compiled Go", beside_compiled(folder))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
