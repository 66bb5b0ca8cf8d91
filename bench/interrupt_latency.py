"""Time the answer to an interrupt during long work, and the cell after it."""

import argparse
import time

from frontend import TIMEOUT, Frontend, installed, parse_options, started
from solver_speed import heading, row

TARGET = 0.5
SETUP = """
    x, w := tensor.Rand(n, n), tensor.Rand(n, n).Div(n)
    images := tensor.Rand(n/256, 64, 256, 256)
    net := nn.Sequential(slices.Repeat([]nn.Layer{nn.Conv2d(64, 64, 3, nn.Padding(1))}, 200)...)"""
WORK = {
    "40 products": "x = x" + ".MatMul(w)" * 40,
    "elementwise": "x = (x + tensor.Rand(64, 1, 1))" + ".Sin().Exp()" * 40 + ".Sum(0)",
    "transforms": "for { x = x" + ".FFT2().IFFT2().Real()" * 40 + " }",
    "forward pass": "images = net.Forward(images)",
    "host SVD": "_, x, _ = x.Slice(tensor.Span(0, 1024), tensor.Span(0, 1024)).CPU().SVD()",
    "compiling": "".join(
        f"func f{i}(t *tensor.Tensor) int {{ for range {i} {{ t = t.Add(1) }}; return 1 }}\n"
        for i in range(20_000)
    ),
}


def interrupted(kernel: Frontend, code: str, delay: float) -> float:
    kernel.client.execute(code, stop_on_error=False)
    time.sleep(delay)
    start = time.perf_counter()
    kernel.manager.interrupt_kernel()
    reply = kernel.client.get_shell_msg(timeout=TIMEOUT)["content"]
    if reply.get("ename") != "Interrupted":
        raise RuntimeError(f"{code[:80]} was not interrupted: {reply}")
    return time.perf_counter() - start


def main() -> None:
    options = parse_options(argparse.ArgumentParser(description=__doc__))
    heading("Work", f"answer ms, worst of 3 (target {TARGET * 1e3:.0f})", "next cell ms")
    with installed(options.binary.resolve()):
        for name, code in WORK.items():
            with started("gokernel") as kernel:
                kernel.evaluate(f"n := {2048 if options.cpu else 16384}{SETUP}")
                times = [
                    (interrupted(kernel, code, delay), kernel.time_cell("1+1"))
                    for delay in (0.1, 0.25, 0.4)
                ]
                row(name, *(f"{max(column) * 1e3:.0f}" for column in zip(*times, strict=True)))


if __name__ == "__main__":
    main()
