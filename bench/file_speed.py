"""Load a large Uint16 stack from each kind of file, beside the Python library that reads it.

Usage: file_speed.py GOKERNEL_BINARY [MIB [hdf5]]

The stack has 256 MiB unless MIB says otherwise. Each file is read from the page cache, by a new
kernel. Times are CPU seconds, of all threads, to get the stack in row-major order. The exit status
is 1 if a load is wrong, or raises the peak resident memory by over 110% of its size plus 64 MiB.

HDF5 is read by child processes, so its rows are by the clock: the best of five turns, in which
the kernel and h5py alternate. With the word hdf5, only those rows are measured.
"""

import os
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import frontend
import h5py
import hdf5plugin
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


HDF5_LAYOUTS: dict[str, dict[str, Any]] = {
    "contiguous": {},
    "chunks": {"chunks": (1, SIDE, SIDE)},
    "bricks": {"chunks": (16, 64, 64)},
    "gzip": {"chunks": (1, 256, SIDE), "compression": 1, "shuffle": True},
    "lzf": {"chunks": (1, 256, SIDE), "compression": "lzf"},
    "zstd": {"chunks": (1, 256, SIDE), **hdf5plugin.Zstd()},
}
SMALL_READS = 1000

TIMED = """
start := time.Now()
f, _ := tensor.Open(path)
var x *tensor.Tensor
for i := range %d { x, _ = %s; _ = i }
f.Close()
seconds := time.Since(start).Seconds()
"""


def race(kernel: frontend.Frontend, row: str, ours: str, peer: Callable[[], Any], n: int) -> bool:
    """Time n reads beside the peer's. Return whether the last ones agree."""
    times, peer_times = [], []
    for _ in range(5):
        kernel.evaluate(TIMED % (n, ours))
        times.append(float(kernel.evaluate("seconds")))
        total = float(kernel.evaluate("x.Slice(tensor.At(-1)).Sum().Item()"))
        kernel.evaluate("%del x")
        kernel.evaluate("%empty_cache")
        peer_times.append(timeit.timeit(peer, number=1))
    right = bool(total == peer()[-1].sum())
    print(
        f"{row:34} time {min(times) / min(peer_times):.2f} of h5py's"
        f" ({1e3 * min(times) / n:.3f} ms and {1e3 * min(peer_times) / n:.3f} ms)",
        "" if right else "WRONG",
        flush=True,
    )
    return right


def hdf5_rows(path: Path, stack: Any) -> bool:
    """Whole stacks, frames of an open file, and small arrays of a file that is not open."""

    def load(name: str) -> Any:
        with h5py.File(path) as f:
            return f[name][()]

    def read_frames(n: int) -> Any:
        with h5py.File(path) as f:
            frames = f["x"]
            for i in range(n):
                frame = frames[i]
        return frame

    def load_each() -> Any:
        return [load(f"g/{i}") for i in range(SMALL_READS)][-1]

    right, read_frame = True, 'f.Read("x", tensor.At(i))'
    frames = stack[:4].reshape(-1, 64, 64)[:SMALL_READS]
    with frontend.started("gokernel") as kernel:
        kernel.evaluate(f"path := `{path}`")
        for name, layout in HDF5_LAYOUTS.items():
            with h5py.File(path, "w") as f:
                f.create_dataset("x", data=stack, **layout)
            right &= race(kernel, f"HDF5, {name}", 'f.Read("x")', partial(load, "x"), 1)
            n = min(len(stack), 32)
            right &= race(kernel, f"2 MiB frames, {name}", read_frame, partial(read_frames, n), n)
        for name in "contiguous", "chunks", "gzip":
            layout = HDF5_LAYOUTS[name] and HDF5_LAYOUTS[name] | {"chunks": (1, 64, 64)}
            with h5py.File(path, "w") as f:
                f.create_dataset("x", data=frames, **layout)
                for i in range(SMALL_READS):
                    f.create_dataset(f"g/{i}", data=frames[i : i + 1], **layout)
            peer = partial(read_frames, SMALL_READS)
            right &= race(kernel, f"8 KiB frames, {name}", read_frame, peer, SMALL_READS)
            ours = 'tensor.Load(path, fmt.Sprint("g/", i))'
            right &= race(kernel, f"8 KiB loads, {name}", ours, load_each, SMALL_READS)
    return right


def main(binary: str, mebibytes: str = "256", only: str = "") -> int:
    frontend.TIMEOUT = 600
    page = np.random.default_rng(0).poisson(100, (SIDE, SIDE)).astype("u2")
    stack = page + np.arange(int(mebibytes) * MIB // page.nbytes, dtype="u2")[:, None, None]
    missed = False
    with frontend.installed(binary) as folder:
        for name, write, read in [] if only else KINDS:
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
        missed |= not hdf5_rows(folder / "stack.h5", stack)
    return int(missed)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3, 4):
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
