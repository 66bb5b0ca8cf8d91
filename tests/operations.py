"""Every tensor operation beside its NumPy twin.

x is 4 by 6, y has 6 elements, and m is 6 by 6, all of the type under test. A row has the kinds of
type that the operation takes (Bool, integer, float, complex), and the rule for its result's type.
"""

import math

import numpy as np
from scipy import special

ALL, NUMBERS, REAL, INEXACT = "bifc", "ifc", "bif", "fc"
INDEX = np.array([[3, -1, 0], [1, 1, -4]])


def same(d):
    return d


def inexact(d):
    return d if d.kind in "fc" else np.dtype("float32")


def real(d):
    return np.zeros((), d).real.dtype


def length(d):
    return real(inexact(d))


def complex_(d):
    return np.result_type(inexact(d), np.complex64)


def total(d):
    return d if d.kind in "fc" else np.dtype("int64")


def counted(d):
    """The type beside a Go integer."""
    return np.dtype("int64") if d.kind == "b" else d


def fixed(name):
    return lambda _: np.dtype(name)


boolean, position = fixed("bool"), fixed("int64")


def assign(x, where, value):
    x = x.copy()
    x[where] = value
    return x


def add_at(x, where, values):
    x = x.copy()
    np.add.at(x, where, values)
    return x


def resize(x, *lengths):
    for axis, new in enumerate(lengths):
        old = x.shape[axis]
        at = (np.arange(new) + 0.5) * old / new - 0.5
        x = np.apply_along_axis(lambda line, at=at: np.interp(at, range(len(line)), line), axis, x)
    return x


def svd_parts(x):
    u, s, vh = np.linalg.svd(x, full_matrices=False)
    return u * s @ vh, s


HELPERS = {"np": np, "s": np.s_, "INDEX": INDEX, "erf": np.vectorize(math.erf)} | {
    f.__name__: f for f in (assign, add_at, resize, svd_parts)
}
HELPERS["special"] = special

GO_HELPERS = """
var INDEX = tensor.FromSlice([][]int32{{3, -1, 0}, {1, 1, -4}})

func product(u, s, vh *tensor.Tensor) *tensor.Tensor { return u.Mul(s.Unsqueeze(-2)).MatMul(vh) }
func values(u, s, vh *tensor.Tensor) *tensor.Tensor { return s }
func grams(u, s, vh *tensor.Tensor) *tensor.Tensor {
    return tensor.Stack(0, u.Conj().Transpose(0, 1).MatMul(u), vh.MatMul(vh.Conj().Transpose(0, 1)))
}
"""

ELEMENTWISE = [
    ("x.Add(y)", "x + y", ALL, same),
    ("x.Sub(y)", "x - y", NUMBERS, same),
    ("x.Mul(y)", "x * y", ALL, same),
    ("x.Div(y)", "x / y", ALL, inexact),
    ("x.FloorDiv(y)", "x // y", REAL, same),
    ("x.Mod(y)", "x % y", REAL, same),
    ("tensor.Sub(2.5, x)", "2.5 - x", ALL, inexact),
    ("tensor.Div(3, y)", "3 / y", ALL, inexact),
    ("tensor.Mod(7, y)", "7 % y", REAL, counted),
    ("x.Neg()", "-x", NUMBERS, same),
    ("y.Reciprocal()", "1 / y", ALL, inexact),
    ("x.Square()", "x * x", ALL, same),
    ("x.Pow(2)", "x**2", ALL, counted),
    ("x.Pow(3)", "x**3", ALL, counted),
    ("x.Pow(0)", "x**0", ALL, counted),
    ("y.Pow(1.5)", "y**1.5", ALL, inexact),
    ("x.Hypot(y)", "np.hypot(x, y)", REAL, inexact),
    ("x.Abs()", "abs(x)", ALL, real),
    ("x.Sign()", "np.sign(x)", ALL, same),
    ("x.Maximum(y)", "np.maximum(x, y)", REAL, same),
    ("x.Minimum(y)", "np.minimum(x, y)", REAL, same),
    ("x.Clamp(y, 2)", "np.clip(x, y, 2)", REAL, counted),
    ("x.Clamp(nil, 0.5)", "np.clip(x, None, 0.5)", REAL, inexact),
    ("x.Clamp(y, nil)", "np.clip(x, y, None)", REAL, same),
    ("x.SoftThreshold(1)", "np.sign(x) * np.maximum(abs(x) - 1, 0)", ALL, counted),
    *[(f"x.{f}()", f"np.{f.lower()}(x)", REAL, same) for f in ["Floor", "Ceil", "Trunc", "Round"]],
    *[
        (f"x.{f}()", f"np.{f.lower()}(x)", ALL, inexact)
        for f in [
            "Sqrt",
            "Exp",
            "Log",
            "Sin",
            "Cos",
            "Tan",
            "Asin",
            "Acos",
            "Atan",
            "Sinh",
            "Cosh",
            "Tanh",
        ]
    ],
    *[
        (f"x.{f}()", f"np.{f.lower()}(x)", REAL, inexact)
        for f in ["Expm1", "Log1p", "Log2", "Log10"]
    ],
    ("x.Sigmoid()", "1 / (1 + np.exp(-x))", REAL, inexact),
    ("x.Erf()", "erf(x)", REAL, inexact),
    ("x.Sinc()", "np.sinc(x)", ALL, inexact),
    *[(f"x.{f}()", f"special.{f.lower()}(x)", REAL, inexact) for f in ["I0", "J0", "J1"]],
    ("x.Atan2(y)", "np.atan2(x, y)", REAL, inexact),
    ("x.Equal(y)", "x == y", ALL, boolean),
    ("x.NotEqual(1)", "x != 1", ALL, boolean),
    ("x.Less(y)", "x < y", REAL, boolean),
    ("x.Less(100000)", "x < 100000", REAL, boolean),
    ("x.LessEqual(y)", "x <= y", REAL, boolean),
    ("x.Greater(0.5)", "x > 0.5", REAL, boolean),
    ("x.GreaterEqual(y)", "x >= y", REAL, boolean),
    *[(f"x.{f}(y)", f"np.logical_{f.lower()}(x, y)", ALL, boolean) for f in ["And", "Or", "Xor"]],
    ("x.Not()", "x == 0", ALL, boolean),
    *[(f"x.Log().{f}()", f"np.{f.lower()}(np.log(x))", ALL, boolean) for f in ["IsNaN", "IsInf"]],
    ("x.Log().IsFinite()", "np.isfinite(np.log(x))", ALL, boolean),
    ("x.IsInf().Or(x.IsNaN()).Or(x.IsFinite().Not())", "x != x", ALL, boolean),
    ("tensor.Where(x, x, y)", "np.where(x, x, y)", ALL, same),
    ("tensor.Where(x, 0.5, y)", "np.where(x, 0.5, y)", ALL, inexact),
    ("x.Real()", "x.real", ALL, real),
    ("x.Imag()", "x.imag", ALL, real),
    ("x.Conj()", "x.conj()", ALL, same),
    ("x.Angle()", "np.angle(x)", ALL, length),
    ("tensor.Complex(x, y)", "x + 1j * y", REAL, complex_),
    ("tensor.Polar(y, x)", "y * np.exp(1j * x)", REAL, complex_),
]

CREATION = [
    ("x.DType().Zeros(2, 3)", "np.zeros((2, 3))", ALL, same),
    ("x.DType().Ones(2)", "np.ones(2)", ALL, same),
    ("x.DType().Full(3, 2)", "np.full(2, 3)", ALL, same),
    ("tensor.ZerosLike(x)", "np.zeros_like(x)", ALL, same),
    ("tensor.OnesLike(x.CPU())", "np.ones_like(x)", ALL, same),
    ("tensor.FullLike(x, 2.5)", "np.full(x.shape, 2.5)", ALL, same),
    ("x.DType().Arange(5)", "np.arange(5)", ALL, same),
    ("x.DType().Arange(9, 1, -3)", "np.arange(9, 1, -3)", ALL, same),
    ("tensor.Arange(3, 1)", "np.arange(3, 1)", ALL, position),
    ("tensor.Arange(0, 1, 0.3)", "np.arange(0, 1, 0.3)", ALL, fixed("float32")),
    ("x.DType().Linspace(0.3, 7, 12)", "np.linspace(0.3, 7, 12)", ALL, same),
    ("tensor.Linspace(2, 3, 1)", "np.linspace(2, 3, 1)", ALL, fixed("float32")),
    ("x.DType().Eye(3, 4)", "np.eye(3, 4)", ALL, same),
    ("tensor.Meshgrid(y, x.Flatten(), y)[0]", "np.meshgrid(y, x, y)[0]", ALL, same),
    ("tensor.MeshgridIJ(y, x.Flatten())[1]", "np.meshgrid(y, x, indexing='ij')[1]", ALL, same),
    ("x.DType().FFTFreq(6, 0.1)", "np.fft.fftfreq(6, 0.1)", INEXACT, same),
    ("x.DType().FFTFreq(5)", "np.fft.fftfreq(5)", INEXACT, same),
    ("x.DType().RFFTFreq(7, 2)", "np.fft.rfftfreq(7, 2)", INEXACT, same),
]

PADS = {
    "Zero": "constant",
    "Circular": "wrap",
    "Reflect": "reflect",
    "Replicate": "edge",
    "Symmetric": "symmetric",
}
TURNED = "tensor.AffineGrid(tensor.FromSlice([]float64{0, -1, 0, 1, 0, 0}, 2, 3), []int{6, 4})"
SHAPE = [
    (go, twin, ALL, same)
    for go, twin in [
        ("x.Slice(tensor.Span(-3, 9), tensor.All.Step(-2))", "x[-3:9, ::-2]"),
        ("x.Slice(tensor.From(1).Step(2), tensor.From(-2).Step(-1))", "x[1::2, -2::-1]"),
        ("x.Slice(tensor.Ellipsis, tensor.At(-1))", "x[..., -1]"),
        ("x.WithSlice(y, tensor.From(1).Step(2))", "assign(x, s[1::2], y)"),
        ("x.WithSlice(1, tensor.At(2), tensor.Span(4, 0).Step(-3))", "assign(x, s[2, 4:0:-3], 1)"),
        ("x.WithSlice(x.Flip(), tensor.Ellipsis)", "x[::-1, ::-1]"),
        ("x.SliceAxis(-1, tensor.From(1).Step(2))", "x[:, 1::2]"),
        ("x.WithSliceAxis(1, 1, tensor.At(-2))", "assign(x, s[:, -2], 1)"),
        ("x.IndexSelect(0, INDEX)", "x[INDEX]"),
        ("x.IndexSelect(-1, INDEX)", "x[:, INDEX]"),
        ("x.Gather(0, INDEX)", "x[INDEX, range(3)]"),
        ("x.Gather(1, INDEX)", "x[[[0], [1]], INDEX]"),
        ("x.IndexAdd(0, INDEX, y)", "add_at(x, INDEX, y)"),
        ("x.ScatterAdd(1, INDEX, 1)", "add_at(x, ([[0], [1]], INDEX), 1)"),
        ("x.Reshape(2, -1, 3).Permute(2, 0, 1)", "x.reshape(2, -1, 3).transpose(2, 0, 1)"),
        ("x.Reshape(2, 3, 4).Transpose(0, -1).Flatten(1)", "x.reshape(2, 3, 4).T.reshape(4, 6)"),
        ("x.Reshape(1, 4, 1, 6).Squeeze(2).Unsqueeze(-1)", "x[None, ..., None]"),
        ("x.Reshape(1, 2, 2, 6).Flatten(1, 2).Squeeze()", "x"),
        ("y.Broadcast(2, 1, 6)", "np.broadcast_to(y, (2, 1, 6))"),
        ("tensor.Cat(0, x, y.Unsqueeze(0), m)", "np.concatenate([x, y[None], m])"),
        ("tensor.Stack(-1, y, y.Flip(0), y)", "np.stack([y, y[::-1], y], -1)"),
        ("x.Roll(-7, 1)", "np.roll(x, -7, 1)"),
        ("x.FFTShift().Diff(0)", "np.diff(np.fft.fftshift(x), axis=0)"),
        ("x.IFFTShift(1)", "np.fft.ifftshift(x, 1)"),
        ("x.PadConstant(1, 2)", "np.pad(x, 2, constant_values=1)"),
        ("x.PadTo(7, 8).CropTo(2, 3)", "x[1:3, 2:5]"),
        *[
            (f"x.Pad(tensor.Pad{go}, 1, 3, 5, 0)", f"np.pad(x, [(1, 3), (5, 0)], '{mode}')")
            for go, mode in PADS.items()
        ],
        ("x.Pad(tensor.PadReflect, 9, 4, 1, 2)", "np.pad(x, [(9, 4), (1, 2)], 'reflect')"),
        (
            "y.Reshape(1, 2, 3).Pad(tensor.PadReflect, 4)",
            "np.pad(y.reshape(1, 2, 3), 4, 'reflect')",
        ),
        ("y.Pad(tensor.PadSymmetric, 20, 7)", "np.pad(y, (20, 7), 'symmetric')"),
        ("x.ResizeWith([]int{8, 2}, tensor.Nearest)", "x.repeat(2, 0)[:, 1::3]"),
        ("x.ResizeWith([]int{3}, tensor.Nearest, tensor.AlignCorners)", "x[:, [0, 3, 5]]"),
        (f"x.GridSample({TURNED}, tensor.Nearest)", "np.rot90(x)"),
    ]
] + [
    ("x.Resize(7, 4)", "resize(x, 7, 4)", ALL, inexact),
    (f"x.GridSample({TURNED})", "np.rot90(x)", ALL, inexact),
]

REDUCTIONS = [
    ("x.Sum(0)", "x.sum(0)", ALL, total),
    ("x.MeanKeep(1)", "x.mean(1, keepdims=True)", ALL, inexact),
    ("x.Var(0)", "x.var(0)", ALL, length),
    ("x.StdKeep()", "x.std(keepdims=True)", ALL, length),
    ("x.Min(1)", "x.min(1)", REAL, same),
    ("x.Max()", "x.max()", REAL, same),
    ("x.ArgMax(0)", "x.argmax(0)", REAL, position),
    ("x.ArgMin()", "x.argmin()", REAL, position),
    ("x.Mul(1.1).Sqrt().ArgMin(1)", "np.sqrt(x * 1.1).argmin(1)", REAL, position),
    ("x.Norm()", "np.linalg.norm(x)", ALL, length),
    *[
        (f"x.VectorNorm({go}, 1)", f"np.linalg.norm(x, {p}, 1)", ALL, length)
        for go, p in [(0, 0), (1, 1), (3, 3), ("math.Inf(1)", "np.inf")]
    ],
    ("x.Dot(y, 1)", "x @ y", ALL, total),
    ("x.VDot(x.Flip())", "np.vdot(x, x[::-1, ::-1])", ALL, total),
    ("x.All(0)", "x.all(0)", ALL, boolean),
    ("x.Not().Any(1)", "(x == 0).any(1)", ALL, boolean),
    ("x.Flatten().CumSum(0)", "x.cumsum()", ALL, total),
    ("x.CumSum(0)", "x.cumsum(0)", ALL, total),
    ("x.Prod(0)", "x.prod(0)", ALL, total),
    ("y.Prod()", "y.prod()", ALL, total),
    ("x.Sort(0)", "np.sort(x, 0)", REAL, same),
    ("x.ArgSort(-1)", "np.argsort(x, -1, 'stable')", REAL, position),
    ("x.Median(0)", "np.median(x, 0)", REAL, inexact),
    ("x.Quantile(0.9)", "np.quantile(x, 0.9)", REAL, inexact),
    ('tensor.Einsum("ij,kj->ki", x, m)', "m @ x.T", ALL, total),
]

FOUR = ".Reshape(2, 2, 2, 3)"
LIBRARIES = [
    ("x.FFT(tensor.FFTAxes(0), tensor.FFTSize(7))", "np.fft.fft(x, 7, 0)", ALL, complex_),
    (
        "x.IFFT(tensor.NormForward, tensor.FFTSize(5))",
        "np.fft.ifft(x, 5, -1, 'forward')",
        ALL,
        complex_,
    ),
    ("x.FFT2(tensor.NormOrtho)", "np.fft.fft2(x, norm='ortho')", ALL, complex_),
    (
        f"x{FOUR}.IFFT2(tensor.FFTAxes(3, 0))",
        f"np.fft.ifft2(x{FOUR.lower()}, axes=(3, 0))",
        ALL,
        complex_,
    ),
    (f"x{FOUR}.FFTN()", f"np.fft.fftn(x{FOUR.lower()})", ALL, complex_),
    (f"x{FOUR}.IFFTN()", f"np.fft.ifftn(x{FOUR.lower()})", ALL, complex_),
    ("x.RFFT()", "np.fft.rfft(x)", REAL, complex_),
    ("x.RFFT2(tensor.FFTAxes(1, 0))", "np.fft.rfft2(x, axes=(1, 0))", REAL, complex_),
    (f"x{FOUR}.RFFTN()", f"np.fft.rfftn(x{FOUR.lower()})", REAL, complex_),
    ("x.RFFT(tensor.FFTAxes(0)).IRFFT(4, tensor.FFTAxes(0))", "x", REAL, inexact),
    ("x.RFFT2().IRFFT2(4, 6, tensor.NormForward)", "x * 24", REAL, inexact),
    (f"x{FOUR}.RFFTN().IRFFTN([]int{{2, 2, 2, 3}})", f"x{FOUR.lower()}", REAL, inexact),
    ("x.Reshape(2, 2, 6).MatMul(m)", "x.reshape(2, 2, 6) @ m", INEXACT, same),
    ("x.Transpose(0, 1).MatMul(x)", "x.T @ x", INEXACT, same),
    ("m.MatMul(x.Reshape(2, 2, 6).Transpose(1, 2))", "m @ x.reshape(2, 2, 6).mT", INEXACT, same),
    ("m.Solve(y)", "np.linalg.solve(m, y)", ALL, inexact),
    ("m.Solve(x.Reshape(2, 6, 2))", "np.linalg.solve(m, x.reshape(2, 6, 2))", ALL, inexact),
    ("m.Lstsq(y)", "np.linalg.solve(m, y)", ALL, inexact),
    ("values(x.SVD())", "svd_parts(x)[1]", ALL, length),
    ("product(x.Reshape(2, 6, 2).SVD())", "x.reshape(2, 6, 2)", ALL, inexact),
    ("product(x.SVD())", "x", ALL, inexact),
    ("grams(x.Mul(0).Add(y).SVD())", "np.stack([np.eye(4)] * 2)", ALL, inexact),
]

# The values decide these results' lengths, so an estimate has only a bound.
SELECTIONS = [
    ("x.MaskedSelect(y.Real().Greater(1))", "x[:, y.real > 1].ravel()", ALL, same),
    ("x.Reshape(2, 3, 4).Nonzero()", "np.argwhere(x.reshape(2, 3, 4))", ALL, position),
]

OPERATIONS = ELEMENTWISE + CREATION + SHAPE + REDUCTIONS + LIBRARIES + SELECTIONS
