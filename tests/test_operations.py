"""The tensor package against NumPy's values, and PyTorch's promotion and gradients."""

import itertools

import numpy as np
import pytest
from operations import GO_HELPERS, HELPERS, OPERATIONS

TYPES = [
    "Bool",
    "Uint8",
    "Int16",
    "Uint16",
    "Int32",
    "Int64",
    "Float32",
    "Float64",
    "Complex64",
    "Complex128",
]

# Nothing is computed until the end, so a GPU has few kernels to compile.
EVERYTHING = (
    GO_HELPERS
    + """
func load(name string) *tensor.Tensor {
    t, err := tensor.Load("inputs.npz", name)
    if err != nil {
        panic(err)
    }
    return t
}

func everything(x, y, m *tensor.Tensor) map[string]*tensor.Tensor {
    results := map[string]*tensor.Tensor{}
    try := func(name string, f func() *tensor.Tensor) {
        defer func() {
            if r := recover(); r != nil {
                _ = r.(*tensor.Error)
            }
        }()
        results[name] = f()
    }
"""
    + "".join(
        f'try("{i}", func() *tensor.Tensor {{ return {go} }})\n'
        for i, (go, *_) in enumerate(OPERATIONS)
    )
    + "return results\n}"
)


def inputs(d):
    random = np.random.default_rng(0)
    x, m = random.normal(0, 2, (4, 6)), random.normal(0, 0.3, (6, 6)) + 4 * np.eye(6)
    y = np.array([1, -2, 3, 1.5, -1, 2.5])
    x[0, :4] = [0, 1, 2.5, -0.5]
    if d.kind == "c":
        x, y, m = (a + 1j * a[::-1].round(1) + 0.01j for a in (x, y, m))
        x[0, 0] = 0
    elif d.kind != "f":
        x, y, m = (np.trunc(abs(a) if d.kind in "bu" else a) for a in (x, y, m))
    return {"x": x.astype(d), "y": y.astype(d), "m": m.astype(d)}


def expected(twin, arrays, d, result):
    wide = {name: a.astype(np.result_type(a, np.int64)) for name, a in arrays.items()}
    with np.errstate(all="ignore"):
        return np.asarray(eval(twin, HELPERS | wide)).astype(result(d))


@pytest.mark.parametrize("name", TYPES)
def test_every_operation_means_what_numpy_does(kernel, tmp_path, name):
    d = np.dtype(name.lower())
    arrays = inputs(d)
    np.savez(tmp_path / "inputs.npz", **arrays)
    kernel.run(EVERYTHING)
    saved = 'tensor.Savez("results.npz", everything(load("x"), load("y"), load("m")))'
    assert kernel.value(saved) is None
    assert kernel.figures()[0] == 512, "only INDEX is left"

    results, wrong = np.load(tmp_path / "results.npz"), []
    for i, (go, twin, kinds, result) in enumerate(OPERATIONS):
        got = results.get(str(i))
        if d.kind.replace("u", "i") not in kinds:
            if got is not None:
                wrong.append(f"{go} was not refused")
            continue
        want = expected(twin, arrays, d, result)
        tolerance = 2e-5 if want.real.dtype == np.float32 else 1e-12
        if (
            got is None
            or (got.dtype, got.shape) != (want.dtype, want.shape)
            or not np.allclose(got, want, tolerance, tolerance, equal_nan=True)
        ):
            wrong.append(f"{go} gave\n{got!r}, not\n{want!r}")
    assert not wrong, "\n".join(wrong)


def test_promotion_is_pytorchs(kernel):
    torch = pytest.importorskip("torch")
    operands = {"true": True, "2": 2, "2.5": 2.5, "2i": 2j}
    tensors = {}
    for name in set(TYPES) - {"Uint16"}:  # which PyTorch does not promote
        d = getattr(torch, name.lower())
        tensors[f"tensor.{name}.Ones(2)"] = torch.ones(2, dtype=d)
        tensors[f"tensor.{name}.Ones()"] = torch.ones((), dtype=d)
    pairs = list(itertools.product(tensors.items(), (tensors | operands).items()))
    shown = kernel.run(
        "".join(
            f"fmt.Println({a}.Mul({b}).DType(), {a}.Div({b}).DType())\n" for (a, _), (b, _) in pairs
        )
    )
    for ((a, x), (b, y)), line in zip(pairs, shown.stdout.splitlines(), strict=True):
        assert line.lower() == f"{(x * y).dtype} {(x / y).dtype}".replace("torch.", ""), (a, b)


GRADIENTS = [
    ("z.Mul(x).FFT2().Abs().Sub(1)", "torch.fft.fft2(z * x).abs() - 1"),
    (
        "x.RFFT2().Mul(z.Real().RFFT2().Conj()).IRFFT2(6, 8)",
        "irfft2(rfft2(x) * rfft2(z.real).conj())",
    ),
    (
        "z.Slice(tensor.All, tensor.Span(0, 5)).Abs().IRFFT(8)",
        "torch.fft.irfft(z[:, :5].abs() + 0j)",
    ),
    (
        "tensor.Polar(x.Exp(), z.Angle()).Div(z).Sqrt()",
        "(torch.polar(x.exp(), z.angle()) / z).sqrt()",
    ),
    ("z.Sign().Mul(x.Tanh()).Pow(x)", "(z.sgn() * x.tanh()) ** x"),
    ("z.SoftThreshold(x.Abs().Mean())", "z.sgn() * (z.abs() - x.abs().mean()).clamp(min=0)"),
    (
        "x.Pad(tensor.PadReflect, 2).Slice(tensor.All.Step(3))",
        "F.pad(x[None], [2] * 4, 'reflect')[0, ::3]",
    ),
    ("x.Pad(tensor.PadCircular, 3).Diff(1)", "F.pad(x[None], [3] * 4, 'circular')[0].diff()"),
    (
        "x.Resize(9, 5).Max(0)",
        "F.interpolate(x[None, None], (9, 5), mode='bilinear')[0, 0].amax(0)",
    ),
    (
        "z.MatMul(x.Transpose(0, 1)).Solve(z).Std(1)",
        "torch.linalg.solve(z @ (x.T + 0j), z).std(1, correction=0)",
    ),
    (
        "z.Gather(1, x.ArgMax(1).Unsqueeze(1)).CumSum(0)",
        "z.gather(1, x.argmax(1)[:, None]).cumsum(0)",
    ),
]


def test_gradients_are_pytorchs(kernel, on_gpu, tmp_path):
    torch = pytest.importorskip("torch")
    random = np.random.default_rng(1)
    arrays = {"x": random.normal(size=(6, 8)), "z": random.normal(size=(6, 8, 2)) @ [1, 1j]}
    np.savez(tmp_path / "inputs.npz", **arrays)
    kernel.run('x, _ := tensor.Load("inputs.npz", "x"); z, _ := tensor.Load("inputs.npz", "z")')
    names = {
        "torch": torch,
        "F": torch.nn.functional,
        "rfft2": torch.fft.rfft2,
        "irfft2": torch.fft.irfft2,
    }
    for go, twin in GRADIENTS:
        kernel.run(f"""
            loss, g := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {{
                x, z := p[0], p[1]
                return {go}.Sub(0.5 + 1i).Norm()
            }}, x, z)
            got := map[string]*tensor.Tensor{{"loss": loss, "x": g[0], "z": g[1]}}
            tensor.Savez("got.npz", got)""")
        device = "cuda" if on_gpu and torch.cuda.is_available() else "cpu"
        leaves = {n: torch.tensor(a, device=device, requires_grad=True) for n, a in arrays.items()}
        loss = torch.linalg.vector_norm(eval(twin, names | leaves) - (0.5 + 1j))
        gradients = torch.autograd.grad(loss, list(leaves.values()), materialize_grads=True)
        got = np.load(tmp_path / "got.npz")
        for name, want in zip(["loss", *leaves], [loss, *gradients], strict=True):
            np.testing.assert_allclose(got[name], want.numpy(force=True), 1e-9, 1e-11, err_msg=go)


def test_resizing_is_pytorchs(kernel, tmp_path):
    torch = pytest.importorskip("torch")
    x = torch.rand(2, 3, 37, 50)
    np.save(tmp_path / "x.npy", x.numpy())
    kernel.run('x, _ := tensor.Load("x.npy"); tensor.Save("y.npy", x.Resize(100, 13))')
    want = torch.nn.functional.interpolate(x, (100, 13), mode="bilinear")
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), want, atol=1e-5)


@pytest.mark.parametrize("mean", [0, 0.3, 9.9, 10, 250, 1e6])
def test_poisson_counts_have_numpys_distribution(kernel, tmp_path, mean):
    n = 200_000
    for file in ("a.npy", "b.npy"):
        kernel.run(f'tensor.Seed(5); tensor.Save("{file}", tensor.Int64.Poisson({mean}, {n}))')
    got, want = np.load(tmp_path / "a.npy"), np.random.default_rng(0).poisson(mean, n)
    assert np.array_equal(got, np.load(tmp_path / "b.npy"))
    levels = np.unique(want)
    below = [np.searchsorted(np.sort(sample), levels, "right") / n for sample in (got, want)]
    assert abs(below[0] - below[1]).max() < 3 / np.sqrt(n), "Kolmogorov and Smirnov's test fails"


def test_a_bad_index_is_an_ordinary_error(kernel):
    kernel.run("x := tensor.Arange(5.0)")
    for use in [
        "IndexSelect(0, bad)",
        "Gather(0, bad)",
        "IndexAdd(0, bad, 1)",
        "ScatterAdd(0, bad, 1)",
    ]:
        for position in (5, -6, 1 << 40):
            failed = kernel.attempt(f"bad := tensor.Arange(2).Mul({position})\nx = x.{use}")
            assert f"index {position} is outside axis 0 of Float32[5]" in failed.message
            assert "line 2" in "".join(failed.error["traceback"])
    assert kernel.value("x.IndexSelect(0, tensor.Arange(-5, 5, 3)).Float64s()") == "[0 3 1 4]"
