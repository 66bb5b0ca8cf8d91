"""GridSample, AffineGrid and ResizeWith against PyTorch, and Adjoint in a notebook."""

import itertools

import pytest
import torch
from torch.nn import functional
from twins import assert_file_has, device, save  # noqa: F401 - device is a fixture

pytestmark = pytest.mark.usefixtures("device")

GRADIENTS = """
    results := map[string]*tensor.Tensor{}
    type function = func(x, y *tensor.Tensor) *tensor.Tensor
    func try(name string, f function) {
        x, y := load(name + ".x"), load(name + ".y")
        _, g := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
            return f(p[0], p[1]).VDot(load(name + ".weights")).Real()
        }, x, y)
        results[name], results[name + ".x"], results[name + ".y"] = f(x, y), g[0], g[1]
    }"""


def compare(kernel, cases, tolerance=1e-10):
    """Each case is a Go expression, its twin, and the x and y that both are differentiated by."""
    given, wanted, code = {}, {}, GRADIENTS
    for i, (go, twin, *inputs) in enumerate(cases):
        x, y = (t.clone().requires_grad_() for t in inputs)
        name, result = f"{i} {go}", twin(x, y)
        weights = torch.randn_like(result)
        loss = (result.conj() * weights).real.sum()
        by_x, by_y = torch.autograd.grad(loss, [x, y], materialize_grads=True)
        given |= {f"{name}.x": x, f"{name}.y": y, f"{name}.weights": weights}
        wanted |= {name: result, f"{name}.x": by_x, f"{name}.y": by_y}
        code += f'\ntry("{name}", func(x, y *tensor.Tensor) *tensor.Tensor {{ return {go} }})'
    save("given.npz", given)
    kernel.run(code + '\nmust(tensor.Savez("got.npz", results))')
    assert_file_has("got.npz", wanted, tolerance, "sampling")


def normal(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype)


def sampled(x, y, *options):
    """PyTorch's grid_sample, for complex images and batches of 1 too."""
    if x.is_complex():
        return torch.complex(sampled(x.real, y, *options), sampled(x.imag, y, *options))
    batch = max(len(x), len(y))
    x, y = (t.expand(batch, *t.shape[1:]) for t in (x, y))
    return functional.grid_sample(x, y, *(options or ("bilinear", "zeros", False)))


PADDINGS = {"zeros": "PadZero", "border": "PadReplicate", "reflection": "PadReflect"}


def with_options(x, y, mode, padding, aligned):
    go = f"tensor.{PADDINGS[padding]}" + ", tensor.Nearest" * (mode == "nearest")
    go += ", tensor.AlignCorners" * aligned
    return f"x.GridSample(y, {go})", lambda x, y: sampled(x, y, mode, padding, aligned), x, y


def test_grid_sample_with_every_option(kernel):
    options = list(itertools.product(["bilinear", "nearest"], PADDINGS, [False, True]))
    flat = [with_options(normal(2, 3, 4, 5), 2 * normal(2, 6, 7, 2), *o) for o in options]
    deep = [with_options(normal(2, 2, 3, 4, 5), normal(2, 3, 4, 5, 3), *o) for o in options[:8:2]]
    compare(kernel, flat + deep)


def test_grid_sample_on_pixels_and_edges(kernel):
    """A registration starts from the identity, where every sample is on a kink."""
    eighths = torch.arange(-12, 13, dtype=torch.float64) / 8
    grid = torch.cartesian_prod(eighths, eighths).reshape(1, 25, 25, 2)
    options = itertools.product(["bilinear", "nearest"], PADDINGS, [False])
    compare(kernel, [with_options(normal(1, 1, 4, 8), grid, *o) for o in options])


def test_grid_sample_in_other_shapes_and_types(kernel):
    go, single = "x.GridSample(y)", torch.float32

    def plain(x, y):
        return sampled(x[None, None], y[None])[0, 0]

    def line(x, y):
        return sampled(x[:, :, None], functional.pad(y, (0, 1))[:, None])[:, :, 0]

    cases = [
        (go, sampled, normal(1, 2, 4, 5, dtype=torch.complex64), normal(3, 6, 7, 2, dtype=single)),
        (go, sampled, normal(3, 2, 4, 5, dtype=single), normal(1, 6, 8, 2, dtype=single)),
        (go, sampled, normal(1, 1, 1, 5), normal(1, 6, 1, 2)),
        (go, plain, normal(4, 5), normal(6, 7, 2)),
        (go, line, normal(2, 3, 5), normal(2, 9, 1)),
    ]
    compare(kernel, cases, 1e-5)


def test_affine_grid(kernel):
    def warped(*lengths, aligned):
        def twin(x, y):
            grid = functional.affine_grid(y, (2, 1, *lengths), aligned)
            return sampled(x, grid, "bilinear", "zeros", aligned)

        shape, option = ", ".join(map(str, lengths)), ", tensor.AlignCorners" * aligned
        go = f"x.GridSample(tensor.AffineGrid(y, []int{{2, 1, {shape}}}{option}){option})"
        return (
            go,
            twin,
            normal(2, 1, *[4] * len(lengths)),
            normal(2, len(lengths), len(lengths) + 1),
        )

    compare(kernel, [warped(5, 6, aligned=True), warped(3, 1, 6, aligned=False)])


def test_resizing_with_options(kernel):
    options = {
        "Antialias": {"mode": "bilinear", "antialias": True},
        "AlignCorners": {"mode": "bilinear", "align_corners": True},
        "Nearest": {"mode": "nearest-exact"},
    }
    cases = [
        (
            f"x.ResizeWith([]int{{{rows}, {columns}}}, tensor.{name}).Mul(y)",
            lambda x, y, size=(rows, columns), how=how: functional.interpolate(x, size, **how) * y,
            normal(2, 1, 37, 16),
            normal(),
        )
        for name, how in options.items()
        for rows, columns in [(5, 23), (1, 2)]
    ]
    compare(kernel, cases)


BLUR = """
    psf, y := tensor.Rand(256, 256), tensor.Rand(256, 256)
    func A(x *tensor.Tensor) *tensor.Tensor { return (x.FFT2() * psf.FFT2()).IFFT2().Real() }
    At := tensor.Adjoint(A, y)
    func wrong() float64 {
        want := (y.FFT2() * psf.FFT2().Conj()).IFFT2().Real()
        return ((At(y) - want).Norm() / want.Norm()).Item()
    }"""
IMAGE = 256 * 256 * 4


def test_an_adjoints_memory_has_a_name_and_ends_with_it(kernel):
    kernel.run(BLUR)
    assert float(kernel.value("wrong()")) < 1e-5
    held = {v["name"]: v["bytes"] for v in kernel.memstat()["variables"]}
    assert held == {"psf": IMAGE, "y": IMAGE, "At → constants": 2 * IMAGE}
    (report,) = kernel.run("%%estimate\nfor range 1000 { y = At(A(y)) }").displays
    assert "It fits" in report["text/plain"]
    kernel.run("for range 5 { At = tensor.Adjoint(A, y) }")
    assert kernel.figures()[0] == 4 * IMAGE
    kernel.run("At = nil")
    assert kernel.figures()[0] == 2 * IMAGE


def test_a_session_keeps_an_adjoint_unless_its_function_has_changed(kernel):
    kernel.run(BLUR + "\nstale := At\npsf *= 2\nAt = tensor.Adjoint(A, y)")
    assert kernel.run("%session save saved").stderr == ""
    kernel.restart()
    kernel.run("%session load saved")
    kernel.run("%%estimate\nAt(y)")
    assert float(kernel.value("wrong()")) < 1e-5
    assert "its function has changed" in kernel.attempt("stale(y)").message
