"""Memory goes back by itself: in loops, after failures, and wherever PyTorch's users lose it."""

import time

import pytest
from client import GIB, MIB, eventually

FISTA = """
func solve(iterations int) *tensor.Tensor {
    H, b := tensor.Rand(64, 64).Mul(2.0 / (64 * 64)).RFFT2(), tensor.Rand(64, 64)
    x, y, t := b, b, 1.0
    for range iterations {
        r := y.RFFT2().Mul(H).IRFFT2(64, 64).Sub(b)
        next := y.Sub(r.RFFT2().Mul(H.Conj()).IRFFT2(64, 64).Mul(0.9)).Maximum(0)
        following := (1 + math.Sqrt(1+4*t*t)) / 2
        x, y, t = next, next.Add(next.Sub(x).Mul((t-1)/following)), following
    }
    return x
}"""


def test_a_long_solve_peaks_as_a_short_one_does(kernel):
    kernel.run(FISTA)
    peaks = [
        int(kernel.value(f"gpumem.ResetPeak(); solve({n}).Sum().Item(); gpumem.Peak()"))
        for n in (20, 2000)
    ]
    print(f"peaks {peaks}")
    assert peaks[0] == peaks[1] > 0


@pytest.mark.parametrize("ending", ["interrupt", "panic", "out of memory"])
def test_a_cell_that_ends_early_leaves_nothing(kernel, side, ending):
    kernel.run(f"""
        kept, count := tensor.Full(3, 1000), 0
        next := func() float64 {{ count++; return kept.Sum().Item() + float64(count) }}
        func solve(after func(int, *tensor.Tensor) *tensor.Tensor) *tensor.Tensor {{
            x, y := tensor.Rand({side}, {side}), tensor.Ones({side}, {side})
            for i := 0; ; i++ {{
                x, y = after(i, x.Add(y).Mul(0.5)), x.Roll(1, 0)
            }}
        }}""")
    before = kernel.memstat()["allocated"]
    action = {
        "interrupt": 'fmt.Println("running")',
        "panic": 'panic("diverged")',
        "out of memory": "x = x.PadTo(1<<20, 1<<20)",
    }[ending]
    code = f"""
        kept = solve(func(i int, x *tensor.Tensor) *tensor.Tensor {{
            if i == 3 {{ {action} }}
            return x
        }})"""

    if ending == "interrupt":
        outcome, latency = kernel.interrupt(code)
        print(f"replied in {latency:.3f} s: {outcome.message}")
        tensors = "2 GiB" if side * side * 4 == GIB else "32 MiB"
        assert f"{tensors} of the cell's tensors" in outcome.message
        assert latency < 0.5
    else:
        expected = "Panic: In[4]:3: diverged" if ending == "panic" else "OutOfMemory: In[4]:3: "
        assert expected in kernel.attempt(code).message

    assert kernel.figures() == (before, 2 * MIB)  # the slab that kept is in
    assert kernel.value("next()") == "3001"


def test_an_interrupt_does_not_wait_for_queued_kernels(gpu):
    outcome, latency = gpu.interrupt(
        """
        func() {
            x := tensor.Rand(8192, 8192)
            for i := 0; ; i++ {
                x = x.MatMul(x).Sin()
                if i == 2 { fmt.Println("running") }
            }
        }()""",
        delay=1,
    )
    print(f"replied in {latency:.3f} s")
    assert "after a whole iteration" in outcome.message
    assert latency < 0.5
    assert gpu.figures() == (0, 0)


def test_an_interrupted_iterate_leaves_zero_with_no_action(kernel, side):
    kernel.interrupt(f"""
        for x, i := tensor.Zeros({side}, {side}), 0; ; i++ {{
            x = x.Add(1)
            if i == 1 {{ fmt.Println("running") }}
        }}""")
    assert kernel.figures() == (0, 0)


def test_a_shown_tensor_is_not_kept(kernel, side):
    assert f"Float32[{side} {side}]" in kernel.value(f"tensor.Ones({side}, {side})")
    assert kernel.memstat()["allocated"] == 0


def test_a_matrix_product_leaves_no_workspace(kernel, on_gpu):
    n = 16384 if on_gpu else 256
    kernel.run(f"a := tensor.Ones({n}, {n}); b := a.MatMul(a)")
    assert kernel.value("b.Max().Item()") == str(n)
    kernel.run("%del a b\n%empty_cache")
    state = kernel.memstat()
    assert (state["allocated"], state["reserved"]) == (0, 0)
    assert state["libraries"] < 32 * MIB


def test_the_figures_of_one_small_tensor(kernel):
    kernel.run("x := tensor.Zeros(1, 64, 64)")
    assert kernel.figures() == (16384, 2097152)
    assert kernel.value("x = nil; fmt.Sprint(gpumem.Allocated(), gpumem.Reserved())") == "0 2097152"
    kernel.run("%empty_cache")
    assert kernel.figures() == (0, 0)


def test_the_cache_goes_when_the_kernel_is_idle(kernel):
    held = kernel.value("tensor.Ones(1024, 1024).CPU(); gpumem.Reserved()")
    assert int(held) == 4 * MIB

    def emptied():
        time.sleep(2.5)  # asking is itself a cell
        return kernel.figures() == (0, 0)

    eventually(emptied)


def test_a_slice_does_not_pin_its_parent(kernel, side):
    kernel.run(f"x := tensor.Rand({side}, {side})")
    kernel.run("x = x.Slice(tensor.Span(0, 1))\n%empty_cache")
    assert kernel.figures() == (4 * side, 2 * MIB)


def test_small_tensors_do_not_split_a_freed_big_block(kernel, side):
    kernel.run(f"""
        big := tensor.Rand({side}, {side})
        big = nil
        small, medium := tensor.Rand(16), tensor.Rand(1024, 1024)
        %empty_cache""")
    assert kernel.figures() == (512 + 4 * MIB, 6 * MIB)


def test_fft_plans_do_not_pile_up(kernel):
    def sweep(first):
        # Each batch size is another plan, and one for a prime length holds large tables.
        kernel.run(
            f"for n := range 20 {{ tensor.Ones({first}+n, 20011).FFT().Abs().Sum().Item() }}"
        )
        return kernel.memstat()["libraries"]

    once, twice = sweep(1), sweep(21)
    print(f"libraries {once} then {twice}")
    assert twice <= once + 4 * MIB
    kernel.run("%empty_cache")
    assert kernel.figures() == (0, 0)


def test_a_smaller_retry_works_at_once(kernel):
    kernel.run("%memlimit 64MiB\nx := tensor.Ones(4 << 20)")
    assert "OutOfMemory" in kernel.attempt("x = x.PadTo(16 << 20)").message
    assert kernel.value("x = x.PadTo(8 << 20); x.Sum().Item()") == "4.194304e+06"


def test_interrupts_during_and_after_compiling_are_harmless(gpu, start_kernel, tmp_path):
    kernel = start_kernel(XDG_CACHE_HOME=tmp_path)
    for i in range(12):
        loop = f"for x := tensor.Ones(8); ; {{ x = x{'.Sin()' * (i + 1)} }}"
        outcome, _ = kernel.interrupt(f'fmt.Println("running"); {loop}', delay=0.01 * i)
        assert outcome.message.startswith("Interrupted")
