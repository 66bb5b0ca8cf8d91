"""Load a large Uint16 stack from each kind of file, beside NumPy, SciPy, tifffile and PyTorch.

Usage: file_speed.py GOKERNEL_BINARY [MIB]

The stack has 256 MiB unless MIB says otherwise. Each file is read from the page cache, by a new
kernel. Times are CPU seconds, of all threads, to get the stack in row-major order. The exit status
is 1 if a load is wrong, or raises the peak resident memory by over 110% of its size plus 64 MiB.
"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import frontend
import numpy as np
import tifffile
import torch
from scipy.io import loadmat, savemat

MIB = 1 << 20
SIDE = 1024

# A file's name, what writes it, and what reads it.
KINDS: list[tuple[str, Callable[[Path, Any], object], Callable[[Path], Any]]] = [
    ("stack.npy", np.save, np.load),
    ("stack.npz", np.savez, lambda path: np.load(path)["arr_0"]),
    ("deflated.npz", np.savez_compressed, lambda path: np.load(path)["arr_0"]),
    ("stack.mat", lambda path, x: savemat(path, {"x": x}), lambda path: loadmat(path)["x"]),
    ("stack.pt", lambda path, x: torch.save(torch.from_numpy(x), path), torch.load),
    ("imagej.tif", partial(tifffile.imwrite, imagej=True, byteorder=">"), tifffile.imread),
    (
        "deflated.tif",
        partial(tifffile.imwrite, compression="zlib", compressionargs={"level": 1}, predictor=True),
        tifffile.imread,
    ),
]


def peak_resident(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def load_in_kernel(path: Path) -> tuple[float, int, float]:
    """Return the CPU time, the growth of peak resident memory, and the sum of the last page."""
    with frontend.started("gokernel") as kernel:
        kernel.evaluate("tensor.Ones(1).Item()")
        start, before = cpu_seconds(kernel.pid), peak_resident(kernel.pid)
        kernel.evaluate(f"x, err := tensor.Load(`{path}`); if err != nil {{ panic(err) }}")
        seconds, growth = cpu_seconds(kernel.pid) - start, peak_resident(kernel.pid) - before
        return seconds, growth, float(kernel.evaluate("x.Slice(tensor.At(-1)).Sum().Item()"))


def main(binary: str, mebibytes: str = "256") -> int:
    frontend.TIMEOUT = 600
    page = np.random.default_rng(0).poisson(100, (SIDE, SIDE)).astype("u2")
    stack = page + np.arange(int(mebibytes) * MIB // page.nbytes, dtype="u2")[:, None, None]
    missed = False
    with frontend.installed(binary) as folder:
        for name, write, read in KINDS:
            path = folder / name
            write(path, stack)
            seconds, growth, total = load_in_kernel(path)
            start = time.process_time()
            np.ascontiguousarray(read(path))
            peer = time.process_time() - start
            path.unlink()
            right = total == stack[-1].sum()
            missed |= not right or growth > 1.1 * stack.nbytes + 64 * MIB
            print(
                f"{name:13} peak memory {growth / stack.nbytes:.3f} of its size,"
                f" time {seconds / peer:.2f} of the peer's ({seconds:.2f} s and {peer:.2f} s)",
                "" if right else "WRONG",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
