"""%%explain, and what it shows of plans."""

import json

from client import MIB

SOLVE = """for range 10 {
    blurred := x.RFFT2().Mul(2).IRFFT2(256, 256)
    residual := blurred.Sub(b)
    x = x.Sub(residual.Mul(0.1)).Maximum(0)
}
x.MatMul(b).Sum().Item()"""
START = "tensor.Seed(1); x, b := tensor.Rand(256, 256), tensor.Rand(256, 256)"
ARRAY = 256 * 256 * 4


def explained(kernel, code, flags=""):
    return json.loads(kernel.run(f"%%explain --json {flags}\n{code}").stdout)


def test_steps_are_listed_by_line(kernel):
    kernel.run(START)
    steps = explained(kernel, SOLVE)["steps"]
    assert [(s["line"], s["name"], s["count"]) for s in steps] == [
        (3, "real FFT", 10),
        (3, "kernel Mul", 10),
        (3, "inverse real FFT", 10),
        (5, "kernel Sub Mul Maximum", 10),
        (7, "matrix product", 1),
        (7, "kernel ReduceAdd", 1),
        (7, "copy to the host", 1),
    ]
    assert steps[3]["bytes"] == 10 * 4 * ARRAY  # it reads x, blurred and b, and writes x
    assert all(s["seconds"] > 0 and "source" not in s for s in steps)


def test_the_cell_runs_as_it_would_have(kernel):
    kernel.run(START)
    want = kernel.value(SOLVE)
    kernel.run(START)
    outcome = kernel.run("%%explain\n" + SOLVE)
    assert outcome.result == want
    for part in [
        "x = x.Sub(residual",
        "fused with In[4]:4",
        "256\u00d7256 by 256\u00d7256",
        "GB/s",
    ]:
        assert part in outcome.stdout


def test_source(kernel, on_gpu):
    kernel.run(START)
    text = kernel.run("%%explain --source 1 4 9\n" + SOLVE).stdout
    assert "Step 1, a real FFT, is not a generated kernel" in text and "no step 9" in text
    source = text.partition("// Step 4")[2]
    assert "Maximum(" in source and ("__global__" in source) == on_gpu
    assert "// Step 2" not in text
    assert "Maximum(" in explained(kernel, SOLVE, "--source")["steps"][3]["source"]


def test_a_failing_cell_is_explained_too(kernel):
    outcome = kernel.attempt("%%explain\nx := tensor.Ones(8).Exp()\npanic(1)")
    assert "Panic" in outcome.message and "kernel Exp" in outcome.stdout
    assert "ran no kernel" in kernel.run("%%explain\n1 + 1").stdout
    assert "--source" in kernel.attempt("%%explain --sauce\n1").message
    assert "already" in kernel.attempt("%%explain\n%%explain\n1").message


def test_offsets_shifts_and_shapes_make_no_plans(kernel, on_gpu):
    kernel.run("x := tensor.Rand(512, 512)")
    report = explained(
        kernel,
        """for i := range 400 {
            rows, columns := tensor.Span(i, i+32), tensor.Span(400-i, 432-i)
            x = x.WithSlice(x.Slice(rows, columns).Roll(i, 0).Mul(i), rows, columns)
        }""",
    )
    assert report["plans"] == 1 and report["layouts"] == 4  # one for each remainder of a column
    report = explained(kernel, "for i := range 300 { x = tensor.Ones(9+i, 7).Roll(1, 0).Exp() }")
    assert report["plans"] == 1 and sum(s["count"] for s in report["steps"]) == 300


def test_changing_offsets_hold_no_host_memory(start_kernel):
    kernel = start_kernel(GOKERNEL_DEVICE="cpu")
    resident = kernel.value("""
        import "math/rand/v2"
        obj, probe := tensor.Complex64.Ones(512, 512), tensor.Complex64.Ones(32, 32)
        amplitude, most := tensor.Rand(32, 32), 0
        for i := range 5000 {
            r, c := rand.IntN(480), rand.IntN(480)
            R, C := tensor.Span(r, r+32), tensor.Span(c, c+32)
            o := obj.Slice(R, C)
            psi := o.Mul(probe)
            F := psi.FFT2()
            d := F.Div(F.Abs().Add(1e-6)).Mul(amplitude).IFFT2().Sub(psi)
            obj = obj.WithSlice(o.Add(probe.Conj().Mul(d).Mul(0.5)), R, C)
            if i%100 == 0 {
                figures, _ := os.ReadFile("/proc/self/statm")
                pages, _ := strconv.Atoi(strings.Fields(string(figures))[1])
                most = max(most, pages*os.Getpagesize())
            }
        }
        most""")
    assert int(resident) < 200 * MIB


def test_filling_a_stack_and_its_gradient_pass_over_it_a_few_times(kernel):
    kernel.run("""func fill(p ...*tensor.Tensor) *tensor.Tensor {
            stack := tensor.Zeros(100, 64, 64)
            for i := range 100 { stack = stack.WithSlice(p[0].Mul(i), tensor.At(i)) }
            return stack.Square().Sum()
        }""")
    steps = explained(kernel, "_, g := tensor.ValueAndGrad(fill, tensor.Ones(64, 64))")["steps"]
    assert sum(s["bytes"] for s in steps) < 20 * 100 * 64 * 64 * 4
    assert kernel.value("g[0].Min().Item()") == str(sum(2 * i * i for i in range(100)))
