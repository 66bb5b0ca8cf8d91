"""Factorisations beside NumPy and PyTorch. tensor/linalg_test.go checks their identities."""

import numpy as np
import pytest

HELPERS = """
    type T = *tensor.Tensor
    func h(a T) T { return a.Conj().Transpose(-2, -1) }
    func gram(a T) T { return a.MatMul(h(a)).Add(tensor.Eye(4)) }
    func svd(a T) T { u, s, vh := a.SVD(); return u.Mul(s.Sqrt().Unsqueeze(-2)).MatMul(vh) }
    func eigh(a T) T { w, v := a.Eigh(); return v.Abs().Mul(w.Unsqueeze(-2)) }
    func qr(a T) T { q, r := a.QR(); return tensor.Cat(1, q.Reshape(2, -1), r.Reshape(2, -1)) }
    func left(a T) T { return a.Slice(tensor.Ellipsis, tensor.Span(0, 2)) }"""

# Of a batch of two 4x6 matrices.
TWINS = {
    "svd(a)": "svd(a)",
    "svd(h(a))": "svd(a.mH)",
    "eigh(gram(a))": "eigh(gram(a))",
    "qr(a)": "qr(a)",
    "qr(h(a))": "qr(a.mH)",
    "qr(gram(a))": "qr(gram(a))",
    "gram(a).Cholesky()": "linalg.cholesky(gram(a))",
    "gram(a).Solve(a)": "linalg.solve(gram(a), a)",
    "a.Lstsq(left(a).Sin())": "linalg.pinv(a) @ left(a).sin()",
    "h(a).Lstsq(left(h(a)).Sin())": "linalg.pinv(a.mH) @ left(a.mH).sin()",
    "left(a).MatMul(h(left(h(a)))).Lstsq(a.Sin())": (
        "linalg.pinv(left(a) @ left(a.mH).mH, rtol=1e-10) @ a.sin()"
    ),
}


def test_values_and_gradients_are_pytorchs(kernel, tmp_path):
    torch = pytest.importorskip("torch")
    linalg = torch.linalg

    def svd(a):
        u, s, vh = linalg.svd(a, full_matrices=False)
        return u * s.sqrt().unsqueeze(-2) @ vh

    def eigh(a):
        w, v = linalg.eigh(a)
        return v.abs() * w.unsqueeze(-2)

    names = {"linalg": linalg, "svd": svd, "eigh": eigh, "left": lambda a: a[..., :2]}
    names["gram"] = lambda a: a @ a.mH + torch.eye(4)
    names["qr"] = lambda a: torch.cat([x.reshape(2, -1) for x in linalg.qr(a)], 1)
    z = np.random.default_rng(1).normal(size=(2, 4, 6, 2)) @ [1, 1j]
    inputs = {"real": z.real, "complex": z}
    np.savez(tmp_path / "inputs.npz", **inputs)
    functions = "".join(f"func(a T) T {{ return {go} }},\n" for go in TWINS)
    kernel.run(f"""{HELPERS}
        got := map[string]T{{}}
        for i, f := range []func(T) T{{ {functions} }} {{
            for _, kind := range []string{{"real", "complex"}} {{
                a := tensor.MustLoad("inputs.npz", kind)
                loss := func(p ...T) T {{ return f(p[0]).Sub(0.5 + 1i).Abs().Sum() }}
                _, g := tensor.ValueAndGrad(loss, a)
                got[fmt.Sprint(kind, i)], got[fmt.Sprint("by ", kind, i)] = f(a), g[0]
            }}
        }}
        tensor.Savez("got.npz", got)""")
    got, wrong = np.load(tmp_path / "got.npz"), []
    for i, (go, twin) in enumerate(TWINS.items()):
        for kind, array in inputs.items():
            a = torch.tensor(array, requires_grad=True)
            value = eval(twin, names | {"a": a})
            (value - (0.5 + 1j)).abs().sum().backward()
            for name, want in {f"{kind}{i}": value, f"by {kind}{i}": a.grad}.items():
                if not np.allclose(got[name], want.numpy(force=True), 1e-8, 1e-10):
                    wrong.append(f"{go}, {name}")
    assert not wrong


def test_the_library_is_counted_and_given_back(gpu, kernel):
    kernel.run("a := tensor.Randn(256, 256); a.Sum().Item()")
    before, code = kernel.memstat(), "{ _, s, _ := a.SVD(); fmt.Println(s.Max().Item() > 20) }"
    kernel.run("%%estimate\n" + code)
    assert kernel.run(code).stdout == "true\n"
    used = kernel.memstat()
    assert used["allocated"] == before["allocated"]
    assert used["libraries"] > before["libraries"]
    kernel.run("%empty_cache")
    assert kernel.memstat()["libraries"] <= used["libraries"]
    assert kernel.run(code).stdout == "true\n"
    kernel.run("%reset_gpu --keep")
    assert kernel.memstat()["libraries"] == 0
    assert kernel.run(code).stdout == "true\n"
    kernel.run("%memlimit 64MiB")
    assert kernel.attempt("tensor.Randn(2400, 2400).SVD()").message.startswith("OutOfMemory")
    assert kernel.run(code).stdout == "true\n"
    kernel.run("%reset_gpu")
    assert kernel.memstat()["libraries"] == 0
    assert kernel.run("a = tensor.Randn(256, 256)\n" + code).stdout == "true\n"
