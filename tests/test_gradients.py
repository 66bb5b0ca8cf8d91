"""Gradients in a notebook leave nothing behind."""

import pytest

LOSS = """
n := %d
b := tensor.Rand(n, n)
x := tensor.Zeros(n, n)
func loss(p ...*tensor.Tensor) *tensor.Tensor {
    return p[0].RFFT2().Mul(0.5).IRFFT2(n, n).Sub(b).Square().Sum()
}
"""

UNROLLED = """
import "gokernel/gpumem"

b := tensor.Rand(%d, %d)
H := tensor.Rand(b.Shape()...).Div(b.Size()).RFFT2()
blur := func(x, H *tensor.Tensor) *tensor.Tensor { return x.RFFT2().Mul(H).IRFFTN(b.Shape()) }

type group = func(func() *tensor.Tensor) *tensor.Tensor
func plain(f func() *tensor.Tensor) *tensor.Tensor { return f() }

func unrolled(steps *tensor.Tensor, groups int, each group) *tensor.Tensor {
    x := b
    for i := range groups {
        x = each(func() *tensor.Tensor {
            for j := range 10 {
                gradient := blur(blur(x, H).Sub(b), H.Conj())
                step := steps.Slice(tensor.At((10*i + j) %% 100))
                x = x.Sub(gradient.Mul(step)).SoftThreshold(0.001)
            }
            return x
        })
    }
    return x.Sub(b).Square().Mean()
}

func gradient(groups int, each group) *tensor.Tensor {
    _, g := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
        return unrolled(p[0], groups, each)
    }, tensor.Full(0.5, 100))
    return g[0]
}
"""


def peak_of(kernel, code):
    """What a cell allocates at most, on top of what there was."""
    before = kernel.figures()[0]
    kernel.run('import "gokernel/gpumem"\ngpumem.ResetPeak()')
    kernel.run(code)
    return kernel.memstat()["peak"] - before


@pytest.mark.parametrize(
    "update",
    [
        "x = x.Sub(g[0].Mul(0.1))",
        "for _, each := range g { x = x.Sub(each.Mul(0.1)) }",
        "if len(g) > 0 { fmt.Sprint(x.Sum()); x = x.Sub(g[0].Mul(0.1)) }",
    ],
)
def test_gradient_descent_runs_in_flat_memory(kernel, update):
    kernel.run(LOSS % 256 + "total := tensor.Zeros()")
    descend = (
        "for range %d { l, g := tensor.ValueAndGrad(loss, x); total = total.Add(l); " + update + "}"
    )
    assert peak_of(kernel, descend % 3) == peak_of(kernel, descend % 300)
    assert float(kernel.value("loss(x).Item()")) < 1e-3
    assert kernel.figures()[0] == 2 * 256 * 256 * 4 + 512


def test_a_running_loss_stays_flat_over_ten_thousand_steps(kernel):
    kernel.run(LOSS % 8 + "total := tensor.Zeros()")
    add = "for range %d { l, _ := tensor.ValueAndGrad(loss, x); total = total.Add(l) }"
    assert peak_of(kernel, add % 3) == peak_of(kernel, add % 10_000)


def test_what_is_kept_from_the_call_stays_usable(kernel):
    kernel.run("""
        var seen, inner *tensor.Tensor
        var all [][]*tensor.Tensor
        for i := range 40 {
            _, g := tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
                seen, inner = p[0], p[0].Exp()
                p[0] = p[0].Square()
                return p[0].Sum()
            }, tensor.Full(i, 2))
            all = append(all, g)
        }""")
    shown = "fmt.Sprint(seen.Float64s(), inner.Log().Round().Float64s(), all[7][0].Float64s())"
    assert "[39 39] [39 39] [14 14]" in kernel.value(shown)
    state = kernel.memstat()
    assert state["allocated"] == sum(v["bytes"] for v in state["variables"]) == 42 * 512


def test_checkpoints_take_a_quarter_of_the_memory(kernel, side):
    kernel.run(UNROLLED % (side // 8, side // 8))
    whole = peak_of(kernel, "want := gradient(10, plain)")
    checkpointed = peak_of(kernel, "got := gradient(10, tensor.Checkpoint)")
    print(f"peaks of {whole} and {checkpointed} bytes: {checkpointed / whole:.3f}")
    assert checkpointed <= whole / 4
    assert float(kernel.value("got.Sub(want).Norm().Div(want.Norm()).Item()")) < 1e-4


@pytest.mark.parametrize("each", ["plain", "tensor.Checkpoint"])
def test_the_tape_is_gone_after_any_ending(kernel, each):
    kernel.run(UNROLLED % (128, 128))
    before = kernel.figures()[0]
    stopped, _ = kernel.interrupt(f'fmt.Println("go")\ngradient(1 << 30, {each})', delay=0.1)
    assert stopped.error and kernel.figures()[0] == before

    panics = f"func(f func() *tensor.Tensor) *tensor.Tensor {{ {each}(f); panic(7) }}"
    assert "7" in kernel.attempt(f"gradient(3, {panics})").message
    assert kernel.figures()[0] == before

    kernel.run("%memlimit 2MiB")
    assert "out of memory" in kernel.attempt(f"gradient(40, {each})").message
    assert kernel.figures()[0] == before
    kernel.run(f"gradient(1, {each})")


def test_a_growing_tape_is_worth_a_warning_only_near_the_limit(kernel):
    kernel.run(UNROLLED % (256, 256))
    assert kernel.run("gradient(10, plain)").stderr == ""
    kernel.run("%memlimit 64MiB")
    assert "tensor.Checkpoint" in kernel.run("gradient(10, plain)").stderr


def test_steps_do_not_each_pay_for_a_collection(kernel):
    collections = kernel.value("""
        import "runtime"
        var before, after runtime.MemStats
        runtime.ReadMemStats(&before)
        for range 100 {
            tensor.ValueAndGrad(func(p ...*tensor.Tensor) *tensor.Tensor {
                for range 60 {
                    p[0] = p[0].Tanh()
                }
                return p[0].Sum()
            }, tensor.Ones(32))
        }
        runtime.ReadMemStats(&after)
        after.NumForcedGC - before.NumForcedGC""")
    assert int(collections) < 20
