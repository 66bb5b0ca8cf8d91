"""Open a 20 GiB stack and read one frame, and load a CSV table, beside NumPy and tifffile.

Usage: part_speed.py GOKERNEL_BINARY

The stacks are sparse files, so they take no room. Each time is the best of five, from the page
cache. The exit status is 1 if a result is wrong.
"""

import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import frontend
import numpy as np
import tifffile

SHAPE, FRAME, REPEATS = (2560, 2048, 2048), 2000, 5

TIMED = """
best, total := math.Inf(1), 0.0
for range %d {
    start := time.Now()
    f, err := tensor.Open(`%s`)
    if err != nil { panic(err) }
    x, err := f.Read(""%s)
    if err != nil { panic(err) }
    f.Close()
    best, total = min(best, time.Since(start).Seconds()), x.To(tensor.Float64).Sum().Item()
}
"""


def write_stack(create: Callable[..., Any], path: Path) -> None:
    stack = create(path, shape=SHAPE, dtype="u2")
    stack[FRAME] = np.random.default_rng(0).poisson(100, SHAPE[1:])
    stack.flush()


def write_table(path: Path) -> None:
    np.savetxt(path, np.random.default_rng(0).random((100_000, 10)), delimiter=",")


# A file's name, what writes it, the peer's read, and the indices of ours.
KINDS: list[tuple[str, Callable[[Path], None], Callable[[Path], Any], str]] = [
    (
        "stack.npy",
        partial(write_stack, partial(np.lib.format.open_memmap, mode="w+")),
        lambda path: np.array(np.load(path, "r")[FRAME]),
        f", tensor.At({FRAME})",
    ),
    (
        "stack.tif",
        partial(write_stack, partial(tifffile.memmap, bigtiff=True)),
        partial(tifffile.imread, key=FRAME),
        f", tensor.At({FRAME})",
    ),
    ("table.csv", write_table, partial(np.loadtxt, delimiter=","), ""),
]


def main(binary: str) -> int:
    wrong = False
    with frontend.installed(binary) as folder, frontend.started("gokernel") as kernel:
        for name, write, read, indices in KINDS:
            path = folder / name
            write(path)
            kernel.evaluate(TIMED % (REPEATS, path, indices))
            seconds = float(kernel.evaluate("best"))
            peer = min(timeit.repeat(partial(read, path), number=1, repeat=REPEATS))
            right = np.isclose(float(kernel.evaluate("total")), read(path).sum(), rtol=1e-12)
            path.unlink()
            wrong |= not right
            print(
                f"{name:10} time {seconds / peer:.2f} of the peer's"
                f" ({1e3 * seconds:.1f} ms and {1e3 * peer:.1f} ms)",
                "" if right else "WRONG",
                flush=True,
            )
    return int(wrong)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1]))
