"""Save and load a session beside NumPy, and find what %session auto costs a solve.

Times are wall-clock medians, and files are read from the page cache. A session is on the disk when
its save ends. np.savez does not wait for that, so it is also timed with an fsync. The exit status
is 1 if a result is wrong or a target is missed.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import frontend
import numpy as np

MIB = 1 << 20
ARRAYS = 16
SUMS = "total := 0.0\nfor _, x := range xs { total += x.Sum().Item() }\ntotal"

# The data stay as they are, and x changes.
PROBLEM = "b := tensor.Rand({side}, {side})\nx := b"
SOLVE = """
x = b
for range {iterations} {{
    x = x.Mul(0.9).Add(x.RFFT2().IRFFT2({side}, {side}).Sub(b).Mul(0.05)).Add(b.Mul(0.1))
}}"""


def peak_resident(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


def sync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def time_session(path: Path, elements: int) -> dict[str, float]:
    with frontend.started("gokernel") as kernel:
        kernel.evaluate("var xs []*tensor.Tensor")
        kernel.evaluate(f"for range {ARRAYS} {{ xs = append(xs, tensor.Rand({elements})) }}")
        total, before = kernel.evaluate(SUMS), peak_resident(kernel.pid)
        figures = {"save": kernel.time_cell(f"%session save {path}")}
        figures["memory"] = peak_resident(kernel.pid) - before
        figures["again"] = kernel.time_cell(f"%session save {path}")
    with frontend.started("gokernel") as kernel:
        kernel.evaluate("tensor.Ones(1).Item()")
        figures["load"] = kernel.time_cell(f"%session load {path}")
        if kernel.evaluate(SUMS) != total:
            sys.exit("the tensors that were loaded are not those that were saved")
    return figures


def time_numpy(session: Path, path: Path) -> dict[str, float]:
    with np.load(session) as file:
        arrays = [file[name[:-4]] for name in file.zip.namelist() if name.endswith(".npy")]
    session.unlink()
    start = time.perf_counter()
    np.savez(path, *arrays)
    figures = {"savez": time.perf_counter() - start}
    sync(path)
    figures["synced"] = time.perf_counter() - start
    arrays.clear()
    start = time.perf_counter()
    with np.load(path) as file:
        arrays.extend(file[name] for name in file)
    figures["np.load"] = time.perf_counter() - start
    path.unlink()
    return figures


def compare_with_numpy(folder: Path, mebibytes: int, rounds: int) -> bool:
    runs = defaultdict(list)
    for _ in range(rounds):
        figures = time_session(folder / "session", mebibytes * MIB // ARRAYS // 4)
        for name, value in (figures | time_numpy(folder / "session", folder / "a.npz")).items():
            runs[name].append(value)
    m = {name: statistics.median(values) for name, values in runs.items()}
    print(f"{mebibytes} MiB in {ARRAYS} arrays; the target is 1.5 times NumPy's time")
    for name, ours, theirs in [
        ("save", m["save"], m["savez"]),
        ("save, beside savez and fsync", m["save"], m["synced"]),
        ("load", m["load"], m["np.load"]),
        ("save and load", m["save"] + m["load"], m["savez"] + m["np.load"]),
    ]:
        print(f"  {name:29} {ours:6.2f} s, NumPy {theirs:6.2f} s: {ours / theirs:.2f}")
    print(f"  a second save takes {m['again'] * 1000:.0f} ms")
    print(f"  saving raises the peak host memory by {m['memory'] / MIB:.0f} MiB", flush=True)
    return m["save"] <= 1.5 * m["savez"] and m["load"] <= 1.5 * m["np.load"]


def measure_auto(folder: Path, side: int, seconds: float, rounds: int) -> bool:
    """The interval is far too short, so it is the kernel's stretching that bounds the cost."""
    with frontend.started("gokernel") as kernel:
        kernel.evaluate(PROBLEM.format(side=side))
        iterations = 1
        while (took := kernel.time_cell(SOLVE.format(side=side, iterations=iterations))) < 1:
            iterations *= 2
        solve = SOLVE.format(side=side, iterations=int(iterations * seconds / took))
        plain, saving = [], []
        for _ in range(rounds):
            kernel.evaluate("%session auto off")
            plain.append(kernel.time_cell(solve))
            kernel.evaluate(f"%session auto {folder / 'auto'} 100ms")
            saving.append(kernel.time_cell(solve))
        setting = kernel.evaluate("%session")
    cost = statistics.median(saving) / statistics.median(plain) - 1
    print(f"A solve of {side} x {side}, with the save after its cell; the target is under 2%")
    for name, times in ("without auto", plain), ("with auto", saving):
        print(f"  {name:13}", ", ".join(f"{t:.2f} s" for t in times))
    print(f"  auto adds {cost:.1%}. {setting.strip()}")
    return cost < 0.02


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=4096, help="the size of the session")
    parser.add_argument("--side", type=int, default=2048, help="of the solve's image")
    parser.add_argument("--seconds", type=float, default=15, help="of each solve")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="on the disk to measure")
    options = frontend.parse_options(parser)
    frontend.TIMEOUT = 600
    with (
        frontend.installed(options.binary.resolve()),
        tempfile.TemporaryDirectory(dir=options.folder) as name,
    ):
        fast = compare_with_numpy(Path(name), options.mib, options.rounds)
        cheap = measure_auto(Path(name), options.side, options.seconds, options.rounds)
    return int(not (fast and cheap))


if __name__ == "__main__":
    sys.exit(main())
