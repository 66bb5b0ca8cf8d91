"""Train networks as cells and in eager PyTorch, on one GPU or, with --cpu, smaller on the CPU.

Both start from the same weights and data. It checks that their losses agree and fall, and prints
a table in Markdown.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import network_twins
import numpy as np
import torch
from frontend import Frontend, installed, parse_options, started
from runners import CELLS
from solver_speed import MIB, heading, row

ROUNDS, STEPS = 3, 5
TOLERANCE = 1e-2  # of the losses, relative, after every step has added its rounding


@dataclass(frozen=True)
class Round:
    seconds: float  # a step
    peak: int  # allocated bytes, with the data and the model
    loss: float  # of the last step


def as_cell(kernel: Frontend, name: str, side: int, tf32: bool) -> Callable[[], Round]:
    kernel.evaluate(f"side := {side}\nnn.AllowTF32({str(tf32).lower()})")
    kernel.evaluate((CELLS / f"{name}.cell").read_text())
    kernel.evaluate("""
        x, err := tensor.Load("x.npy")
        if err = errors.Join(err, nn.Load("weights.npz", net)); err != nil { panic(err) }""")

    def run() -> Round:
        time.sleep(0.25)  # PyTorch's idle threads spin for 200 ms
        seconds, peak, loss = kernel.evaluate(f"""
            gpumem.ResetPeak()
            var loss *tensor.Tensor
            start := time.Now()
            for range {STEPS} {{
                loss = opt.Step(func() *tensor.Tensor {{ return nn.MSE(net.Forward(x), x) }})
            }}
            last := loss.Item() // waits for the device
            fmt.Sprint(time.Since(start).Seconds(), gpumem.Peak(), last)""").split()
        return Round(float(seconds) / STEPS, int(peak), float(loss))

    return run


def in_pytorch(name: str, shape: tuple[int, ...], tf32: bool, device: str) -> Callable[[], Round]:
    """Also write the data and the first weights."""
    torch.backends.cudnn.allow_tf32 = tf32
    torch.manual_seed(0)
    x = torch.rand(shape, device=device)
    net, optimizer = getattr(network_twins, name)(shape[-1])
    np.save("x.npy", x.cpu().numpy())
    np.savez("weights.npz", **{key: array.numpy() for key, array in net.state_dict().items()})
    net.to(device)

    def run() -> Round:
        if device == "cuda":
            torch.cuda.reset_peak_memory_stats()
        start = time.perf_counter()
        for _ in range(STEPS):
            optimizer.zero_grad()
            loss = torch.nn.functional.mse_loss(net(x), x)
            loss.backward()
            optimizer.step()
            loss = loss.detach().clone()  # the original pins an array of x's size
        last = loss.item()
        seconds = (time.perf_counter() - start) / STEPS
        return Round(seconds, torch.cuda.max_memory_allocated() if device == "cuda" else 0, last)

    return run


def compare(name: str, shape: tuple[int, ...], tf32: bool, device: str) -> None:
    with started("gokernel") as kernel:
        twin = in_pytorch(name, shape, tf32, device)
        cell = as_cell(kernel, name, shape[-1], tf32)
        ours, theirs = zip(*[(cell(), twin()) for _ in range(1 + ROUNDS)], strict=True)
    losses = [[run.loss for run in runs] for runs in (ours, theirs)]
    if not np.allclose(*losses, rtol=TOLERANCE, atol=0) or not ours[-1].loss < ours[0].loss:
        sys.exit(f"The losses of {name} differ, or do not fall: {losses}")
    times = [statistics.median(run.seconds for run in runs[1:]) for runs in (ours, theirs)]
    peaks = [max(run.peak for run in runs) for runs in (ours, theirs)]
    row(
        *(name, "x".join(map(str, shape)), "TF32" if tf32 else "Float32"),
        *(f"{seconds * 1e3:.1f}" for seconds in times),
        f"{times[0] / times[1]:.2f}",
        *(f"{peak / MIB:.1f}" if peak else "" for peak in peaks),
        f"{ours[0].loss:.4f} to {ours[-1].loss:.4f}",
    )


def main() -> None:
    options = parse_options(argparse.ArgumentParser(description=__doc__))
    shapes = {"encoder_decoder": (20, 10, 1024, 1024), "denoiser": (16, 1, 512, 512)}
    if options.cpu:
        shapes = {"encoder_decoder": (2, 10, 128, 128), "denoiser": (2, 1, 64, 64)}
    print("CPU" if options.cpu else torch.cuda.get_device_name(), f"PyTorch {torch.__version__}")
    heading(
        *("Network", "Input", "Precision", "gokernel ms", "eager ms", "ratio"),
        *("peak MiB", "eager's peak MiB", "loss"),
    )
    with installed(options.binary.resolve()) as folder:
        os.chdir(folder)
        for name, shape in shapes.items():
            for tf32 in (False,) if options.cpu else (False, True):
                compare(name, shape, tf32, options.device)


if __name__ == "__main__":
    main()
