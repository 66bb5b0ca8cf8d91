"""Sorts, quantiles, masks, Einsum and special functions against NumPy, SciPy and PyTorch."""

import numpy as np
import pytest
from scipy import special

PRELUDE = """
func gradient(f func(*tensor.Tensor) *tensor.Tensor, x *tensor.Tensor) *tensor.Tensor {
    total := func(p ...*tensor.Tensor) *tensor.Tensor { return f(p[0]).Sum() }
    _, g := tensor.ValueAndGrad(total, x)
    return g[0]
}
func curvature(f func(*tensor.Tensor) *tensor.Tensor, x *tensor.Tensor) *tensor.Tensor {
    return gradient(func(x *tensor.Tensor) *tensor.Tensor { return gradient(f, x) }, x)
}
"""


@pytest.fixture
def evaluate(kernel, tmp_path):
    """Give the value of each Go expression in some arrays."""

    def run(expressions, first="", **arrays):
        np.savez(tmp_path / "in.npz", **arrays)
        loads = "".join(f'{name} := tensor.MustLoad("in.npz", "{name}")\n' for name in arrays)
        entries = "".join(f'"{i}": {go},\n' for i, go in enumerate(expressions))
        saving = f'tensor.Savez("out.npz", map[string]*tensor.Tensor{{\n{entries}}})'
        assert kernel.value(f"{PRELUDE}{loads}{first}\n{saving}") is None
        results = np.load(tmp_path / "out.npz")
        return {go: results[str(i)] for i, go in enumerate(expressions)}

    return run


def assert_all_close(got, wanted, rtol=1e-13, atol=0):
    for go, want in wanted.items():
        np.testing.assert_allclose(got[go], want, rtol, atol, err_msg=go, strict=True)


def test_sorts_and_quantiles_are_numpys_along_every_axis(evaluate):
    x = np.random.default_rng(0).normal(size=(6, 5, 70)).round(1)  # with ties, 0 and -0
    x[1, 2, 3] = x[4, 2, 9] = np.nan
    exact, close = {}, {"x.Quantile(0.37, 2, 0)": np.quantile(x, 0.37, (2, 0))}
    for axis in range(3):
        exact[f"x.Sort({axis})"] = np.sort(x, axis, "stable")
        exact[f"x.ArgSort({axis - 3})"] = np.argsort(x, axis, "stable")
        close[f"x.Median({axis})"] = np.median(x, axis)
        for q in 0, 0.01, 0.75, 1:
            close[f"x.Quantile({q}, {axis})"] = np.quantile(x, q, axis)
    got = evaluate([*exact, *close], x=x)
    for go, want in exact.items():
        assert got[go].tobytes() == want.tobytes(), go
    assert_all_close(got, close, atol=1e-15)


def test_topk_masks_and_gradients_are_pytorchs(evaluate):
    torch = pytest.importorskip("torch")
    x = torch.rand(7, 5, 3, dtype=torch.float64, generator=torch.manual_seed(0)) - 0.5
    x[2, 1, 0] = 0
    w = torch.arange(3.0, dtype=torch.float64) + 1
    wanted = {"x.Greater(0).Nonzero()": (x > 0).nonzero()}
    wanted["values"], wanted["indices"] = x.topk(2, 1)
    for go, twin in {
        "x.Sort(-1) * w": lambda x: x.sort(-1).values * w,
        "x.Quantile(0.3, 0) * w": lambda x: x.quantile(0.3, 0) * w,
        "x.Prod(1) * w": lambda x: x.prod(1) * w,
        "x.MaskedSelect(x > 0.1).Square()": lambda x: x.masked_select(x > 0.1) ** 2,
        'tensor.Einsum("ijc,kjc,c->ik", x, x.Exp(), w)': (
            lambda x: torch.einsum("ijc,kjc,c->ik", x, x.exp(), w)
        ),
    }.items():
        leaf = x.clone().requires_grad_()
        literal = f"func(x *tensor.Tensor) *tensor.Tensor {{ return {go} }}"
        wanted[go] = twin(x)
        (wanted[f"gradient({literal}, x)"],) = torch.autograd.grad(twin(leaf).sum(), leaf)
    got = evaluate(wanted, "values, indices := x.TopK(2, 1)", x=x.numpy(), w=w.numpy())
    assert_all_close(got, {go: want.numpy() for go, want in wanted.items()}, atol=1e-14)


def test_an_estimate_takes_a_masks_upper_bound(kernel):
    kernel.run("x := tensor.Rand(1 << 16)")
    shown = kernel.run("%%estimate\nfmt.Println(x.MaskedSelect(x > 0.99).Shape())")
    assert "[65536]" in shown.stdout
    assert "[65536 1]" in kernel.run("%%estimate\nfmt.Println((x > 0.99).Nonzero().Shape())").stdout


def test_an_estimate_that_fails_on_a_masks_upper_bound_says_so(kernel):
    kernel.run("x := tensor.Rand(64); mask := x > 0.5; b := x.MaskedSelect(mask)")
    assert "chose every element" in kernel.attempt("%%estimate\nx.MaskedSelect(mask) - b").message
    kernel.run("at := mask.Nonzero().Flatten()")
    assert "chose" not in kernel.run("%%estimate\nr := x.IndexSelect(0, at) - b").stdout


EINSUMS = [
    ("ij,jk->ik", (5, 6), (6, 7)),
    ("ji, kj", (6, 5), (7, 6)),
    ("bA,Ba", (2, 3), (4, 5)),
    ("cyx,cyx->yx", (3, 4, 5), (3, 4, 5)),
    ("ibj,kjb->bki", (5, 2, 3), (6, 3, 2)),
    ("...ij,...jk->...ik", (2, 1, 5, 3), (4, 3, 6)),
    ("i...j,j...", (5, 2, 3, 4), (4, 3)),
    ("ij,ij->", (1, 4), (3, 4)),
    ("ij,jk->ik", (5, 1), (6, 7)),
    ("ij,kl->li", (2, 3), (4, 5)),
    ("ij,jk->ik", (5, 0), (0, 7)),
    ("ij,jk->ik", (0, 1), (3, 7)),
    (",i->i", (), (3,)),
    ("ijki,kjj->ik", (3, 2, 4, 3), (4, 2, 2)),
    ("ijiji->ji", (3, 2, 3, 2, 3)),
    ("ii", (4, 4)),
    ("ij,jk,kl->li", (5, 6), (6, 7), (7, 8)),
]


def test_einsum_is_numpys(evaluate):
    random = np.random.default_rng(0)
    cases = list(EINSUMS)
    for _ in range(40):
        lengths = dict(zip("abcd", random.choice([1, 2, 5, 6], 4), strict=True))
        terms = ["".join(random.choice([*lengths], random.integers(5))) for _ in range(2)]
        kept = [c for c in random.permutation([*lengths]) if c in "".join(terms)]
        subscripts = ",".join(terms) + "->" + "".join(kept[random.integers(3) :])
        cases.append((subscripts, *([lengths[c] for c in term] for term in terms)))
    arrays, wanted = {}, {}
    for i, (subscripts, *shapes) in enumerate(cases):
        operands = {f"x{i}_{j}": random.normal(size=shape) for j, shape in enumerate(shapes)}
        operands[f"x{i}_0"] = operands[f"x{i}_0"] * (1 + 2j if i % 2 else 1)
        arrays |= operands
        go = f'tensor.Einsum("{subscripts}", {", ".join(operands)})'
        wanted[go] = np.einsum(subscripts, *operands.values())
    assert_all_close(evaluate(wanted, **arrays), wanted, atol=1e-12)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 5e-11)])
def test_special_functions_and_their_derivatives_are_scipys(evaluate, dtype, tolerance):
    magnitudes = np.r_[
        0, 1e-30, 1e-6, 0.031, 0.032, 0.079, 0.08, np.linspace(0.5, 25, 50), 19.999, 85
    ]
    x = np.r_[magnitudes, -magnitudes].astype(dtype)
    wide = x.astype(float)
    angle = np.pi * abs(wide)
    functions = {
        "I0": lambda n: special.ivp(0, wide, n),
        "J0": lambda n: special.jvp(0, wide, n),
        "J1": lambda n: special.jvp(1, wide, n),
        "Sinc": [
            np.sinc(wide),
            -np.pi * np.sign(wide) * special.spherical_jn(1, angle),
            np.pi**2 * (2 * special.spherical_jn(2, angle) - np.sinc(wide)) / 3,
        ].__getitem__,
    }
    wanted = {}
    for name, derivative in functions.items():
        wanted[f"x.{name}()"] = derivative(0).astype(dtype)
        wanted[f"gradient((*tensor.Tensor).{name}, x)"] = derivative(1).astype(dtype)
        wanted[f"curvature((*tensor.Tensor).{name}, x)"] = derivative(2).astype(dtype)
    assert_all_close(evaluate(wanted, x=x), wanted, tolerance, tolerance)
