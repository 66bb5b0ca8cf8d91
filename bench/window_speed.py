"""Rearrange large arrays, as cells and in eager PyTorch, on one GPU or, with --cpu, the CPU.

Both start from the same data. It checks that their results agree, and prints a table in Markdown.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from frontend import Frontend, installed, parse_options, started
from solver_speed import heading, row

ROUNDS, REPEATS, COUNT, WINDOW = 5, 10, 64, 64

Twin = Callable[[torch.Tensor], torch.Tensor]


def update_windows(x: torch.Tensor) -> torch.Tensor:
    y = x + 1
    for i in range(COUNT):
        window = np.s_[i : i + WINDOW, 3 * i : 3 * i + WINDOW]
        y[window] = torch.fft.fft2(y[window], norm="ortho").abs()
    return y


def differentiate_windows(x: torch.Tensor) -> torch.Tensor:
    x = x.detach().requires_grad_()
    losses = [x[i : i + WINDOW, 3 * i : 3 * i + WINDOW].square().sum() for i in range(COUNT)]
    return torch.autograd.grad(losses, x)[0]


SETUP = f"""
    const count, w = {COUNT}, {WINDOW}
    func at(i int) []tensor.Index {{
        return []tensor.Index{{tensor.Span(i, i+w), tensor.Span(3*i, 3*i+w)}}
    }}
    var y *tensor.Tensor
    """

WORKLOADS: dict[str, tuple[str, Twin]] = {
    "update windows": (
        """y = x.Add(1)
        for i := range count {
            y = y.WithSlice(y.Slice(at(i)...).FFT2(tensor.NormOrtho).Abs(), at(i)...)
        }""",
        update_windows,
    ),
    "differentiate windows": (
        """_, g := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
            loss := tensor.Zeros()
            for i := range count { loss = loss.Add(p[0].Slice(at(i)...).Square().Sum()) }
            return loss
        }, x)
        y = g[0]""",
        differentiate_windows,
    ),
    "stack 8": (
        "y = tensor.Stack(0, x, x, x, x, x, x, x, x)",
        lambda x: torch.stack([x] * 8),
    ),
    "copy": ("y = x.Add(1)", lambda x: x + 1),
    "transpose": ("y = x.Transpose(0, 1)", lambda x: x.T.contiguous()),
    "RFFT on axis 0": ("y = x.RFFT(tensor.FFTAxes(0))", lambda x: torch.fft.rfft(x, dim=0)),
    "RFFT on axis 1": ("y = x.RFFT()", torch.fft.rfft),
    "CumSum on axis 0": ("y = x.CumSum(0)", lambda x: x.cumsum(0)),
    "CumSum on axis 1": ("y = x.CumSum(1)", lambda x: x.cumsum(1)),
}


def compare(kernel: Frontend, name: str, x: torch.Tensor) -> None:
    code, twin = WORKLOADS[name]
    ours, theirs = [], []
    for _ in range(1 + ROUNDS):
        seconds = kernel.evaluate(f"""
            start := time.Now()
            for range {REPEATS} {{
                {code}
            }}
            y.Flatten().Slice(tensor.At(0)).Real().Item() // waits for the device
            time.Since(start).Seconds()""")
        start = time.perf_counter()
        for _ in range(REPEATS):
            want = twin(x)
        want[(0,) * want.ndim].item()
        theirs.append((time.perf_counter() - start) / REPEATS)
        ours.append(float(seconds) / REPEATS)
    kernel.evaluate('tensor.Save("y.npy", y)')
    if not np.allclose(np.load("y.npy"), want.cpu().numpy(), 1e-3, 1e-2):
        sys.exit(f"The results of '{name}' differ")
    times = [statistics.median(runs[1:]) for runs in (ours, theirs)]
    row(name, *(f"{seconds * 1e3:.3f}" for seconds in times), f"{times[0] / times[1]:.2f}")


def main() -> None:
    options = parse_options(argparse.ArgumentParser(description=__doc__))
    side = 1024 if options.cpu else 8192
    x = torch.rand(side, side, device=options.device)
    print("CPU" if options.cpu else torch.cuda.get_device_name(), f"PyTorch {torch.__version__}")
    heading(f"Workload, {side}x{side}", "gokernel ms", "eager ms", "ratio")
    with installed(options.binary.resolve()) as folder:
        os.chdir(folder)
        np.save("x.npy", x.cpu().numpy())
        with started("gokernel") as kernel:
            kernel.evaluate(SETUP + 'x, _ := tensor.Load("x.npy")')
            for name in WORKLOADS:
                compare(kernel, name, x)


if __name__ == "__main__":
    main()
